#include "collector/triage/bounds.h"
#include "tests/triage/files.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static char block[MIB];

static void fill_block(const char *pattern, size_t length) {
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = pattern[i % length];
}

/* Checks the peak memory of the largest command so far. A sanitizer's own memory is many times ours. */
static void assert_little_memory_was_used(void) {
#ifndef __SANITIZE_ADDRESS__
    struct rusage usage;
    assert_int_equal(getrusage(RUSAGE_CHILDREN, &usage), 0);
    assert_in_range(usage.ru_maxrss, 1, 64 * KIB - 1);
#endif
}

/* Parts that are joined unpack as one, and only one needs compressing. */
static void make_bomb(const char *path, int filter, const char *options, size_t parts) {
    struct archive *archive = pack_begin("part", ARCHIVE_FORMAT_RAW, filter, options);
    pack_member(archive, "part", -1);
    pack_repeated(archive, block, sizeof block, 8);
    pack_end(archive);
    for (size_t i = 0; i < parts; i++)
        append_file(path, "part");
}

TEST(a_line_of_100_mb_is_read_plain_or_compressed) {
    fill_block("x", 1);
    for (int i = 0; i < 96; i++)
        append("line.log", block, sizeof block);
    write_file("a.log", "\n" NOT_PRESENT);
    append_file("line.log", "a.log");
    make_bomb("line.gz", ARCHIVE_FILTER_GZIP, "", 12);
    squeeze("a.gz", ARCHIVE_FILTER_GZIP, "a.log");
    append_file("line.gz", "a.gz");
    assert_int_equal(triage("line.log line.gz"), 1);
    assert_string_equal(sources_of(0), "line.log line.gz");
    assert_int_equal(unread_count(), 0);
    assert_little_memory_was_used();
    unlink("line.log");
}

TEST(a_log_that_compresses_hundreds_of_times_is_read) {
    static const char line[] = "waiting for the device to become free, as it has been all night\n";
    fill_block(line, strlen(line));
    make_bomb("honest.gz", ARCHIVE_FILTER_GZIP, "", 17);
    assert_int_equal(triage("honest.gz"), 0);
    assert_int_equal(summary_count("inputs", "bytes"), 136 * MIB);
}

TEST(a_decompression_bomb_is_refused_early_and_the_next_file_is_read) {
    static const struct {
        int filter;
        const char *options, *problem;
    } bombs[] = {{ARCHIVE_FILTER_GZIP, "", "800 times"},
                 {ARCHIVE_FILTER_ZSTD, "", "800 times"},
                 {ARCHIVE_FILTER_GZIP, "compression-level=1", "a line over the limit"}};
    fill_block("x", 1);
    write_file("a.log", NOT_PRESENT);
    for (size_t i = 0; i < COUNT_OF(bombs); i++) {
        unlink("bomb");
        make_bomb("bomb", bombs[i].filter, bombs[i].options, 200);
        assert_int_equal(triage("bomb a.log"), 1);
        assert_named("bomb", bombs[i].problem, false);
        assert_true(summary_count("inputs", "bytes") < (long long)(STRETCH + MIB));
    }
}

TEST(a_declared_size_past_the_limits_is_refused_unread) {
    struct archive *zip = pack_begin("declared.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, "");
    fill_block("", 1);
    pack_member(zip, "zeros", 129 * MIB);
    pack_repeated(zip, block, sizeof block, 129);
    pack_member(zip, "a.log", -1);
    pack_repeated(zip, NOT_PRESENT, strlen(NOT_PRESENT), 1);
    pack_end(zip);
    write_file("sparse.log", "");
    assert_int_equal(truncate("sparse.log", LARGEST_INPUT + 1), 0);
    int status = triage("declared.zip sparse.log");
    unlink("sparse.log");
    assert_int_equal(status, 1);
    assert_named("declared.zip:zeros", "would expand to 129 MiB", false);
    assert_named("sparse.log", "limit of 256 GiB", false);
    assert_int_equal(summary_count("inputs", "bytes"), strlen(NOT_PRESENT));
}

TEST(a_window_too_large_for_memory_is_refused) {
    /* A zstd frame with a window of 128 MiB, and 100 MiB in blocks that each repeat one byte. */
    static const unsigned char frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0, 17 << 3};
    for (int i = 0; i <= 800; i++) {
        unsigned char run[] = {2 | (i == 800), 0, 0x10, 'x'};
        append("window.zst", i ? run : frame, i ? sizeof run : sizeof frame);
    }
    assert_int_equal(triage("window.zst"), 2);
    assert_named("window.zst", "more memory", false);
    assert_little_memory_was_used();
}

TEST(nesting_has_a_limit) {
    write_file("onion", NOT_PRESENT);
    for (int layers = 1; layers <= MOST_LAYERS + 1; layers++) {
        squeeze("next", ARCHIVE_FILTER_ZSTD, "onion");
        assert_int_equal(rename("next", "onion"), 0);
        if (layers >= MOST_LAYERS)
            assert_int_equal(triage("onion"), layers == MOST_LAYERS ? 1 : 2);
    }
    assert_named("onion", "nested deeper", false);
}

TEST(the_members_and_the_names_kept_have_limits) {
    struct archive *tar = pack_begin("many.tar", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_NONE, "");
    for (int i = 0; i < 1000; i++) {
        pack_member(tar, "lib.so", 4);
        pack_repeated(tar, "\177ELF", 4, 1);
    }
    pack_end(tar);
    squeeze("part", ARCHIVE_FILTER_GZIP, "many.tar");
    for (int i = 0; i <= MOST_ENTRIES / 1000; i++)
        append_file("many.tgz", "part");
    assert_int_equal(triage("many.tgz"), 2);
    assert_named("many.tgz", "more members", false);
    assert_int_equal(unread_count(), MOST_UNREAD + 1);
    assert_int_equal(summary_count("unread_left_out", NULL), MOST_ENTRIES - MOST_UNREAD);
}

TEST(sources_past_the_limit_are_counted_but_not_listed) {
    enum { LOGS = 11000 };
    struct archive *tar = pack_begin("jobs.tar", ARCHIVE_FORMAT_TAR_GNUTAR, ARCHIVE_FILTER_NONE, "");
    for (int i = 0; i < LOGS; i++) {
        char name[300];
        TEXT_SET(name, "%0290d", i);
        pack_member(tar, name, (int64_t)(strlen(name) + strlen("\n" NOT_PRESENT)));
        pack_repeated(tar, name, strlen(name), 1);
        pack_repeated(tar, "\n", 1, 1);
        pack_repeated(tar, NOT_PRESENT, strlen(NOT_PRESENT), 1);
    }
    pack_end(tar);
    assert_int_equal(triage("jobs.tar"), 1);
    assert_int_equal(count_of(0), LOGS);
    size_t listed = json_array_size(json_object_get(finding_at(0), "sources"));
    assert_in_range(listed, 10000, LOGS - 1);
    assert_int_equal(json_integer_value(json_object_get(finding_at(0), "sources_left_out")), LOGS - listed);
    assert_little_memory_was_used();
}

TEST(findings_past_the_limit_are_counted_and_never_pass_as_known) {
    enum { CRASHES = 30000 };
    FILE *log = fopen("distinct.log", "we");
    assert_non_null(log);
    for (unsigned i = 0; i < CRASHES; i++)
        fprintf(log,
                "[%u.000000] job[%u]: segfault at 0 ip 00007f00%08x sp 00007ffc00000000 error 4 in "
                "libamdhip64.so.6[7f0000000000+900000]\n",
                100 * i, 100 + i, 16 * i);
    fclose(log);
    write_file("known.txt", "kind=crash\n");
    assert_int_equal(triage("--known known.txt distinct.log"), 2);
    assert_int_equal(finding_count(), MOST_FINDINGS);
    assert_int_equal(summary_count("incidents_left_out", NULL), CRASHES - MOST_FINDINGS);
    assert_named("distinct.log", "limit of 1,000", false);
    assert_little_memory_was_used();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_of_100_mb_is_read_plain_or_compressed),
        cmocka_unit_test(a_log_that_compresses_hundreds_of_times_is_read),
        cmocka_unit_test(a_decompression_bomb_is_refused_early_and_the_next_file_is_read),
        cmocka_unit_test(a_declared_size_past_the_limits_is_refused_unread),
        cmocka_unit_test(a_window_too_large_for_memory_is_refused),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(the_members_and_the_names_kept_have_limits),
        cmocka_unit_test(sources_past_the_limit_are_counted_but_not_listed),
        cmocka_unit_test(findings_past_the_limit_are_counted_and_never_pass_as_known),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
