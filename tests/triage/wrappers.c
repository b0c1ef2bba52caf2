/* Every golden log gives the same findings inside each wrapper as it gives plain. */
#include "collector/json.h"
#include "collector/triage/triage.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "tests/log/reading.h"
#include "tests/test.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define STAMP "2026-01-02T03:04:05.1234567Z"
#define FAULT "Memory access fault by GPU node-2 (Agent handle: 0x31c0) on address 0x7f3a10200000. Reason: Unknown."
#define SEGV "Program received signal SIGSEGV, Segmentation fault."

/* A line for each finding, the notices, and a line for each problem. The caller frees the result. */
static char *describe(const char *log) {
    char path[64];
    int descriptor = memfd_create("log", MFD_CLOEXEC);
    assert_true(file_write_all(descriptor, log, strlen(log)));
    TEXT_SET(path, "/proc/self/fd/%d", descriptor);
    json_t *summary = triage_run(&(struct triage_request){.paths = (char *[]){path}, .path_count = 1});
    close(descriptor);
    struct text text = {0};
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        text_print(&text, "%d of", (int)json_get_count(finding, "count"));
        JSON_EACH (symptom, json_object_get(finding, "symptoms"))
            text_print(&text, " %s", json_string_value(symptom));
        text_print(&text, "; %s %s %s %s\n", json_get_text(finding, "id"), json_get_text(finding, "call"),
                   json_get_text(finding, "kernel"), json_get_text(finding, "address"));
    }
    json_print_line(json_object_get(summary, "notices"), &text);
    JSON_EACH (file, json_object_get(summary, "unread"))
        text_print(&text, "%s\n", json_get_text(file, "problem"));
    json_decref(summary);
    return text.bytes;
}

static void add_record(struct text *text, json_t *record, size_t flags) {
    char *line = json_dumps(record, flags);
    assert_non_null(line);
    text_print(text, "%s\n", line);
    free(line);
    json_decref(record);
}

static void as_docker(struct text *text, const char *line) {
    size_t cut = strcspn(line, " ");
    add_record(text, json_pack("{ss#ss}", "log", line, (int)cut, "stream", "stderr"), JSON_COMPACT);
    add_record(text, json_pack("{ss+ss}", "log", line + cut, "\n", "stream", "stderr"), JSON_ENSURE_ASCII);
}

static void as_journal(struct text *text, const char *line) {
    add_record(text, json_pack("{ssss}", "_PID", "4321", "MESSAGE", line), JSON_COMPACT);
}

static void as_journal_bytes(struct text *text, const char *line) {
    json_t *bytes = json_array();
    for (; *line; line++)
        json_array_append_new(bytes, json_integer((unsigned char)*line));
    add_record(text, json_pack("{so}", "MESSAGE", bytes), JSON_INDENT(1));
}

static void as_xml(struct text *text, const char *line) {
    for (; *line; line++)
        if (*line == '<' || *line == '&')
            text_print(text, "%s", *line == '<' ? "&lt;" : "&amp;");
        else if (strchr("\"'>", *line))
            text_print(text, "&#x%x;", *line);
        else
            text_add(text, line, 1);
    text_print(text, "&#10;");
}

static void with_no_break_spaces(struct text *text, const char *line) {
    for (; *line; line++)
        text_add(text, *line == ' ' ? "\xc2\xa0" : line, *line == ' ' ? 2 : 1);
    text_print(text, "\n");
}

#define SUITE "<?xml version=\"1.0\"?>\n<testsuite name=\"a > b\">"
#define CASE SUITE "<testcase name=\"t\"><system-out>"
#define CASE_END "</system-out></testcase></testsuite>\n"

static const struct wrapper {
    const char *name, *prefix;
    void (*add)(struct text *text, const char *line);
    const char *start, *end;
    bool has_time;
} wrappers[] = {
    {"Docker", .add = as_docker},
    {"the journal", .add = as_journal},
    {"the journal's bytes", .add = as_journal_bytes},
    {"JUnit", .add = as_xml, .start = CASE, .end = CASE_END},
    {"CDATA", "", .start = CASE "<![CDATA[", .end = "]]>" CASE_END},
    {"no-break spaces", .add = with_no_break_spaces},
    {"gh", "test (gfx90a, 6.3)\tRun the tests\t" STAMP " ", .has_time = true},
    {"gh at a step's start", "test\tUNKNOWN STEP\t\xef\xbb\xbf" STAMP " ", .has_time = true},
    {"docker compose", "\x1b[36mtrainer-1  | \x1b[0m"},
    {"kubectl", "[pod/trainer-5d8f7c9b6-x2x9z/main] "},
    {"kubectl with times", "[pod/trainer-5d8f7c9b6-x2x9z/main] " STAMP " ", .has_time = true},
    {"BuildKit", "#12 3.456 "},
    {"Buildkite", "\x1b_bk;t=1767323045123\a"},
};

static char *describe_wrapped(const struct wrapper *wrapper, const char *log) {
    struct text text = {0};
    char *lines = memory_copy_string(log), *rest = lines;
    text_print(&text, "%s", wrapper->start ? wrapper->start : "");
    while (rest && *rest) {
        const char *line = strsep(&rest, "\n");
        if (wrapper->add)
            wrapper->add(&text, line);
        else
            text_print(&text, "%s%s\n", wrapper->prefix, line);
    }
    text_print(&text, "%s", wrapper->end ? wrapper->end : "");
    char *description = describe(text_string(&text));
    text_free(&text);
    free(lines);
    return description;
}

static unsigned differences;

/* Times decide what is one incident, so a wrapper that has them is compared with a log that has them. */
static void check_case(const char *name, const char *expected, const char *log) {
    (void)expected;
    if (strstr(name, "GitLab continues")) /* which is recognised only at the very start of a line */
        return;
    char *plain = describe(log), *timed = describe_wrapped(&(struct wrapper){.prefix = STAMP " "}, log);
    for (const struct wrapper *wrapper = wrappers; wrapper < wrappers + COUNT_OF(wrappers); wrapper++) {
        char *wrapped = describe_wrapped(wrapper, log);
        const char *wanted = wrapper->has_time ? timed : plain;
        if (strcmp(wrapped, wanted) != 0) {
            print_error("'%s' in %s gives\n%sand not\n%s", name, wrapper->name, wrapped, wanted);
            differences++;
        }
        free(wrapped);
    }
    free(plain);
    free(timed);
}

TEST(each_golden_log_reads_the_same_in_each_wrapper) {
    assert_true(reading_each_case(check_case) > 50);
    assert_int_equal(differences, 0);
}

static void assert_shows(const char *log, const char *words) {
    char *description = describe(log);
    assert_contains(description, words);
    free(description);
}

TEST(the_stacks_of_two_containers_stay_apart) {
    static const char log[] = "a-1  | " SEGV "\nb-1  | " SEGV "\na-1  | #0  0x401010 in one ()\n"
                              "b-1  | #0  0x401020 in two ()\n";
    assert_shows(log, "1 of backtrace:SIGSEGV:one;");
    assert_shows(log, "1 of backtrace:SIGSEGV:two;");
}

TEST(what_buildkit_prints_again_counts_once) {
    assert_shows("#8 0.512 " FAULT "\n#8 0.600 Aborted (core dumped)\n------\n > [2/2] RUN ./app:\n0.512 " FAULT
                 "\n0.600 Aborted (core dumped)\n------\n",
                 "1 of rocr-fault");
    assert_shows("0.512 " SEGV "\n0.513 #0  0x401010 in one ()\n", "1 of backtrace:SIGSEGV:one;");
}

TEST(the_times_of_records_keep_faults_apart) {
    assert_shows("{\"log\":\"" FAULT "\\n\",\"time\":\"2026-01-02T03:04:05.1Z\"}\n"
                 "{\"log\":\"" FAULT "\\n\",\"time\":\"2026-01-02T03:09:05.1Z\"}\n",
                 "2 of rocr-fault");
    assert_shows("{\"__REALTIME_TIMESTAMP\":\"1767323045000000\",\"MESSAGE\":\"" FAULT "\"}\n"
                 "{\"__REALTIME_TIMESTAMP\":\"1767323345000000\",\"MESSAGE\":\"" FAULT "\"}\n",
                 "2 of rocr-fault");
}

TEST(other_json_is_read_as_text) {
    assert_shows("{\"log\":\"job.txt\",\"error\":\"" FAULT "\"}\n", "1 of rocr-fault");
}

TEST(each_test_case_counts_once_wherever_its_message_is) {
    assert_shows(SUITE "<testcase><failure message=\"" FAULT "\"/></testcase>"
                       "<testcase><failure message='" FAULT "'>" FAULT "</failure></testcase>"
                       "<testcase><error message=\"" FAULT "\">see above</error></testcase>"
                       "<testcase name=\"" FAULT "\"/></testsuite>",
                 "3 of rocr-fault");
}

TEST(colour_codes_in_a_report_are_removed_however_the_runner_wrote_them) {
    assert_shows(CASE "Program received signal #x1B[1mSIGSEGV[NON-XML-CHAR-0x1B][0m\x1b[0m, Segmentation fault.\n#0  "
                      "0x401010 in one ()\n" CASE_END,
                 "1 of backtrace:SIGSEGV:one;");
}

TEST(a_damaged_wrapper_gives_what_it_had_and_is_named) {
    assert_shows(CASE FAULT, "1 of rocr-fault");
    assert_shows(CASE FAULT, "cut off");
    assert_shows(CASE "a & b" CASE_END, "damaged at line 2");
    assert_shows("<!DOCTYPE testsuite [<!ENTITY a 'b'>]><testsuite/>", "declarations of its own");
    assert_shows("{\"log\":\"fine\\n\"}\n{\"log\":\"" FAULT, "1 of rocr-fault");
    assert_shows("{\"log\":\"fine\\n\"}\n{\"log\":\"Memory", "cut off");
    assert_shows("{\"MESSAGE\":null}\n", "--all");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_golden_log_reads_the_same_in_each_wrapper),
        cmocka_unit_test(the_stacks_of_two_containers_stay_apart),
        cmocka_unit_test(what_buildkit_prints_again_counts_once),
        cmocka_unit_test(the_times_of_records_keep_faults_apart),
        cmocka_unit_test(other_json_is_read_as_text),
        cmocka_unit_test(each_test_case_counts_once_wherever_its_message_is),
        cmocka_unit_test(colour_codes_in_a_report_are_removed_however_the_runner_wrote_them),
        cmocka_unit_test(a_damaged_wrapper_gives_what_it_had_and_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
