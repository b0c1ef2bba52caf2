#include "supervisor/process/output.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "softgpu/settings.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { KEPT_HEAD = 64 << 10, KEPT_TAIL = 192 << 10, LONGEST_LINE = 16 << 10, READS_AT_ONCE = 64 };
enum { CONTEXT = 12 << 10, MOST_KEPT = KEPT_HEAD + 2 * KEPT_TAIL };

#define GAP "[... output left out ...]\n"

struct part {
    size_t start, end;
};

/* Where the message is in the text, or null. It may have been decoded, so its longest plain stretch is looked for. */
static const char *find_message(const struct text *text, const char *message, bool wants_last) {
    struct part longest = {0};
    for (size_t start = 0, end = 0; message[end]; end++) {
        if ((unsigned char)message[end] > '~' || strchr("\"'\\<>&?\t", message[end]))
            start = end + 1;
        if (end + 1 - start > longest.end - longest.start)
            longest = (struct part){start, end + 1};
    }
    size_t length = longest.end - longest.start;
    const char *found = NULL;
    for (const char *at = text_string(text), *end = at + text->length;
         length && (wants_last || !found) && (at = memmem(at, (size_t)(end - at), message + longest.start, length));
         at += length)
        found = at;
    return found;
}

static struct part context_of(const struct text *text, const char *message, bool wants_last) {
    const char *found = find_message(text, message, wants_last);
    if (!found)
        return (struct part){0};
    size_t at = (size_t)(found - text->bytes);
    return (struct part){at - MIN(at, CONTEXT), MIN(at + CONTEXT, text->length)};
}

/* Leaves out a line that the part has only in half, unless that line is very long. */
static struct part whole_lines(const struct text *text, struct part part) {
    size_t reach = MIN((part.end - part.start) / 2, CONTEXT / 2);
    const char *first = part.start ? memchr(text->bytes + part.start - 1, '\n', reach) : NULL;
    const char *last = part.end < text->length ? memrchr(text->bytes + part.end - reach, '\n', reach) : NULL;
    return (struct part){first ? (size_t)(first + 1 - text->bytes) : part.start,
                         last ? (size_t)(last + 1 - text->bytes) : part.end};
}

static int by_start(const void *left, const void *right) {
    const struct part *a = left;
    const struct part *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void end_kept_line(struct text *text) {
    if (text->length && text->bytes[text->length - 1] != '\n')
        text_print(text, "\n");
}

/* Keeps the start, the end, and the lines around each message that a finding or an error may come to rest on. */
static void shorten(struct output *output) {
    const struct log_facts *facts = &output->facts;
    const struct log_incident *pending = facts->reader ? log_reader_pending(facts->reader) : NULL;
    struct text *kept = &output->kept;
    struct part parts[] = {
        {0, KEPT_HEAD},
        context_of(kept, facts->failure.message, false),
        context_of(kept, facts->other.message, true),
        context_of(kept, facts->sanitizer_report.message, false),
        context_of(kept, pending ? pending->message : "", true),
        context_of(kept, facts->harness_error, false),
        context_of(kept, *facts->injections[0].kind ? SOFTGPU_INJECTED_LINE : "", false),
        {kept->length - KEPT_TAIL, kept->length},
    };
    struct text shorter = {0};
    size_t reached = 0;
    qsort(parts, COUNT_OF(parts), sizeof *parts, by_start);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct part part = whole_lines(kept, parts[i]);
        if (part.end <= reached)
            continue;
        if (part.start > reached) {
            end_kept_line(&shorter);
            text_print(&shorter, GAP);
        }
        part.start = MAX(part.start, reached);
        text_add(&shorter, kept->bytes + part.start, part.end - part.start);
        reached = part.end;
    }
    text_free(kept);
    *kept = shorter;
    output->is_shortened = true;
}

/* The reader may name an incident so late that its lines are gone. They go before the first gap, so that the output
 * still ends with its last line. */
static void restore_excerpt(struct output *output, const struct log_incident *incident) {
    struct text *kept = &output->kept;
    const char *gap = output->is_shortened ? memmem(kept->bytes, kept->length, GAP, strlen(GAP)) : NULL;
    if (!gap || !*incident->message || find_message(kept, incident->message, false))
        return;
    struct text longer = {0};
    text_add(&longer, kept->bytes, (size_t)(gap - kept->bytes));
    text_print(&longer, GAP "%s\n", incident->excerpt);
    text_add(&longer, gap, kept->length - (size_t)(gap - kept->bytes));
    text_free(kept);
    *kept = longer;
}

/* A relayed line comes here directly, since it is no part of the output of the test that was last named. */
static void judge_line(struct output *output) {
    if (output->line.length)
        log_read_line(&output->facts, text_string(&output->line));
    text_clear(&output->line);
    if (output->facts.gpu_failed && !output->failed_at)
        output->failed_at = clock_now();
    if (output->facts.gpu_failed)
        suite_note_gpu_failure(&output->suite);
}

static void end_line(struct output *output) {
    if (output->facts.is_foreign)
        suite_read_line(&output->suite, text_string(&output->line));
    judge_line(output);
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
        if (output->is_shown)
            fwrite(block, 1, (size_t)length, stderr);
        output->heard_at = clock_now();
        text_add(&output->kept, block, (size_t)length);
        read_lines(output, block, (size_t)length);
        if (output->kept.length >= MOST_KEPT)
            shorten(output);
    }
}

/* A failure of the GPU is left out if the output has told of one already, in the runtime's own words. */
static bool is_news(const struct output *output, const char *line) {
    if (output->facts.gpu_failed && strstr(line, " by GPU node-"))
        return false;
    return !memmem(text_string(&output->kept), output->kept.length, line, strlen(line));
}

void output_read_relay(struct output *output, const struct relay *relay) {
    for (; output->relayed < RELAY_LINES && relay->lines[output->relayed].is_written; output->relayed++) {
        char line[RELAY_LONGEST_LINE];
        TEXT_SET(line, "%.*s", (int)sizeof line - 1, relay->lines[output->relayed].text);
        output_read(output);
        if (!is_news(output, line))
            continue;
        end_line(output);
        end_kept_line(&output->kept);
        text_print(&output->kept,
                   "[the command's output lacks the next line, which hipshake recorded inside its process]\n%s\n",
                   line);
        text_print(&output->line, "%s", line);
        judge_line(output);
    }
}

void output_finish(struct output *output) {
    output_read(output);
    end_line(output);
    log_facts_finish(&output->facts);
    suite_finish(&output->suite);
    restore_excerpt(output, &output->facts.failure);
    restore_excerpt(output, &output->facts.other);
    restore_excerpt(output, &output->facts.sanitizer_report);
    close_descriptor(output);
}

void output_free(struct output *output) {
    close_descriptor(output);
    log_facts_finish(&output->facts);
    suite_free(&output->suite);
    text_free(&output->kept);
    text_free(&output->line);
}
