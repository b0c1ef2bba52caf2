/* `verdict`, and the other commands that take two runtimes. */
#include "collector/json.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <sys/stat.h>
#include <unistd.h>

#define VERDICT "verdict --backend soft --out run "

static json_t *verdict;

static int run_verdict(const char *words) {
    int status = command_run(words, NULL);
    json_decref(verdict);
    verdict = json_load_file("run/verdict.json", 0, NULL);
    return status;
}

static const json_t *row_of(const char *list, const char *name) {
    JSON_EACH (row, json_object_get(verdict, list))
        if (json_has_text(row, "name", name))
            return row;
    fail_msg("there is no row '%s':\n%s", name, text_string(&result.out));
    return NULL;
}

static const char *change_of(const char *list, const char *name) {
    return json_get_text(row_of(list, name), "change");
}

TEST(a_regression_fails_and_comes_with_a_command_that_replays_it) {
    char replay[PATH_MAX];
    assert_int_equal(run_verdict(VERDICT "--format junit 6.3 7.2 bugs/unequal-mappings free/twice"), 1);
    assert_string_equal(change_of("programs", "bugs/unequal-mappings"), "regressed");
    assert_string_equal(change_of("signatures", "false-failure in set_access (access.unequal)"), "regressed");
    assert_contains(text_string(&result.out), "name=\"bugs/unequal-mappings\" time=\"0.000\">\n      <failure");
    assert_contains(text_string(&result.out), "tests=\"5\" failures=\"2\" errors=\"0\"");

    const json_t *moved = row_of("signatures", "SIGSEGV in address_free (free.unknown)");
    assert_string_equal(json_get_text(moved, "change"), "unchanged");
    assert_false(json_agree_on(json_object_get(moved, "old"), json_object_get(moved, "new"), "id"));

    TEXT_SET(replay, "%s", json_get_text(row_of("programs", "bugs/unequal-mappings"), "replay"));
    assert_int_equal(command_run_again(replay + strlen("hipshake "), NULL), 1);
    assert_contains(text_string(&result.out), "hipMemSetAccess");
}

TEST(a_fix_and_a_known_regression_do_not_fail) {
    assert_int_equal(run_verdict(VERDICT "--known shipped 6.3 7.2 unmap/short bugs/unequal-mappings"), 0);
    assert_contains(text_string(&result.out), "Fixed programs:\n  unmap/short\n");
    assert_contains(text_string(&result.out), "Regressed programs:\n  bugs/unequal-mappings (known)\n");
}

TEST(a_case_that_new_lacks_is_untested_and_not_fixed) {
    if (!release_is_tested(RELEASE_6_0))
        skip();
    assert_int_equal(symlink(release_library(&releases[RELEASE_6_0]), "6.0"), 0);
    assert_int_equal(run_verdict(VERDICT "6.3 6.0 unmap/never-mapped"), 3);
    assert_string_equal(change_of("programs", "unmap/never-mapped"), "untested");
    assert_int_equal(run_verdict(VERDICT "6.0 6.3 unmap/never-mapped"), 3);
    assert_contains(text_string(&result.err), "nothing was compared");
}

TEST(a_runtime_has_no_regression_against_itself_in_a_corpus_or_a_soak) {
    assert_int_equal(mkdir("mine", 0777) || mkdir("mine/more", 0777), 0);
    write_file("mine/more/<&>", "hipshake 1\n# Device: any\np = reserve size=1gran\nunmap addr=p size=1gran\n");
    write_file("mine/huge.prog", "hipshake 1\nd = malloc size=1TiB\n");
    write_file("mine/README", "These are my programs.\n");
    assert_int_equal(run_verdict(VERDICT "--only corpus --corpus mine --only soak --profile startup --runs 2 "
                                         "--workers 2 --seed 1 --format junit 6.3 6.3"),
                     0);
    assert_string_equal(change_of("programs", "huge.prog"), "incomparable");
    assert_string_equal(change_of("programs", "more/<&>"), "unchanged");
    assert_string_equal(change_of("signatures", "SIGSEGV in unmap (unmap.never-mapped)"), "unchanged");
    assert_int_equal(json_get_count(json_object_get(verdict, "soak"), "trials"), 2);
    assert_contains(text_string(&result.out), "name=\"more/&lt;&amp;&gt;\"");

    assert_int_equal(command_run_again(VERDICT "6.3 6.3 free/twice", NULL), 2);
    assert_contains(text_string(&result.err), "give --out another folder");
}

TEST(bad_input_is_refused_before_anything_runs) {
    static const char *const mistakes[][2] = {
        {VERDICT "6.3", "needs two runtimes"},
        {VERDICT "6.3 nowhere", "cannot find the runtime nowhere"},
        {VERDICT "--only all 6.3 7.2", "not one of cases, corpus and soak"},
        {VERDICT "--time 1s 6.3 7.2 unmap", "add --only soak"},
        {VERDICT "--corpus nowhere 6.3 7.2", "nowhere"},
        {"verdict --backend hip --only corpus --out run 6.3 7.2", "can fault a real GPU"},
        {"soak --backend soft --out run --runtime 6.3 --runtime 7.2", "--runtime is given twice"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_int_equal(command_run(mistakes[i][0], NULL), 2);
        assert_contains(text_string(&result.err), mistakes[i][1]);
        assert_false(file_exists("run"));
    }
}

TEST(conform_and_compare_point_to_what_differs) {
    assert_int_equal(command_run("conform --backend soft --runtime 6.3 --runtime 7.2 unmap/short", NULL), 1);
    assert_contains(text_string(&result.out), "hipshake verdict --only cases OLD NEW");
    const char *compare = "compare --backend soft --runs 1 --out run --vary runtime=6.3,7.2 %s";
    assert_int_equal(command_run(compare, CORPUS "/conform/bugs/unequal-mappings.prog"), 0);
    assert_contains(text_string(&result.out), "Not seen with the first runtime: ");
    assert_int_equal(command_run(compare, CORPUS "/conform/free/twice.prog"), 0);
    assert_null(strstr(text_string(&result.out), "Not seen"));
}

static int set_up(void **state) {
    return command_set_up(state) || symlink(release_library(&releases[RELEASE_6_3]), "6.3") ||
           symlink(release_library(&releases[RELEASE_7_2]), "7.2");
}

static int tear_down(void **state) {
    json_decref(verdict);
    return command_tear_down(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_regression_fails_and_comes_with_a_command_that_replays_it),
        cmocka_unit_test(a_fix_and_a_known_regression_do_not_fail),
        cmocka_unit_test(a_case_that_new_lacks_is_untested_and_not_fixed),
        cmocka_unit_test(a_runtime_has_no_regression_against_itself_in_a_corpus_or_a_soak),
        cmocka_unit_test(bad_input_is_refused_before_anything_runs),
        cmocka_unit_test(conform_and_compare_point_to_what_differs),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
