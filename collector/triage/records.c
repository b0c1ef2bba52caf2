/* Logs that hold each message in a JSON object: Docker's json-file driver, and journalctl's JSON forms. The messages
 * are given the prefixes that they would have as text, so their times and writers are kept. Other lines pass as is. */
#include "collector/json.h"
#include "collector/triage/bounds.h"
#include "collector/triage/formats.h"

#include <string.h>
#include <time.h>

#define RECORD_SEPARATOR "\x1e" /* json-seq */
#define EVENT_MARK "data: "     /* json-sse */

struct records {
    struct triage_tally *tally;
    struct text record, message, lines;
    struct text unfinished[2]; /* of Docker's stdout and stderr, which it cuts into pieces of 16 KiB */
    bool is_indented;          /* the record takes many lines, as in json-pretty */
    bool is_too_long;          /* the rest of this line passes as text */
    bool damaged, left_out;
};

static const char *skip_marks(const char *line) {
    line += strspn(line, " \t" RECORD_SEPARATOR);
    return text_starts_with(line, EVENT_MARK) ? line + strlen(EVENT_MARK) : line;
}

bool records_has_key(const char *text, const char *quoted) {
    for (const char *at = text; (at = strstr(at, quoted));) {
        at += strlen(quoted);
        if (at[strspn(at, " ")] == ':')
            return true;
    }
    return false;
}

static bool names_message(const char *text) {
    return records_has_key(text, "\"MESSAGE\"") || records_has_key(text, "\"__CURSOR\"") ||
           records_has_key(text, "\"log\"");
}

bool records_match(const char *head) {
    for (const char *line = head; line; line = strchr(line, '\n')) {
        line = skip_marks(line + (*line == '\n'));
        if (*line == '{')
            return names_message(line);
    }
    return false;
}

static void feed(struct records *records, struct text *text) {
    tally_feed(records->tally, text_string(text), text->length);
    text_clear(text);
}

/* Each line that the message begins gets the prefix. */
static void add_lines(struct text *lines, const char *prefix, const struct text *message) {
    const char *at = text_string(message), *end = at + message->length;
    while (at < end) {
        const char *stop = memchr(at, '\n', (size_t)(end - at));
        stop = stop ? stop + 1 : end;
        if (!lines->length || lines->bytes[lines->length - 1] == '\n')
            text_add(lines, prefix, strlen(prefix));
        text_add(lines, at, (size_t)(stop - at));
        at = stop;
    }
}

/* The journal gives a value that isn't printable as an array of bytes, and a repeated field as an array of values. */
static void add_value(struct text *message, const json_t *value) {
    if (json_is_string(value))
        text_add(message, json_string_value(value), json_string_length(value));
    JSON_EACH (item, value)
        if (json_is_integer(item))
            text_add(message, &(char){(char)json_integer_value(item)}, 1);
}

static void add_message(struct text *message, const json_t *value) {
    add_value(message, value);
    JSON_EACH (item, value)
        if (!json_is_integer(item)) {
            if (message->length)
                text_add(message, "\n", 1);
            add_value(message, item);
        }
}

/* Other programs' objects can have a `log` too, and a failure in another field. */
static bool is_from_docker(const json_t *record) {
    size_t usual_fields = json_object_get(record, "time") ? 2 : 1;
    return json_is_string(json_object_get(record, "log")) &&
           (json_object_get(record, "stream") || json_object_size(record) == usual_fields);
}

static void read_docker(struct records *records, const json_t *record) {
    char prefix[48] = "";
    struct text *lines = &records->unfinished[json_has_text(record, "stream", "stderr")];
    if (*json_get_text(record, "time"))
        TEXT_SET(prefix, "%.40s ", json_get_text(record, "time"));
    add_value(&records->message, json_object_get(record, "log"));
    add_lines(lines, prefix, &records->message);
    if (lines->length && (lines->bytes[lines->length - 1] == '\n' || lines->length > LONGEST_RECORD))
        feed(records, lines);
}

/* The prefix names the process as a source and not as a pid, since its own lines have another pid if it ran in a
 * container. */
static void read_journal(struct records *records, const json_t *record) {
    char date[32], stamp[48] = "", prefix[128];
    unsigned long long microseconds = strtoull(json_get_text(record, "__REALTIME_TIMESTAMP"), NULL, 10);
    struct tm parts;
    if (microseconds && gmtime_r(&(time_t){(time_t)(microseconds / 1000000)}, &parts) &&
        strftime(date, sizeof date, "%FT%T", &parts))
        TEXT_SET(stamp, "%s.%06lluZ ", date, microseconds % 1000000);
    if (json_has_text(record, "_TRANSPORT", "kernel"))
        TEXT_SET(prefix, "%shost kernel: ", stamp);
    else if (*json_get_text(record, "_PID"))
        TEXT_SET(prefix, "%spid-%llu | ", stamp, strtoull(json_get_text(record, "_PID"), NULL, 10));
    else
        TEXT_SET(prefix, "%s", stamp);
    add_message(&records->message, json_object_get(record, "MESSAGE"));
    if (!records->message.length || records->message.bytes[records->message.length - 1] != '\n')
        text_add(&records->message, "\n", 1);
    add_lines(&records->lines, prefix, &records->message);
    feed(records, &records->lines);
}

static void read_record(struct records *records) {
    const char *whole = text_string(&records->record), *start = skip_marks(whole);
    size_t length = records->record.length - (size_t)(start - whole);
    json_t *record = *start == '{' ? json_loadb(start, length, JSON_ALLOW_NUL, NULL) : NULL;
    text_clear(&records->message);
    if (is_from_docker(record)) {
        read_docker(records, record);
    } else if (json_object_get(record, "MESSAGE")) {
        read_journal(records, record);
    } else {
        records->damaged |=
            !record && (text_starts_with(start, "{\"log\":\"") || (*start == '{' && strstr(start, "\"MESSAGE\"")));
        feed(records, &records->record);
    }
    records->left_out |= json_is_null(json_object_get(record, "MESSAGE"));
    text_clear(&records->record);
    records->is_indented = false;
    json_decref(record);
}

/* `bytes` hold at most one line feed, which is their last. */
static void take_piece(struct records *records, const char *bytes, size_t length) {
    bool ends_line = bytes[length - 1] == '\n';
    text_add(&records->record, bytes, length);
    if (records->is_too_long || records->record.length > LONGEST_RECORD) {
        records->damaged |= !records->is_too_long && *skip_marks(records->record.bytes) == '{';
        records->is_too_long = !ends_line;
        records->is_indented = false;
        feed(records, &records->record);
        return;
    }
    if (!ends_line)
        return;
    const char *record = records->record.bytes, *before = memrchr(record, '\n', records->record.length - 1);
    if (!before && *record == '{' && !record[1 + strspn(record + 1, "\r\n")])
        records->is_indented = true;
    else if (!records->is_indented || !before || (before[1] != ' ' && before[1] != '\t'))
        read_record(records);
}

void records_read(struct stream *stream) {
    struct records records = {.tally = stream->input->tally};
    const char *bytes;
    tally_begin_log(records.tally, stream->name);
    for (size_t length; (length = stream_take(stream, &bytes));)
        for (const char *at = bytes, *end = bytes + length, *stop; at < end; at = stop) {
            stop = memchr(at, '\n', (size_t)(end - at));
            stop = stop ? stop + 1 : end;
            take_piece(&records, at, (size_t)(stop - at));
        }
    read_record(&records);
    for (size_t i = 0; i < COUNT_OF(records.unfinished); i++) {
        if (records.unfinished[i].length)
            tally_feed(records.tally, "\r", 1);
        feed(&records, &records.unfinished[i]);
        text_free(&records.unfinished[i]);
    }
    tally_end_log(records.tally);
    if (records.damaged && !*stream->problem.message)
        error_format(&stream->problem, "a JSON record in it is cut off, damaged or over the limit of %s",
                     units_size(LONGEST_RECORD).text);
    if (records.left_out && !*stream->problem.message)
        error_format(&stream->problem, "journalctl left a long message out of it: run journalctl with --all");
    text_free(&records.record);
    text_free(&records.message);
    text_free(&records.lines);
}
