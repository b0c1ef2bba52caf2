/* Makes a stored backtrace begin where the failure was, and not in the code of hipshake's that stopped the process. */
#include "collector/findings/backtrace.h"
#include "collector/report/html.h"

#include <stdio.h>
#include <string.h>

enum frame_kind { FRAME_NONE, FRAME_SYSTEM, FRAME_HANDLER, FRAME_OURS, FRAME_OTHER };

static enum frame_kind kind_of(const char *line) {
    char copy[400], library[128];
    TEXT_SET(copy, "%.*s", (int)strcspn(line, "\n"), line);
    if (sscanf(copy, " #%*s %*s %127s", library) != 1)
        return FRAME_NONE;
    if (text_starts_with(library, "hipshake-") || text_starts_with(library, "libhipshake-"))
        return strstr(copy, " in on_fatal_signal") ? FRAME_HANDLER : FRAME_OURS;
    return backtrace_is_system_library(library) ? FRAME_SYSTEM : FRAME_OTHER;
}

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

/* The frame after a signal handler's is the C library's return from it. A stack with no frame of anyone else's is that
 * of a worker which has found the failure by a check, and is left out whole. */
static const char *first_to_show(const char *first) {
    const char *start = first;
    for (const char *line = first;; line = next_line(line)) {
        enum frame_kind kind = kind_of(line);
        const char *next = next_line(line);
        if (kind == FRAME_OTHER)
            return start;
        if (kind == FRAME_NONE)
            return start == first ? first : line;
        if (kind != FRAME_SYSTEM)
            start = kind_of(next) == FRAME_SYSTEM ? next_line(next) : next;
        if (kind == FRAME_HANDLER)
            return start;
    }
}

void html_trim_backtrace(const char *backtrace, struct text *trimmed) {
    const char *heading = strstr(backtrace, BACKTRACE_FAILED_THREAD "\n");
    const char *first = heading ? next_line(heading) : backtrace;
    const char *start = heading ? first_to_show(first) : first;
    text_add(trimmed, backtrace, (size_t)(first - backtrace));
    if (start != first)
        text_print(trimmed, "  [hipshake's own frames are left out here, and backtrace.txt has them]\n");
    text_print(trimmed, "%s", start);
}
