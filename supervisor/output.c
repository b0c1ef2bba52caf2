#include "supervisor/output.h"

#include "base/clock.h"

#include <string.h>
#include <unistd.h>

enum { KEPT_HEAD = 64 << 10, KEPT_TAIL = 192 << 10, LONGEST_LINE = 16 << 10, READS_AT_ONCE = 64 };

static void keep(struct text *kept, const char *bytes, size_t length) {
    static const char gap[] = "\n[... output left out ...]\n";
    text_add(kept, bytes, length);
    if (kept->length < KEPT_HEAD + 2 * KEPT_TAIL)
        return;
    size_t tail_start = KEPT_HEAD + sizeof gap - 1;
    memcpy(kept->bytes + KEPT_HEAD, gap, sizeof gap - 1);
    memmove(kept->bytes + tail_start, kept->bytes + kept->length - KEPT_TAIL, KEPT_TAIL + 1);
    kept->length = tail_start + KEPT_TAIL;
}

static void end_line(struct output *output) {
    if (output->line.length)
        log_read_line(&output->facts, text_string(&output->line));
    text_clear(&output->line);
    if (output->facts.gpu_failed && !output->failed_at)
        output->failed_at = clock_now();
}

static void read_lines(struct output *output, const char *bytes, size_t length) {
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        text_add(&output->line, bytes, (size_t)((newline ? newline : end) - bytes));
        if (newline || output->line.length > LONGEST_LINE)
            end_line(output);
        bytes = newline ? newline + 1 : end;
    }
}

static void close_descriptor(struct output *output) {
    if (output->descriptor >= 0)
        close(output->descriptor);
    output->descriptor = -1;
}

void output_read(struct output *output) {
    char block[16384];
    for (int reads = 0; output->descriptor >= 0 && reads < READS_AT_ONCE; reads++) {
        ssize_t length = read(output->descriptor, block, sizeof block);
        if (length == 0)
            close_descriptor(output);
        if (length <= 0)
            return;
        output->heard_at = clock_now();
        keep(&output->kept, block, (size_t)length);
        read_lines(output, block, (size_t)length);
    }
}

void output_finish(struct output *output) {
    output_read(output);
    end_line(output);
    log_facts_finish(&output->facts);
    close_descriptor(output);
}

void output_free(struct output *output) {
    close_descriptor(output);
    log_facts_finish(&output->facts);
    text_free(&output->kept);
    text_free(&output->line);
}
