#include "softgpu/report.h"

#include "lib/base/file.h"
#include "lib/ipc/relay.h"
#include "softgpu/settings.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { COULD_NOT_TEST = 3 };

__attribute__((format(printf, 2, 0))) static void write_line(const char *prefix, const char *format, va_list values) {
    char line[PIPE_BUF];
    TEXT_SET(line, "%s", prefix);
    size_t length = strlen(line);
    vsnprintf(line + length, sizeof line - length, format, values);
    length = strlen(line);
    if (hipshake_relay)
        hipshake_relay(line);
    line[length] = '\n';
    file_write_all(STDERR_FILENO, line, length + 1);
}

void report_line(const char *format, ...) {
    va_list values;
    va_start(values, format);
    write_line("", format, values);
    va_end(values);
}

void report_unsupported(const char *format, ...) {
    va_list values;
    va_start(values, format);
    write_line(SOFTGPU_UNSUPPORTED_LINE, format, values);
    va_end(values);
    _exit(COULD_NOT_TEST);
}

void report_error(const char *format, ...) {
    va_list values;
    va_start(values, format);
    write_line(SOFTGPU_ERROR_LINE, format, values);
    va_end(values);
    _exit(COULD_NOT_TEST);
}
