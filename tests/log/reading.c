#include "tests/log/reading.h"

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "tests/test.h"

#include <glob.h>
#include <inttypes.h>

struct reading {
    ARRAY(struct log_incident) incidents;
    struct text notices;
};

static void take_incident(void *context, const struct log_incident *incident) {
    struct reading *reading = context;
    *ARRAY_PUSH(reading->incidents) = *incident;
}

static void take_notice(void *context, const char *name) {
    struct reading *reading = context;
    text_print(&reading->notices, "notice %s\n", name);
}

static int by_line(const void *one, const void *other) {
    return (int)((const struct log_incident *)one)->line - (int)((const struct log_incident *)other)->line;
}

static void print_field(struct text *text, const char *name, const char *value) {
    if (*value)
        text_print(text, " %s=%s", name, value);
}

static void print_incident(struct text *text, const struct log_incident *incident) {
    text_print(text, "%s", incident->signature.fields[FIELD_KIND]);
    for (size_t i = 0; i < LOG_SYMPTOMS && *incident->symptoms[i]; i++)
        text_print(text, " %s", incident->symptoms[i]);
    if (!strstr(incident->symptoms[0], incident->signature.fields[FIELD_SITE]))
        print_field(text, "site", incident->signature.fields[FIELD_SITE]);
    print_field(text, "op", incident->signature.fields[FIELD_OP]);
    print_field(text, "injected", incident->signature.fields[FIELD_INJECTED]);
    if (incident->has_address)
        text_print(text, " address=%#" PRIx64, incident->address);
    print_field(text, "call", incident->call);
    print_field(text, "kernel", incident->kernel);
    if (incident->pid)
        text_print(text, " pid=%d", incident->pid);
    print_field(text, "process", incident->process);
    print_field(text, "pci", incident->pci);
    text_print(text, "\n");
}

const char *reading_of(const char *log, size_t length, size_t piece) {
    static struct text text;
    struct reading reading = {0};
    struct log_reader *reader = log_reader_new((struct log_listener){take_incident, take_notice, &reading});
    for (size_t at = 0; at < length; at += piece)
        log_reader_feed(reader, log + at, piece < length - at ? piece : length - at);
    log_reader_flush(reader);
    log_reader_free(reader);
    text_clear(&text);
    if (reading.incidents.count)
        qsort(reading.incidents.items, reading.incidents.count, sizeof *reading.incidents.items, by_line);
    ARRAY_EACH (incident, reading.incidents)
        print_incident(&text, incident);
    text_print(&text, "%s", text_string(&reading.notices));
    text_free(&reading.notices);
    ARRAY_FREE(reading.incidents);
    return text_string(&text);
}

static size_t each_case_in(char *text, void (*check)(const char *name, const char *expected, const char *log)) {
    size_t count = 0;
    for (char *name = strstr(text, "=== "), *next; name; name = next, count++) {
        char *expected = strchr(name, '\n'), *log = strstr(name, "\n---\n");
        if (!expected || !log) {
            fail_msg("no \"---\" after %.60s", name);
            break;
        }
        if ((next = strstr(log, "\n=== ")))
            *next++ = '\0';
        log[1] = '\0';
        *expected = '\0';
        check(name + strlen("=== "), expected + 1, log + strlen("\n---\n"));
    }
    return count;
}

size_t reading_each_case(void (*check)(const char *name, const char *expected, const char *log)) {
    glob_t files;
    size_t count = 0;
    assert_int_equal(glob(TEST_SOURCE_DIR "/tests/log/golden/*.cases", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct text text = {0};
        assert_true(file_read(files.gl_pathv[i], 1 << 20, &text, &(struct error){0}));
        count += each_case_in(text.bytes, check);
        text_free(&text);
    }
    globfree(&files);
    return count;
}
