#include "collector/logs/backlog.h"

#include "collector/logs/correlator.h"
#include "collector/logs/splitter.h"
#include "lib/base/units.h"

#include <string.h>
#include <xxhash.h>

/* Of each half of a shelf. */
static const size_t shelf_sizes[TRACE_WORTHS] = {
    [TRACE_PASSING] = 2 * MIB, [TRACE_LASTING] = 2 * MIB, [TRACE_OF_START] = 256 * KIB};

/* On a shelf, this comes before each line. With a length of 0 it marks the end of processes,
 * and a struct ending follows. */
struct record {
    uint64_t sequence, number;
    uint64_t entries_before;
    uint32_t length;
    bool is_entry;
};

struct ending {
    uint64_t stream;
    int pid;
};

/* The upper half is from the source, and the lower from the labels. Each is 0 where there is none. */
uint64_t log_backlog_stream(const struct log_origin *origin) {
    uint32_t source = origin->source ? (uint32_t)origin->source | 1 : 0;
    uint32_t label = *origin->stream ? XXH32(origin->stream, strlen(origin->stream), 0) | 1 : 0;
    return (uint64_t)source << 32 | label;
}

static bool agree(uint32_t one, uint32_t other) {
    return !one || !other || one == other;
}

static bool may_be(const struct trace_process *process, uint64_t stream, int pid) {
    return agree((uint32_t)(process->stream >> 32), (uint32_t)(stream >> 32)) &&
           agree((uint32_t)process->stream, (uint32_t)stream) && agree((uint32_t)process->observed.pid, (uint32_t)pid);
}

static void store(struct log_backlog *backlog, enum trace_worth worth, struct record record, const void *bytes,
                  size_t size) {
    struct log_shelf *shelf = &backlog->shelves[worth];
    if (shelf->newer.length + sizeof record + size >= shelf_sizes[worth] && backlog->forgets_nothing)
        log_backlog_read(backlog);
    if (shelf->newer.length + sizeof record + size >= shelf_sizes[worth]) {
        struct text emptied = shelf->older;
        text_clear(&emptied);
        *shelf =
            (struct log_shelf){shelf->newer, emptied, shelf->older_until ?: shelf->forgotten_until, shelf->newer_until};
    }
    shelf->newer_until = record.sequence = ++backlog->sequence;
    record.entries_before = backlog->entries;
    backlog->entries += record.is_entry;
    text_add(&shelf->newer, (const char *)&record, sizeof record);
    text_add(&shelf->newer, bytes, size);
}

void log_backlog_add(struct log_backlog *backlog, const char *bytes, size_t length, uint64_t number,
                     const struct log_trace_message *message) {
    enum trace_worth worth =
        message->is_call ? trace_worth_of_call(&backlog->trace, message->text) : trace_worth_of_remark(message->text);
    struct record record = {
        .number = number, .length = (uint32_t)length, .is_entry = message->enters && *message->text != '_'};
    store(backlog, worth, record, bytes, length);
}

void log_backlog_end_processes(struct log_backlog *backlog, const struct log_origin *origin, uint64_t number) {
    struct ending ending = {log_backlog_stream(origin), origin->pid};
    if (backlog->sequence)
        store(backlog, TRACE_LASTING, (struct record){.number = number}, &ending, sizeof ending);
}

static void read_ending(struct log_backlog *backlog, const struct record *record, const char *bytes) {
    struct ending ending;
    memcpy(&ending, bytes, sizeof ending);
    ARRAY_EACH (each, backlog->trace.processes)
        if (!(*each)->end_line && may_be(*each, ending.stream, ending.pid))
            (*each)->end_line = record->number;
}

/* Most traces have nothing before the runtime's own prefix, which starts with a colon. */
static void read_line(struct log_backlog *backlog, const struct record *record, const char *bytes) {
    char text[LOG_LONGEST_LINE + 1];
    struct log_line line = {0};
    *(char *)mempcpy(text, bytes, record->length) = '\0';
    if (*text != ':')
        line = log_line_parse(&backlog->printable, text, record->length, record->number);
    trace_read_line(&backlog->trace, log_backlog_stream(&line.origin), text, record->number);
}

/* A call from before the oldest lasting one may lack its objects, so it is left out too. */
static void read_record(struct log_backlog *backlog, enum trace_worth worth, const struct record *record,
                        const char *bytes) {
    uint64_t lasting_gap = backlog->shelves[TRACE_LASTING].forgotten_until;
    bool passes_gap = record->sequence > lasting_gap && backlog->lasting_gap_noted < lasting_gap;
    if (worth == TRACE_PASSING && record->sequence < lasting_gap)
        return;
    if (record->entries_before > backlog->entries_read || passes_gap)
        trace_note_gap(&backlog->trace, record->entries_before - backlog->entries_read, passes_gap);
    if (passes_gap)
        backlog->lasting_gap_noted = lasting_gap;
    backlog->entries_read = record->entries_before + record->is_entry;
    (record->length ? read_line : read_ending)(backlog, record, bytes);
}

/* Returns the bytes that follow the record at that offset in the two halves, or null at their end. */
static const char *record_at(const struct log_shelf *shelf, size_t offset, struct record *record) {
    bool is_older = offset < shelf->older.length;
    if (offset == shelf->older.length + shelf->newer.length)
        return NULL;
    const char *at = is_older ? shelf->older.bytes + offset : shelf->newer.bytes + (offset - shelf->older.length);
    memcpy(record, at, sizeof *record);
    return at + sizeof *record;
}

void log_backlog_read(struct log_backlog *backlog) {
    size_t offsets[TRACE_WORTHS] = {0};
    for (;;) {
        struct record first = {.sequence = UINT64_MAX}, record;
        enum trace_worth its_worth = TRACE_PASSING;
        const char *its_bytes = NULL;
        for (enum trace_worth worth = 0; worth < TRACE_WORTHS; worth++) {
            const char *bytes = record_at(&backlog->shelves[worth], offsets[worth], &record);
            if (!bytes || record.sequence > first.sequence)
                continue;
            first = record;
            its_worth = worth;
            its_bytes = bytes;
        }
        if (!its_bytes)
            break;
        read_record(backlog, its_worth, &first, its_bytes);
        offsets[its_worth] += sizeof first + (first.length ?: sizeof(struct ending));
    }
    for (struct log_shelf *shelf = backlog->shelves; shelf < backlog->shelves + TRACE_WORTHS; shelf++) {
        text_clear(&shelf->older);
        text_clear(&shelf->newer);
        shelf->older_until = shelf->newer_until = 0;
    }
}

/* The reasons to take a process for the one that failed, from the weakest to the strongest. */
enum fit { FITS_NOT, WENT_ON, WAS_NEAR, WAS_IN_CALL, SAID_SO };

/* ctest can print its verdict on a test first, and then the test's output. */
static enum fit fit_of(const struct trace_process *process, const struct log_writer_mark *mark) {
    if (!process->number || !may_be(process, mark->stream, mark->pid))
        return FITS_NOT;
    if (process->first_line > mark->line)
        return process->first_line <= mark->output_until && !(uint32_t)process->stream ? WAS_NEAR : FITS_NOT;
    if (process->end_line && process->end_line < mark->line)
        return FITS_NOT;
    bool has_its_label = (uint32_t)mark->stream && (uint32_t)mark->stream == (uint32_t)process->stream;
    if ((mark->pid && mark->pid == process->observed.pid) || has_its_label ||
        (process->fault_line && process->fault_line + LOG_NEAR_LINES >= mark->line))
        return SAID_SO;
    if (process->last_line > mark->line)
        return WENT_ON;
    if (trace_calls_current(&process->calls, &process->observed, 0))
        return WAS_IN_CALL;
    return process->last_line + LOG_NEAR_LINES >= mark->line ? WAS_NEAR : FITS_NOT;
}

const struct trace_process *log_backlog_find(struct log_backlog *backlog, const struct log_incident *incident,
                                             bool *is_guess) {
    const struct trace_process *best = NULL;
    enum fit best_fit = FITS_NOT;
    *is_guess = false;
    if (!incident->writer.line)
        return NULL;
    log_backlog_read(backlog);
    ARRAY_EACH (each, backlog->trace.processes) {
        enum fit fit = fit_of(*each, &incident->writer);
        if (!fit || fit < best_fit)
            continue;
        *is_guess = fit == best_fit;
        best = fit > best_fit || (*each)->last_line > best->last_line ? *each : best;
        best_fit = fit;
    }
    return best;
}

void log_backlog_free(struct log_backlog *backlog) {
    trace_free(&backlog->trace);
    for (struct log_shelf *shelf = backlog->shelves; shelf < backlog->shelves + TRACE_WORTHS; shelf++) {
        text_free(&shelf->older);
        text_free(&shelf->newer);
    }
    text_free(&backlog->printable);
    *backlog = (struct log_backlog){backlog->forgets_nothing, backlog->trace};
}
