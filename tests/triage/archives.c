#include "tests/triage/files.h"

#include <sys/stat.h>
#include <unistd.h>

enum { ZIP = ARCHIVE_FORMAT_ZIP, TAR = ARCHIVE_FORMAT_TAR_PAX_RESTRICTED, PLAIN = ARCHIVE_FILTER_NONE };
enum { GZIP = ARCHIVE_FILTER_GZIP };

static const int filters[] = {GZIP, ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD, ARCHIVE_FILTER_BZIP2};

static int set_up(void **state) {
    int status = command_set_up(state);
    write_file("a.log", NOT_PRESENT);
    write_file("b.log", READ_ONLY);
    write_file("empty.log", "");
    append_chatter("chatter.log", 400);
    return status;
}

TEST(compressed_files_are_known_by_content_and_keep_their_names) {
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        squeeze("packed.txt", filters[i], "a.log");
        squeeze("packed.empty", filters[i], "empty.log");
        pack("bundle", i % 2 ? TAR : ARCHIVE_FORMAT_TAR_GNUTAR, filters[i], "chatter.log", "a.log", NULL);
        assert_int_equal(triage("packed.txt packed.empty bundle"), 1);
        assert_string_equal(sources_of(0), "packed.txt bundle:a.log");
        assert_int_equal(unread_count(), 0);
    }
}

TEST(compressed_files_that_were_joined_are_read_to_the_end) {
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        squeeze("joined", filters[i], "a.log");
        squeeze("second", filters[i], "b.log");
        append_file("joined", "second");
        if (filters[i] == GZIP)
            append("joined", "\0\0\0\0", 4);
        assert_int_equal(triage("joined"), 1);
        assert_int_equal(finding_count(), 2);
        assert_int_equal(unread_count(), 0);
    }
}

TEST(nested_archives_are_read_also_from_a_pipe) {
    make_folder("jöb");
    squeeze("jöb/1.gz", GZIP, "a.log");
    pack("inner.zip", ZIP, PLAIN, "empty.log", "jöb/1.gz", NULL);
    pack("inner.tgz", TAR, GZIP, "a.log", NULL);
    pack("logs.zip", ZIP, PLAIN, "inner.zip", "inner.tgz", "a.log", NULL);
    assert_int_equal(triage("logs.zip"), 1);
    assert_string_equal(sources_of(0), "logs.zip:inner.zip:jöb/1.gz logs.zip:inner.tgz:a.log logs.zip:a.log");
    assert_int_equal(run_piped("triage --out run -", "logs.zip"), 1);
    assert_string_equal(sources_of(0), "-:inner.zip:jöb/1.gz -:inner.tgz:a.log -:a.log");
    assert_int_equal(unread_count(), 0);
}

TEST(nothing_is_extracted_and_a_program_in_an_archive_is_skipped) {
    struct archive *zip = pack_begin("paths.zip", ZIP, PLAIN, "");
    pack_member(zip, "lib.so", -1);
    pack_repeated(zip, "\177ELF" READ_ONLY, strlen("\177ELF" READ_ONLY), 5000);
    pack_member(zip, "./made.log", -1);
    pack_repeated(zip, NOT_PRESENT, strlen(NOT_PRESENT), 1);
    pack_end(zip);
    assert_int_equal(triage("paths.zip"), 1);
    assert_int_equal(finding_count(), 1);
    assert_named("paths.zip:lib.so", "ELF", true);
    assert_false(file_exists("made.log"));
}

TEST(a_plain_log_is_never_taken_for_an_archive) {
    static const char *const starts[] = {"PK",         "#mtree\n",  "!<arch>\n",   "begin 644 x\nM86)C\n",
                                         "BZh91AY&SY", "070707070", "WARC/1.0\r\n"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char text[1000];
        TEXT_SET(text, "%-257sustar  \n%s", starts[i], NOT_PRESENT);
        write_file("plain.tar.gz", text);
        assert_int_equal(triage("plain.tar.gz"), 1);
        assert_string_equal(sources_of(0), "plain.tar.gz");
        assert_int_equal(unread_count(), 0);
    }
}

TEST(a_cut_off_archive_gives_what_it_had_and_is_named) {
    static const int kinds[][2] = {{ARCHIVE_FORMAT_RAW, GZIP}, {ZIP, PLAIN}, {TAR, PLAIN}, {TAR, GZIP}};
    append_chatter("long.log", 3000);
    append_file("long.log", "a.log");
    append_chatter("long.log", 1000);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        pack("short", kinds[i][0], kinds[i][1], "long.log", NULL);
        cut("short", 5000);
        assert_int_equal(triage("short"), 1);
        assert_named("short", "cut off", false);
    }
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        squeeze("short", filters[i], "chatter.log");
        cut("short", 100);
        assert_int_equal(triage("short"), 2);
        assert_named("short", "cut off", false);
    }
}

TEST(a_wrong_checksum_is_named_and_later_members_are_read) {
    squeeze("bad.gz", GZIP, "a.log");
    flip_byte("bad.gz", 6);
    pack("holder.zip", ZIP, PLAIN, "bad.gz", "b.log", NULL);
    assert_int_equal(triage("holder.zip"), 1);
    assert_int_equal(finding_count(), 2);
    assert_named("holder.zip:bad.gz", "damaged", false);
}

TEST(no_damaged_byte_crashes_triage) {
    struct stat status;
    squeeze("a.xz", ARCHIVE_FILTER_XZ, "a.log");
    pack("in.tgz", TAR, GZIP, "a.log", NULL);
    struct archive *zip = pack_begin("whole.zip", ZIP, PLAIN, "compression=store");
    pack_member(zip, "a.log", -1);
    pack_repeated(zip, NOT_PRESENT, strlen(NOT_PRESENT), 1);
    pack_end(zip);
    pack("deflated.zip", ZIP, PLAIN, "a.log", "in.tgz", NULL);
    make_folder("damaged");
    static const char *const files[] = {"a.xz", "in.tgz", "whole.zip", "deflated.zip"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_int_equal(stat(files[i], &status), 0);
        for (long at = 1; at <= status.st_size; at++) {
            char path[64];
            TEXT_SET(path, "damaged/%ld-%s", at, files[i]);
            append_file(path, files[i]);
            flip_byte(path, at);
        }
    }
    assert_int_equal(triage("damaged"), 1);
    assert_true(unread_count() > 100);
}

TEST(an_encrypted_or_foreign_archive_is_named) {
    struct archive *zip = pack_begin("secret.zip", ZIP, PLAIN, "encryption=zipcrypt");
    pack_member(zip, "a.log", (int64_t)strlen(NOT_PRESENT));
    pack_repeated(zip, NOT_PRESENT, strlen(NOT_PRESENT), 1);
    pack_end(zip);
    pack("logs.7z", ARCHIVE_FORMAT_7ZIP, PLAIN, "a.log", NULL);
    assert_int_equal(triage("secret.zip logs.7z chatter.log"), 2);
    assert_named("secret.zip:a.log", "encrypted", false);
    assert_named("logs.7z", "unpack it first", false);
}

TEST(lzma_is_read_and_other_compression_is_named) {
    squeeze("a.lzma", ARCHIVE_FILTER_LZMA, "a.log");
    assert_int_equal(triage("a.lzma"), 1);
    assert_int_equal(unread_count(), 0);
    squeeze("a.lz", ARCHIVE_FILTER_LZIP, "a.log");
    squeeze("a.Z", ARCHIVE_FILTER_COMPRESS, "a.log");
    write_file("a.br", "\x1b\x7f\x01\x90\x1c\x07\xa9\x13");
    assert_int_equal(triage("a.lz a.Z a.br chatter.log"), 2);
    assert_named("a.lz", "unpack it first", false);
    assert_named("a.Z", "unpack it first", false);
    assert_named("a.br", "unpack it first", false);
}

TEST(a_job_that_github_gives_whole_and_by_step_counts_once) {
    make_folder("github/gpu (a)");
    assert_int_equal(chdir("github"), 0);
    write_file("0_gpu (a).txt", "set-up\n" NOT_PRESENT);
    write_file("gpu (a)/3_Test.txt", NOT_PRESENT);
    write_file("gpu (a)/4_Only here.txt", READ_ONLY);
    write_file("1_gpu (b).txt", "job b\n" NOT_PRESENT);
    pack("../one.zip", ZIP, PLAIN, "0_gpu (a).txt", "1_gpu (b).txt", "gpu (a)/3_Test.txt", "gpu (a)/4_Only here.txt",
         NULL);
    pack("../two.zip", ZIP, PLAIN, "gpu (a)/3_Test.txt", "gpu (a)/4_Only here.txt", "0_gpu (a).txt", "1_gpu (b).txt",
         NULL);
    assert_int_equal(chdir(".."), 0);
    static const char *const inputs[] = {"one.zip", "two.zip", "github", "one.zip two.zip github"};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        assert_int_equal(triage(inputs[i]), 1);
        assert_int_equal(count_of(0), 2);
        assert_int_equal(count_of(1), 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compressed_files_are_known_by_content_and_keep_their_names),
        cmocka_unit_test(compressed_files_that_were_joined_are_read_to_the_end),
        cmocka_unit_test(nested_archives_are_read_also_from_a_pipe),
        cmocka_unit_test(nothing_is_extracted_and_a_program_in_an_archive_is_skipped),
        cmocka_unit_test(a_plain_log_is_never_taken_for_an_archive),
        cmocka_unit_test(a_cut_off_archive_gives_what_it_had_and_is_named),
        cmocka_unit_test(a_wrong_checksum_is_named_and_later_members_are_read),
        cmocka_unit_test(no_damaged_byte_crashes_triage),
        cmocka_unit_test(an_encrypted_or_foreign_archive_is_named),
        cmocka_unit_test(lzma_is_read_and_other_compression_is_named),
        cmocka_unit_test(a_job_that_github_gives_whole_and_by_step_counts_once),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
