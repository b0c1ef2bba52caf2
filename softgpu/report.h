/* What softgpu writes to stderr, and the ways in which it stops. Each line goes out in one write. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void report_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Both end the process with status 3. */
_Noreturn void report_unsupported(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void report_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* ROCr's line for a GPU memory fault. */
void report_fault(unsigned gpu, uint64_t address, bool read_only);
/* That line and then an abort, as ROCr does by default. Of several threads that fault at once, one reports. */
_Noreturn void report_fatal_fault(unsigned gpu, uint64_t address, bool read_only);
/* ROCr's line for a GPU that was reset, and its abort. */
_Noreturn void report_reset(unsigned gpu);
/* Stops the calling thread for good. */
_Noreturn void report_hang(void);
