/* A log gives the same incidents and notices however it is split into pieces, with a valid kind and printable text. */
#include "collector/logs/log.h"
#include "fuzz/parsers/target.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"

#include <inttypes.h>
#include <string.h>

static void record_string(struct text *record, const char *string, size_t size) {
    size_t length = strnlen(string, size);
    size_t start = record->length;
    assert(length < size);
    text_add_printable(record, string, length);
    assert(strcmp(text_string(record) + start, string) == 0);
    text_add(record, "", 1);
}

#define RECORD_STRING(record, array) record_string(record, array, sizeof(array))

static void record_time(struct text *record, const struct log_time *time) {
    text_print(record, "%d %" PRIu64 " %d %d-%d-%d %d:%d:%d.%" PRIu32 " %d %d\n", time->has_uptime, time->uptime,
               time->has_date, time->year, time->month, time->day, time->hour, time->minute, time->second,
               time->nanosecond, time->has_zone, time->zone);
}

static void record_incident(void *record, const struct log_incident *incident) {
    assert(signature_is_kind(incident->signature.fields[FIELD_KIND]));
    assert(*incident->signature.fields[FIELD_REASON] && incident->line > 0);
    for (enum signature_field field = 0; field < FIELD_COUNT; field++) {
        RECORD_STRING(record, incident->signature.fields[field]);
        assert(!strpbrk(incident->signature.fields[field], " \t\n#")); /* or it would be no line for a known list */
    }
    for (size_t i = 0; i < LOG_SYMPTOMS; i++)
        RECORD_STRING(record, incident->symptoms[i]);
    RECORD_STRING(record, incident->message);
    RECORD_STRING(record, incident->excerpt);
    RECORD_STRING(record, incident->call);
    RECORD_STRING(record, incident->kernel);
    RECORD_STRING(record, incident->process);
    RECORD_STRING(record, incident->pci);
    text_print(record, "%" PRIu64 " %d %" PRIx64 " %d %d ", incident->line, incident->has_address, incident->address,
               incident->from_system, incident->pid);
    record_time(record, &incident->time);
}

static void record_notice(void *record, const char *name) {
    record_string(record, name, strlen(name) + 1);
}

static void read_whole(const char *bytes, size_t length, struct text *record) {
    struct log_reader *reader = log_reader_new((struct log_listener){record_incident, record_notice, record});
    log_reader_feed(reader, bytes, length);
    log_reader_flush(reader);
    log_reader_free(reader);
}

/* Each piece is a block of its own, so that ASan sees a read past its end, or a pointer that is kept into it. */
static void feed_copy(struct log_reader *reader, const char *bytes, size_t length) {
    char *piece = memcpy(memory_resize(NULL, length), bytes, length);
    log_reader_feed(reader, piece, length);
    free(piece);
}

/* The cuts follow from the input, so that a saved one fails again. A look at what is pending must change nothing. */
static void read_in_pieces(const char *bytes, size_t length, struct text *record) {
    struct log_reader *reader = log_reader_new((struct log_listener){record_incident, record_notice, record});
    struct random random = {length};
    for (size_t at = 0, size; at < length; at += size) {
        size = 1 + random_below(&random, UINT64_C(1) << random_below(&random, 10));
        size = size < length - at ? size : length - at;
        feed_copy(reader, bytes + at, size);
        const struct log_incident *pending = log_reader_pending(reader);
        assert(!pending || signature_is_kind(pending->signature.fields[FIELD_KIND]));
    }
    log_reader_flush(reader);
    log_reader_free(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct text whole = {0};
    struct text pieces = {0};
    read_whole((const char *)bytes, length, &whole);
    read_in_pieces((const char *)bytes, length, &pieces);
    assert(whole.length == pieces.length && memcmp(text_string(&whole), text_string(&pieces), whole.length) == 0);
    text_free(&whole);
    text_free(&pieces);
    return 0;
}
