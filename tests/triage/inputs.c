#include "lib/base/random.h"
#include "tests/triage/files.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *summary_text(const char *key) {
    return json_string_value(json_object_get(result.summary, key));
}

TEST(a_finding_says_what_where_and_in_which_call) {
    write_file("a.log", "starting\n" IN_STREAM_CREATE NOT_PRESENT);
    assert_int_equal(triage("a.log"), 1);
    assert_string_equal(summary_text("command"), "triage");
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "kind"), "gpu-fault");
    assert_string_equal(finding_text(0, "symptom"), "rocr-fault:page-not-present");
    assert_string_equal(finding_text(0, "detail"), NOT_PRESENT_LINE);
    assert_string_equal(finding_text(0, "address"), "0x7f1122334000");
    assert_string_equal(finding_text(0, "source"), "a.log");
    assert_string_equal(finding_text(0, "call"), "hipStreamCreateWithFlags");
    assert_string_equal(finding_text(0, "op"), "stream_create");
    assert_contains(finding_text(0, "excerpt"), NOT_PRESENT_LINE);
}

TEST(nothing_is_written_without_out_and_json_stands_alone) {
    write_file("a.log", NOT_PRESENT);
    assert_int_equal(command_run("triage --json a.log missing.log", NULL), 1);
    assert_false(file_exists("run") || file_exists("hipshake-runs"));
    json_t *summary = json_loads(text_string(&result.out), 0, NULL);
    assert_string_equal(json_object_iter_key(json_object_iter(summary)), "format");
    json_decref(summary);
    assert_contains(text_string(&result.err), "missing.log");
}

TEST(a_folder_that_holds_a_run_is_not_overwritten) {
    write_file("a.log", NOT_PRESENT);
    assert_int_equal(triage("a.log"), 1);
    assert_int_equal(command_run_again("triage --out run -", NULL), 2);
    assert_contains(text_string(&result.err), "already holds a run");
    assert_int_equal(finding_count(), 1);
}

TEST(the_status_tells_clean_logs_from_no_logs) {
    write_file("clean.log", "no error, no fault, no timeout\n");
    write_file("empty.log", "");
    make_folder("nothing");
    assert_int_equal(triage("clean.log empty.log"), 0);
    assert_int_equal(summary_count("inputs", "files"), 2);
    assert_int_equal(summary_count("inputs", "bytes"), 31);
    assert_int_equal(triage("nothing"), 2);
    assert_contains(text_string(&result.err), "no log");
    assert_int_equal(triage("empty.log"), 2);
    assert_int_equal(run_piped("triage --out run -", "empty.log"), 2);
    assert_contains(text_string(&result.err), "only empty ones");
    assert_int_equal(command_run_again("report --format junit run", NULL), 0);
    assert_contains(text_string(&result.out), "errors=\"1\"");
    assert_int_equal(command_run_again("merge --out merged run", NULL), 3);
    assert_int_equal(triage(""), 2);
    assert_contains(text_string(&result.err), "needs a file");
}

TEST(a_folder_is_read_in_order_and_each_file_once) {
    make_folder("tree/b/deep");
    write_file("tree/c.log", "c\n" NOT_PRESENT);
    write_file("tree/b/deep/x.log", "x\n" NOT_PRESENT);
    write_file("tree/a.log", NOT_PRESENT);
    write_file("tree/0.log", READ_ONLY);
    write_file("outside.log", NOT_PRESENT);
    assert_int_equal(symlink("../..", "tree/b/up") | symlink(".", "tree/b/here") | symlink("a.log", "tree/z.log"), 0);
    assert_int_equal(triage("tree/ tree/c.log ./tree"), 1);
    assert_string_equal(sources_of(0), "tree/a.log tree/b/deep/x.log tree/c.log");
    assert_int_equal(count_of(0), 3);
    assert_int_equal(count_of(1), 1);
    assert_int_equal(unread_count(), 0);
}

TEST(a_log_counts_once_however_often_it_is_given_or_merged) {
    write_file("a.log", NOT_PRESENT);
    write_file("b.log", "another job\n" NOT_PRESENT);
    squeeze("copy.gz", ARCHIVE_FILTER_GZIP, "a.log");
    assert_int_equal(triage("a.log copy.gz b.log"), 1);
    assert_int_equal(count_of(0), 2);
    assert_string_equal(sources_of(0), "a.log copy.gz b.log");
    assert_int_equal(command_run("triage --out monday copy.gz", NULL), 1);
    assert_int_equal(command_run("triage --out week a.log b.log", NULL), 1);
    assert_int_equal(command_run("merge --out run monday week", NULL), 1);
    assert_int_equal(count_of(0), 2);
}

TEST(an_unreadable_file_is_named_and_the_rest_are_read) {
    make_folder("some");
    assert_int_equal(symlink("nowhere", "some/a.log"), 0);
    write_file("some/b.log", "fine\n");
    assert_int_equal(triage("some"), 2);
    assert_named("some/a.log", "No such file", false);
    write_file("some/c.log", NOT_PRESENT);
    assert_int_equal(triage("some"), 1);
    assert_named("some/a.log", "No such file", false);
}

TEST(a_pipe_is_read_only_if_it_is_named) {
    make_folder("pipes");
    write_file("pipes/a.log", "fine\n");
    assert_int_equal(mkfifo("pipes/pipe", 0600) | symlink("/dev/zero", "pipes/zero"), 0);
    assert_int_equal(triage("pipes"), 0);
    assert_named("pipes/pipe", "pipe", true);
    assert_named("pipes/zero", "device", true);
    pid_t pid = command_start("triage --out run pipes/pipe", NULL);
    append("pipes/pipe", NOT_PRESENT, strlen(NOT_PRESENT));
    assert_int_equal(command_wait(pid), 1);
    write_file("a.log", NOT_PRESENT);
    assert_int_equal(run_piped("triage --out run - -", "a.log"), 1);
    assert_string_equal(sources_of(0), "-");
    assert_int_equal(summary_count("inputs", "files"), 1);
}

TEST(programs_runs_and_summaries_are_named_as_skipped) {
    make_folder("mixed");
    write_file("mixed/a.log", "fine\n");
    write_file("mixed/lib.so", "\177ELF\2\1\1\n" NOT_PRESENT);
    write_file("mixed/summary.json", "{\"tests\": 3}\n");
    write_file("a.log", NOT_PRESENT);
    assert_int_equal(command_run("triage --json --out mixed/old a.log", NULL), 1);
    write_file("mixed/saved.json", text_string(&result.out));
    assert_int_equal(triage("mixed"), 0);
    assert_int_equal(summary_count("inputs", "files"), 2);
    assert_named("mixed/lib.so", "ELF", true);
    assert_named("mixed/old", "report, merge or diff", true);
    assert_named("mixed/saved.json", "summary", true);
    assert_int_equal(triage("mixed/old"), 2);
}

TEST(junk_bad_utf8_crlf_and_a_cut_are_read) {
    struct random random = {1};
    append_chatter("junk.log", 20);
    for (int i = 0; i < 20; i++) {
        uint64_t junk[1024];
        for (size_t word = 0; word < COUNT_OF(junk); word++)
            junk[word] = random_next(&random);
        append("junk.log", junk, sizeof junk);
    }
    append("junk.log", "\n" NOT_PRESENT, strlen(NOT_PRESENT) + 1);
    write_file("latin.log", "caf\xe9 \xff\xfe \xc3\n\x80 " NOT_PRESENT);
    write_file("crlf.log", "\xef\xbb\xbfone\r\n" NOT_PRESENT_LINE "\r\ntwo\r\n");
    write_file("cut.log", NOT_PRESENT_LINE);
    assert_int_equal(triage("junk.log latin.log crlf.log cut.log"), 1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(sources_of(0), "junk.log latin.log crlf.log cut.log");
    assert_int_equal(unread_count(), 0);
}

static void add_unit(struct text *text, unsigned unit, bool big_endian) {
    char pair[] = {(char)(big_endian ? unit >> 8 : unit), (char)(big_endian ? unit : unit >> 8)};
    text_add(text, pair, 2);
}

static void add_utf16(struct text *text, const char *ascii, bool big_endian) {
    for (; *ascii; ascii++)
        add_unit(text, (unsigned char)*ascii, big_endian);
}

/* Each line is an odd number of units long, so its surrogate pairs fall across the ends of pieces. */
TEST(utf16_is_decoded_in_the_order_that_its_mark_gives) {
    enum { LINES = 20000 };
    for (unsigned form = 0; form < 2; form++) {
        bool big_endian = form & 1;
        struct text text = {0};
        add_unit(&text, 0xfeff, big_endian);
        for (int line = 0; line < LINES; line++) {
            add_unit(&text, 0xd83d, big_endian);
            add_unit(&text, 0xde80, big_endian);
            add_utf16(&text, " ok\r\n", big_endian);
        }
        add_utf16(&text, "\r\n" NOT_PRESENT_LINE "\r\n", big_endian);
        unlink("wide.log");
        append("wide.log", text.bytes, text.length);
        text_free(&text);
        pack("wide.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, "wide.log", NULL);
        assert_int_equal(triage("wide.log wide.zip"), 1);
        assert_string_equal(sources_of(0), "wide.log wide.zip:wide.log");
        assert_string_equal(finding_text(0, "detail"), NOT_PRESENT_LINE);
        assert_int_equal(json_integer_value(json_object_get(finding_at(0), "line")), LINES + 2);
        size_t decoded = LINES * strlen("🚀 ok\r\n") + strlen("\r\n" NOT_PRESENT_LINE "\r\n");
        assert_int_equal(unread_count(), 0);
        assert_int_equal(summary_count("inputs", "bytes"), 2 * decoded);
    }
}

TEST(what_is_not_text_is_refused_by_name) {
    struct text text = {0};
    add_unit(&text, 0xfeff, false);
    add_utf16(&text, NOT_PRESENT, false);
    append("unmarked.log", text.bytes + 2, text.length - 2);
    append("cut-wide.log", text.bytes, text.length - 1);
    add_unit(&text, 0xde80, false);
    add_utf16(&text, READ_ONLY, false);
    append("invalid.log", text.bytes, text.length);
    text_free(&text);
    assert_int_equal(triage("unmarked.log"), 2);
    assert_named("unmarked.log", "not text (byte 2 is 0x00)", false);
    assert_int_equal(triage("cut-wide.log invalid.log"), 1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(sources_of(0), "cut-wide.log invalid.log");
    assert_named("cut-wide.log", "UTF-16LE", false);
    assert_named("invalid.log", "UTF-16LE", false);
}

static void assert_harmless(const struct text *output) {
    assert_null(strpbrk(text_string(output), "\x1b\r\a\x9b"));
    assert_null(strstr(text_string(output), "\nforged"));
}

TEST(names_and_log_text_stay_text_on_the_terminal) {
    make_folder("hostile");
    write_file("hostile/\x1b[2J\xff\nforged.log", NOT_PRESENT_LINE " \x1b]0;title\a\xc2\x9b"
                                                                   "2J\n");
    assert_int_equal(symlink("nowhere", "hostile/\x1b[31m\r\nforged"), 0);
    assert_int_equal(triage("hostile"), 1);
    assert_harmless(&result.out);
    assert_harmless(&result.err);
    assert_contains(text_string(&result.err), "hostile/?[31m??forged: ");
    assert_int_equal(command_run("diff %s hostile", "hostile/\x1b[2J\xff\nforged.log"), 2);
    assert_contains(text_string(&result.out), "Still there: 1");
    assert_harmless(&result.out);
    assert_harmless(&result.err);
}

TEST(the_id_follows_what_was_read_and_not_its_names) {
    char id[32];
    write_file("a.log", NOT_PRESENT);
    write_file("b.log", READ_ONLY);
    squeeze("c.gz", ARCHIVE_FILTER_GZIP, "a.log");
    triage("a.log b.log");
    TEXT_SET(id, "%s", summary_text("id"));
    assert_int_equal(strlen(id), 16);
    assert_true(strcmp(finding_text(0, "id"), finding_text(1, "id")) < 0);
    triage("b.log c.gz");
    assert_string_equal(summary_text("id"), id);
    append("b.log", "\n", 1);
    triage("a.log b.log");
    assert_string_not_equal(summary_text("id"), id);
}

TEST(the_line_in_finding_txt_makes_it_known) {
    char path[PATH_MAX];
    struct text text = {0};
    write_file("a.log", NOT_PRESENT);
    triage("a.log");
    TEXT_SET(path, "run/findings/%s/finding.txt", finding_text(0, "id"));
    assert_true(file_read(path, MIB, &text, &(struct error){""}));
    assert_contains(text.bytes, NOT_PRESENT);
    assert_contains(text.bytes, "known list:\n");
    write_file("known.txt", strstr(text.bytes, "known list:\n") + strlen("known list:\n"));
    text_free(&text);
    assert_int_equal(triage("--known known.txt a.log"), 0);
    assert_true(json_is_true(json_object_get(finding_at(0), "known")));
    assert_int_equal(triage("--known known.txt a.log missing.log"), 2);
}

TEST(an_entry_for_one_runtime_or_version_does_not_excuse_a_log) {
    static const char *const lists[] = {"kind=gpu-fault runtime=hip\n", "kind=gpu-fault version=6.3..\n",
                                        "kind=gpu-fault version=..6.3\n"};
    write_file("a.log", NOT_PRESENT);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        write_file("known.txt", lists[i]);
        assert_int_equal(triage("--known known.txt a.log"), 1);
        assert_contains(text_string(&result.err), "runtime= or version=");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finding_says_what_where_and_in_which_call),
        cmocka_unit_test(nothing_is_written_without_out_and_json_stands_alone),
        cmocka_unit_test(a_folder_that_holds_a_run_is_not_overwritten),
        cmocka_unit_test(the_status_tells_clean_logs_from_no_logs),
        cmocka_unit_test(a_folder_is_read_in_order_and_each_file_once),
        cmocka_unit_test(a_log_counts_once_however_often_it_is_given_or_merged),
        cmocka_unit_test(an_unreadable_file_is_named_and_the_rest_are_read),
        cmocka_unit_test(a_pipe_is_read_only_if_it_is_named),
        cmocka_unit_test(programs_runs_and_summaries_are_named_as_skipped),
        cmocka_unit_test(junk_bad_utf8_crlf_and_a_cut_are_read),
        cmocka_unit_test(utf16_is_decoded_in_the_order_that_its_mark_gives),
        cmocka_unit_test(what_is_not_text_is_refused_by_name),
        cmocka_unit_test(names_and_log_text_stay_text_on_the_terminal),
        cmocka_unit_test(the_id_follows_what_was_read_and_not_its_names),
        cmocka_unit_test(the_line_in_finding_txt_makes_it_known),
        cmocka_unit_test(an_entry_for_one_runtime_or_version_does_not_excuse_a_log),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
