#include "collector/logs/splitter.h"

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"
#define BUILDKITE_STAMP "\x1b_bk;"

enum { ESCAPE = 0x1b, MARGIN = 256 };

/* "2025-01-02T03:04:05.123456Z 01E+" */
enum { GITLAB_ZONE = 26, GITLAB_STREAM = 28, GITLAB_MARK = 31, GITLAB_PREFIX = 32 };

/* The length of the control sequence at `at`. */
static size_t sequence_length(const char *at, const char *end) {
    const char *next = at + 1;
    if ((size_t)(end - at) > strlen(BUILDKITE_STAMP) && memcmp(at, BUILDKITE_STAMP, strlen(BUILDKITE_STAMP)) == 0) {
        const char *bell = memchr(at, '\a', (size_t)(end - at));
        return bell ? (size_t)(bell + 1 - at) : 1;
    }
    if (next == end || *next != '[')
        return 1;
    for (next++; next < end && *next >= 0x20 && *next < 0x40;)
        next++;
    return (size_t)(next - at) + (next < end && *next >= 0x40 && *next < 0x7f);
}

static void pass_on(struct log_splitter *splitter, const char *bytes, size_t length, uint64_t number) {
    char plain[LOG_LONGEST_LINE];
    const char *end = bytes + length, *escape = memchr(bytes, ESCAPE, length);
    if (!escape) {
        splitter->line(splitter->context, bytes, length, number);
        return;
    }
    for (length = 0; bytes < end; escape = memchr(bytes, ESCAPE, (size_t)(end - bytes))) {
        size_t kept = (size_t)((escape ? escape : end) - bytes);
        memcpy(plain + length, bytes, kept);
        length += kept;
        bytes = escape ? escape + sequence_length(escape, end) : end;
    }
    splitter->line(splitter->context, plain, length, number);
}

static void release_held(struct log_splitter *splitter) {
    if (splitter->held_length)
        pass_on(splitter, splitter->held, splitter->held_length, splitter->held_number);
    splitter->held_length = 0;
}

static bool is_from_gitlab(const char *bytes, size_t length) {
    return length >= GITLAB_PREFIX && memcmp(bytes + GITLAB_ZONE, "Z ", 2) == 0 &&
           (bytes[GITLAB_MARK - 1] == 'O' || bytes[GITLAB_MARK - 1] == 'E') &&
           (bytes[GITLAB_MARK] == ' ' || bytes[GITLAB_MARK] == '+');
}

static void end_line(struct log_splitter *splitter, const char *bytes, size_t length) {
    if (!length)
        return;
    if (!is_from_gitlab(bytes, length)) {
        release_held(splitter);
        pass_on(splitter, bytes, length, splitter->line_feeds + 1);
        return;
    }
    if (bytes[GITLAB_MARK] == '+' && splitter->held_length && splitter->held_length + length <= LOG_LONGEST_LINE &&
        memcmp(bytes + GITLAB_STREAM, splitter->held + GITLAB_STREAM, GITLAB_MARK - GITLAB_STREAM) == 0) {
        bytes += GITLAB_PREFIX;
        length -= GITLAB_PREFIX;
    } else {
        release_held(splitter);
        splitter->held_number = splitter->line_feeds + 1;
    }
    memcpy(splitter->held + splitter->held_length, bytes, length);
    splitter->held_length += length;
}

/* Moves the window on, until a keyword is near its start; then the window is passed on as a line. */
static void slide(struct log_splitter *splitter) {
    struct log_hits hits = log_keywords_find(splitter->keywords, splitter->unfinished, LOG_LONGEST_LINE);
    size_t dropped = hits.first > (size_t)2 * MARGIN ? hits.first - MARGIN : LOG_LONGEST_LINE - MARGIN;
    if (hits.first <= (size_t)2 * MARGIN)
        end_line(splitter, splitter->unfinished, LOG_LONGEST_LINE);
    splitter->unfinished_length = LOG_LONGEST_LINE - dropped;
    memmove(splitter->unfinished, splitter->unfinished + dropped, splitter->unfinished_length);
}

static void keep(struct log_splitter *splitter, const char *bytes, size_t length) {
    while (length) {
        if (splitter->unfinished_length == LOG_LONGEST_LINE)
            slide(splitter);
        size_t room = LOG_LONGEST_LINE - splitter->unfinished_length, taken = length < room ? length : room;
        memcpy(splitter->unfinished + splitter->unfinished_length, bytes, taken);
        splitter->unfinished_length += taken;
        bytes += taken;
        length -= taken;
    }
}

static void end_unfinished(struct log_splitter *splitter) {
    end_line(splitter, splitter->unfinished, splitter->unfinished_length);
    splitter->unfinished_length = 0;
}

static const char *find(const char *at, const char *end, char byte) {
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

static void split(struct log_splitter *splitter, const char *bytes, size_t length) {
    if (!length)
        return;
    const char *end = bytes + length, *feed = find(bytes, end, '\n'), *carriage = find(bytes, end, '\r');
    while (feed < end || carriage < end) {
        const char *stop = feed < carriage ? feed : carriage;
        if (splitter->unfinished_length || stop - bytes > LOG_LONGEST_LINE) {
            keep(splitter, bytes, (size_t)(stop - bytes));
            end_unfinished(splitter);
        } else {
            end_line(splitter, bytes, (size_t)(stop - bytes));
        }
        bytes = stop + 1;
        if (stop == feed) {
            splitter->line_feeds++;
            feed = find(bytes, end, '\n');
        } else {
            carriage = find(bytes, end, '\r');
        }
    }
    keep(splitter, bytes, (size_t)(end - bytes));
}

void log_splitter_feed(struct log_splitter *splitter, const char *bytes, size_t length) {
    if (!length)
        return;
    const char *end = bytes + length;
    if (splitter->holds_lead) {
        bool is_space = *bytes == NO_BREAK_SPACE[1];
        keep(splitter, is_space ? " " : NO_BREAK_SPACE, 1);
        bytes += is_space;
    }
    splitter->holds_lead = end[-1] == NO_BREAK_SPACE[0];
    end -= splitter->holds_lead;
    for (const char *at = bytes; (at = find(at, end, NO_BREAK_SPACE[0])) < end; at++)
        if (at + 1 < end && at[1] == NO_BREAK_SPACE[1]) {
            split(splitter, bytes, (size_t)(at - bytes));
            keep(splitter, " ", 1);
            bytes = at + 2;
        }
    split(splitter, bytes, (size_t)(end - bytes));
}

void log_splitter_flush(struct log_splitter *splitter) {
    if (splitter->holds_lead)
        keep(splitter, NO_BREAK_SPACE, 1);
    splitter->holds_lead = false;
    end_unfinished(splitter);
    release_held(splitter);
}
