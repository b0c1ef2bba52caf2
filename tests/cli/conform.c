#include "collector/json.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

static const json_t *result_at(const json_t *table, size_t row, size_t column) {
    return json_array_get(json_object_get(json_array_get(json_object_get(table, "cases"), row), "results"), column);
}

static void print_new_failures(const json_t *table) {
    JSON_EACH (row, json_object_get(table, "cases")) {
        const json_t *outcome = result_at(table, row_index, 0);
        if (json_has_text(outcome, "outcome", "fail") && !json_get_flag(outcome, "known"))
            print_error("%s: %s: %s\n", json_get_text(row, "name"), json_get_text(outcome, "signature"),
                        json_get_text(outcome, "detail"));
    }
}

static json_t *conform(const char *words, const char *word, int status) {
    static json_t *table;
    char all[PATH_MAX];
    TEXT_SET(all, "conform --backend soft --json %s", words);
    int got = command_run(all, word);
    json_decref(table);
    table = json_loads(text_string(&result.out), 0, NULL);
    if (got != status) {
        print_new_failures(table);
        fail_msg("%s gave %d: %s", words, got, text_string(&result.err));
    }
    return table;
}

static char *read_page(void) {
    struct text page = {0};
    struct error error;
    assert_true(file_read(TEST_SOURCE_DIR "/docs/reference/conformance.md", SIZE_MAX, &page, &error));
    return page.bytes;
}

/* Whether a row's cell for that release starts with the word. The table's columns start at the oldest release. */
static bool page_says(const char *page, const char *name, int release, const char *word) {
    char start[100];
    TEXT_SET(start, "\n| %s |", name);
    const char *cell = strstr(page, start);
    for (int bars = 0; cell && bars < 2 + RELEASE_COUNT - release; bars++)
        cell = strchr(cell + 1, '|');
    return cell && text_starts_with(cell + 2, word);
}

/* A race may come out either way, and so may a defect that shows only while a long kernel runs. */
static bool depends_on_timing(const json_t *row) {
    return json_has_text(row, "rule", "free.used") || json_has_text(row, "rule", "pool.free-other-stream") ||
           json_has_text(row, "rule", "copy.peer-orders");
}

static void expect_hazard_if_gpu_failed(const json_t *row, const json_t *outcome) {
    const char *kind = json_get_text(outcome, "kind");
    if (json_get_flag(outcome, "injected") || !(text_starts_with(kind, "gpu-") || strcmp(kind, "hang") == 0))
        return;
    assert_int_equal(command_run("conform --print %s", json_get_text(row, "name")), 0);
    assert_contains(text_string(&result.out), "\n# hazard: ");
}

TEST(each_release_fails_only_what_its_list_knows_and_as_the_table_says) {
    char *page = read_page();
    for (int i = 0; i < RELEASE_COUNT_TESTED; i++) {
        char words[PATH_MAX];
        TEXT_SET(words, "--runtime %%s --known " CORPUS "/known/hip-%s.txt", releases[i].version);
        const json_t *table = conform(words, release_library(&releases[i]), 0);
        JSON_EACH (row, json_object_get(table, "cases")) {
            const char *outcome = json_get_text(result_at(table, row_index, 0), "outcome");
            expect_hazard_if_gpu_failed(row, result_at(table, row_index, 0));
            if (!depends_on_timing(row) &&
                !page_says(page, json_get_text(row, "name"), i, strcmp(outcome, "unsupported") ? outcome : "-"))
                fail_msg("%s on %s: %s", json_get_text(row, "name"), releases[i].version, outcome);
        }
    }
    free(page);
}

TEST(every_case_of_hip_tests_is_covered_or_has_a_reason) {
    if (!release_is_tested(RELEASE_6_0))
        skip();
    json_t *names = json_array();
    char *page = read_page();
    /* This release supports hardly any of the cases, so the table comes quickly. */
    const json_t *table = conform("--runtime %s", release_library(&releases[RELEASE_6_0]), 1);
    JSON_EACH (row, json_object_get(table, "cases"))
        JSON_EACH (name, json_object_get(row, "covers"))
            json_include_text(names, json_string_value(name));
    assert_true(json_array_size(names) >= 60);
    char *reasons = strstr(page, "\n## Left out");
    assert_non_null(reasons);
    for (char *rest, *part = strtok_r(reasons, "`", &rest); part && (part = strtok_r(NULL, "`", &rest));
         part = strtok_r(NULL, "`", &rest)) {
        assert_false(json_includes_text(names, part));
        json_include_text(names, part);
    }
    assert_int_equal(json_array_size(names), 92);
    json_decref(names);
    free(page);
}

TEST(several_runtimes_get_a_column_each) {
    if (!release_is_tested(RELEASE_6_0))
        skip();
    char words[PATH_MAX];
    TEXT_SET(words, "conform --backend soft unmap/twice bugs/copy-2d-without-peer-access --runtime %%s --runtime %s",
             release_library(&releases[RELEASE_6_3]));
    assert_int_equal(command_run(words, release_library(&releases[RELEASE_6_0])), 1);
    const char *out = text_string(&result.out);
    assert_contains(out, "unmap.twice    unsupported      FAIL\n");
    assert_contains(out, "crash: SIGSEGV in copy_2d (shape.no-peer)");
    assert_contains(out, "wrong-data: device-memory in copy_2d (shape.no-peer)");
    assert_contains(out, "It imports a descriptor by address");
}

TEST(a_case_passes_only_if_it_was_really_judged) {
    static const char *const cases[][2] = {
        {"# rule: unmap.ok\r\ndevice_count\r\n", "doesn't arise"},
        {"d = malloc size=8\ncheck addr=d size=8\n", "nothing is promised"},
        {"malloc size=2GiB\n", "--vram"},
        {"# soft: va=1GiB\nallow_oom\ndevice_count\np = reserve size=2GiB\ncheck addr=p size=8\n",
         "a check was skipped"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[200];
        TEXT_SET(text, "hipshake 1\n%s", cases[i][0]);
        write_file("own.prog", text);
        assert_contains(json_get_text(result_at(conform("own.prog", NULL, 3), 0, 0), "detail"), cases[i][1]);
    }
}

TEST(an_avoided_rule_excuses_no_hang) {
    write_file("own.prog", "hipshake 1\n# rule: free.used\n# inject: hang,at=alloc\nmalloc size=1\n");
    conform("own.prog --hang-after 2s --known %s", CORPUS "/known/hip-6.3.3.txt", 1);
}

TEST(bad_input_is_named) {
    write_file("own.prog", "hipshake 1\n# device: two\n");
    conform("own.prog", NULL, 2);
    write_file("own.prog", "hipshake 1\n# Rule : unmap.thrice\n");
    conform("own.prog", NULL, 2);
    assert_contains(text_string(&result.err), "own.prog:2: there is no rule 'unmap.thrice'");
    conform("unma", NULL, 2);
    assert_int_equal(command_run("conform --print unmap", NULL), 2);
    conform("unmap --runtime missing", NULL, 3);
}

TEST(a_printed_case_replays) {
    assert_int_equal(command_run("conform --print import/exporter-killed", NULL), 0);
    write_file("own.prog", text_string(&result.out));
    assert_int_equal(command_run("replay --backend soft --out run --known %s own.prog", CORPUS "/known/hip-6.3.3.txt"),
                     0);
    assert_int_equal(summary_count("endings", "killed"), 1);
    assert_int_equal(summary_count("bytes_checked", NULL), 8192);
    assert_int_equal(command_run("replay --inject corrupt,at=dispatch --out run own.prog", NULL), 1);
    assert_string_equal(finding_text(0, "kind"), "wrong-data");
}

TEST(an_untested_known_list_says_so_and_no_list_applies_to_another_release) {
    struct text list = {0};
    struct error error;
    assert_true(file_read(CORPUS "/known/rocm-7.0.txt", SIZE_MAX, &list, &error));
    assert_contains(list.bytes, "READ, NOT RUN");
    text_free(&list);
    conform("free/twice --known %s", CORPUS "/known/rocm-7.0.txt", 1);
    conform("free/twice --known %s", CORPUS "/known/rocm-7.2.txt", 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_release_fails_only_what_its_list_knows_and_as_the_table_says),
        cmocka_unit_test(every_case_of_hip_tests_is_covered_or_has_a_reason),
        cmocka_unit_test(several_runtimes_get_a_column_each),
        cmocka_unit_test(a_case_passes_only_if_it_was_really_judged),
        cmocka_unit_test(an_avoided_rule_excuses_no_hang),
        cmocka_unit_test(bad_input_is_named),
        cmocka_unit_test(a_printed_case_replays),
        cmocka_unit_test(an_untested_known_list_says_so_and_no_list_applies_to_another_release),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
