/* What softgpu writes to stderr, and the ways in which it stops. Each line goes out in one write. */
#pragma once

void report_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Both end the process with status 3. */
_Noreturn void report_unsupported(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void report_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
