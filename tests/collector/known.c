#include "collector/findings/known.h"
#include "collector/findings/shipped.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "tests/test.h"

#include <glob.h>
#include <limits.h>

static struct error error;
static const struct signature crash = {
    {"crash", "SIGSEGV", "unmap.twice", "unmap", "", "", "libamdhip64@5780ff28+0x3697d0"}};
static const struct signature injected = {{"gpu-fault", "page-not-present", "", "", "", "true", "softgpu:copy"}};

static bool matches(const char *list, const struct signature *signature, int version) {
    struct known known = {0};
    if (!known_parse(&known, "k.txt", list, strlen(list), &error))
        fail_msg("%s", error.message);
    bool found = known_matches(&known, signature, VENDOR_HIP, version);
    known_free(&known);
    return found;
}

/* Users' lists hold ids, so this one must never change. */
TEST(an_id_is_the_same_in_every_release) {
    assert_string_equal(signature_id(&crash).text, "718f04224479");
}

TEST(an_entry_matches_by_id_or_by_the_fields_that_it_gives) {
    assert_true(matches("718f04224479 # why", &crash, 603));
    assert_true(matches("hipshake-known 1\r\nid = 718F04224479\r\n", &crash, 603));
    assert_true(matches("kind=crash\top=unmap rule=unmap.twice", &crash, 700));
    assert_false(matches("kind=crash op=map", &crash, 603));
    assert_false(matches("kind=crash site=libamdhip64@00000000+0x3697d0", &crash, 603));
    assert_false(matches("000000000000\n# kind=crash", &crash, 603));
    assert_false(matches("avoid rule=unmap.twice", &crash, 603));
}

TEST(an_entry_still_matches_after_its_situation_has_got_a_rule_of_its_own) {
    const struct signature status = {{"wrong-status", "wrong-result", "meminfo.ok", "mem_info"}};
    const struct signature former_status = {{"wrong-status", "wrong-result", "gen.ok", "mem_info"}};
    const struct signature data = {{"wrong-data", "mismatch", "shape.pageable-stream", "copy_2d_async"}};
    const struct signature former_data = {{"wrong-data", "mismatch", "", "copy_2d_async"}};
    assert_true(matches("kind=wrong-status rule=gen.ok op=mem_info", &status, 603));
    assert_true(matches(signature_id(&former_status).text, &status, 603));
    assert_true(matches(signature_id(&former_data).text, &data, 603));
    assert_false(matches("kind=wrong-status rule=gen.data op=mem_info", &status, 603));
    assert_false(matches("kind=wrong-status rule=meminfo.ok", &former_status, 603));
}

TEST(an_id_still_matches_after_its_signature_has_gained_a_test_a_call_or_a_status) {
    static const struct signature pairs[][2] = {
        {{{"crash", "exit", [FIELD_SITE] = "ctest:status-8"}},
         {{"crash", "exit", [FIELD_SITE] = "ctest:status-8", "sum"}}},
        {{{"crash", "SIGSEGV"}}, {{"crash", "SIGSEGV", "", "hipLaunchKernel"}}},
        {{{"crash", "uncaught-error"}}, {{"crash", "uncaught-error", "hipErrorInvalidValue"}}},
        {{{"crash", "uncaught-error"}}, {{"hang", "uncaught-error", "collective-timeout"}}},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_true(matches(signature_id(&pairs[i][0]).text, &pairs[i][1], 603));
        assert_false(matches(signature_id(&pairs[i][1]).text, &pairs[i][0], 603));
    }
    assert_false(matches(signature_id(&pairs[1][0]).text, &(struct signature){{"crash", "SIGSEGV", "", "unmap"}}, 603));
}

TEST(an_entry_for_a_crash_with_no_site_does_not_match_one_with_a_site) {
    assert_true(matches("kind=crash site=none", &(struct signature){{"crash", "SIGSEGV"}}, 603));
    assert_false(matches("kind=crash site=none", &crash, 603));
}

TEST(the_printed_fields_are_an_entry_for_their_finding) {
    struct text line = {0};
    signature_print_fields(&injected, &line);
    assert_true(matches(line.bytes, &injected, 603));
    assert_false(matches(line.bytes, &crash, 603));
    text_free(&line);
}

TEST(an_entry_holds_for_its_runtime_and_versions_only) {
    assert_true(matches("kind=crash runtime=hip version=6.3.3", &crash, 603));
    assert_true(matches("kind=crash version=6", &crash, 604));
    assert_true(matches("kind=crash version=6.1..", &crash, 702));
    assert_false(matches("kind=crash version=..6.2", &crash, 603));
    assert_false(matches("kind=crash version=6.1..6.3", &crash, 600));
    assert_false(matches("kind=crash runtime=cuda", &crash, 603));
}

TEST(a_known_leak_stays_known_in_a_worker_that_had_an_injection) {
    const struct signature leak = {{"leak", "handle", "release.frees", "release", "", "true"}};
    assert_true(matches("kind=leak rule=release.frees", &leak, 603));
}

TEST(an_entry_for_a_real_fault_does_not_match_an_injected_one) {
    assert_false(matches("kind=gpu-fault", &injected, 603));
}

TEST(a_malformed_entry_is_refused_with_its_line) {
    static const char *const cases[][2] = {
        {"kind=crsh", "kind=crsh"},          {"kind=crash rule=unmap.thrice", "rule=unmap.thrice"},
        {"kind=crash opp=unmap", "'opp'"},   {"kind=crash version=6.3..6.1", "not a version"},
        {"version=6.3", "an id or a kind"},  {"718f0422", "neither an id"},
        {"avoid kind=crash", "avoid takes"}, {"hipshake-known 2", "format 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct known known = {0};
        char list[100];
        TEXT_SET(list, "# a list\n%s", cases[i][0]);
        assert_false(known_parse(&known, "k.txt", list, strlen(list), &error));
        assert_contains(error.message, "k.txt:2: ");
        assert_contains(error.message, cases[i][1]);
        known_free(&known);
    }
}

TEST(a_comment_names_the_defect_of_the_entries_below_it_up_to_a_blank_line) {
    struct known known = {0};
    assert_true(shipped_parse(&known,
                              "# Defect 7: One\n# Its cause.\nkind=crash\navoid rule=map.ok\n"
                              "# Defect R1: Two # and more\nkind=leak\n\nkind=hang\n",
                              &error));
    assert_int_equal(known.entries.count, 4);
    assert_string_equal(known.entries.items[0].defect.title, "One");
    assert_string_equal(known.entries.items[1].defect.row, "7");
    assert_string_equal(known.entries.items[2].defect.title, "Two # and more");
    assert_string_equal(known.entries.items[3].defect.row, "");
    known_free(&known);
}

TEST(the_shipped_lists_are_those_of_the_corpus_and_cover_only_their_releases) {
    struct known known = {0};
    glob_t files;
    assert_int_equal(glob(TEST_SOURCE_DIR "/corpus/known/*.txt", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct text text = {0};
        if (!file_read(files.gl_pathv[i], MIB, &text, &error) ||
            !known_parse(&known, files.gl_pathv[i], text.bytes, text.length, &error))
            fail_msg("%s", error.message);
        text_free(&text);
    }
    assert_int_equal(shipped_lists()->entries.count, known.entries.count);
    assert_true(shipped_covers(VENDOR_HIP, 603) && shipped_covers(VENDOR_HIP, 702));
    assert_false(shipped_covers(VENDOR_HIP, 405) || shipped_covers(VENDOR_HIP, 9900) ||
                 shipped_covers(VENDOR_CUDA, 603));
    globfree(&files);
    known_free(&known);
}

TEST(each_shipped_entry_is_for_named_releases_and_names_a_row_of_the_defects) {
    struct text defects = {0};
    const struct known *lists = shipped_lists();
    assert_true(file_read(TEST_SOURCE_DIR "/docs/reference/defects.md", MIB, &defects, &error));
    ARRAY_EACH (entry, lists->entries) {
        char cell[16];
        TEXT_SET(cell, "\n| %s |", entry->defect.row);
        if (!*entry->defect.row || !strstr(defects.bytes, cell) || entry->vendors == ~0U || !entry->first_version ||
            entry->last_version == INT_MAX)
            fail_msg("the entry with rule=%s for version %d, of defect '%s', lacks a row, a runtime or a version",
                     entry->pattern.fields[FIELD_RULE], entry->first_version, entry->defect.row);
    }
    text_free(&defects);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_id_is_the_same_in_every_release),
        cmocka_unit_test(an_entry_matches_by_id_or_by_the_fields_that_it_gives),
        cmocka_unit_test(an_entry_still_matches_after_its_situation_has_got_a_rule_of_its_own),
        cmocka_unit_test(an_id_still_matches_after_its_signature_has_gained_a_test_a_call_or_a_status),
        cmocka_unit_test(an_entry_for_a_crash_with_no_site_does_not_match_one_with_a_site),
        cmocka_unit_test(the_printed_fields_are_an_entry_for_their_finding),
        cmocka_unit_test(an_entry_holds_for_its_runtime_and_versions_only),
        cmocka_unit_test(a_known_leak_stays_known_in_a_worker_that_had_an_injection),
        cmocka_unit_test(an_entry_for_a_real_fault_does_not_match_an_injected_one),
        cmocka_unit_test(a_malformed_entry_is_refused_with_its_line),
        cmocka_unit_test(a_comment_names_the_defect_of_the_entries_below_it_up_to_a_blank_line),
        cmocka_unit_test(the_shipped_lists_are_those_of_the_corpus_and_cover_only_their_releases),
        cmocka_unit_test(each_shipped_entry_is_for_named_releases_and_names_a_row_of_the_defects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
