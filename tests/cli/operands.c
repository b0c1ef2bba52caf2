/* The ways to name programs and findings: a folder, a whole run, and the start of an id. */
#include "collector/json.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <sys/stat.h>

#define CRASH "hipshake 1\np = reserve size=1gran\nunmap addr=p size=1gran\n"
#define OTHER_CRASH                                                                                                    \
    "hipshake 1\np = reserve size=1gran\naddress_free addr=p size=1gran\naddress_free addr=p size=1gran\n"

/* Of the findings in the run folder `found`: one that HIP 7.2 has fixed, and one that it still has. */
static char fixed_id[16], lasting_id[16];

static const json_t *program_at(size_t index) {
    return json_array_get(json_object_get(result.summary, "programs"), index);
}

TEST(replay_runs_each_program_of_a_folder_and_its_sub_folders) {
    assert_int_equal(mkdir("mine", 0777) || mkdir("mine/more", 0777) || mkdir("mine/.hidden", 0777), 0);
    write_file("mine/10.prog", CRASH);
    write_file("mine/9.prog", "hipshake 1\ndevice_count\n");
    write_file("mine/more/3fa9", OTHER_CRASH);
    write_file("mine/.hidden/a.prog", CRASH);
    write_file("mine/README", "These are my programs.\n");
    assert_int_equal(command_run("replay --backend soft --out run mine", NULL), 1);
    assert_contains(
        text_string(&result.err),
        "Passed over 1 file with no program.\nmine/9.prog: pass\nmine/10.prog: FAIL\nmine/more/3fa9: FAIL\n");
    assert_null(program_at(3));
    TEXT_SET(fixed_id, "%s", json_string_value(json_array_get(json_object_get(program_at(1), "ids"), 0)));
    TEXT_SET(lasting_id, "%s", json_string_value(json_array_get(json_object_get(program_at(2), "ids"), 0)));
    assert_int_equal(rename("run", "found"), 0);
}

TEST(a_folder_with_a_damaged_program_a_run_or_nothing_is_refused) {
    static const char *const mistakes[][2] = {
        {"mine", "mine/bad.prog:2"}, {"empty", "there is no program in empty"}, {".", "./found is a run folder"}};
    write_file("mine/bad.prog", "hipshake 1\nnonsense\n");
    assert_int_equal(mkdir("empty", 0777), 0);
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_int_equal(command_run("replay --backend soft --out run %s", mistakes[i][0]), 2);
        assert_contains(text_string(&result.err), mistakes[i][1]);
    }
}

TEST(replay_says_of_each_finding_of_a_run_whether_it_came_back) {
    char sentence[80];
    assert_int_equal(command_run("replay found --out run --runtime %s", release_library(&releases[RELEASE_7_2])), 1);
    assert_string_equal(json_get_text(result.summary, "backend"), "soft");
    TEXT_SET(sentence, "Finding %s did not come back in 1 run", fixed_id);
    assert_contains(text_string(&result.out), sentence);
    TEXT_SET(sentence, "Finding %s came back as %s", lasting_id, finding_text(0, "id"));
    assert_contains(text_string(&result.out), sentence);
}

TEST(a_finding_with_no_program_keeps_the_replay_of_its_run_from_passing) {
    write_file("ci.log", "Memory access fault by GPU node-2 (Agent handle: 0x5600) on address 0x7f0000000000. "
                         "Reason: Page not present or supervisor privilege.\n");
    assert_int_equal(command_run("triage --out logs ci.log", NULL), 1);
    assert_int_equal(command_run("replay logs", NULL), 2);
    assert_contains(text_string(&result.err), "has no finding with a program");
    assert_int_equal(command_run("merge --out both logs found", NULL), 1);
    assert_int_equal(command_run("replay both --known shipped --out run", NULL), 3);
    assert_contains(text_string(&result.err), "is a finding with no program");
}

TEST(the_start_of_an_id_serves_in_every_command) {
    static const struct {
        const char *words;
        int status;
    } commands[] = {
        {"replay --out run found %s", 1},
        {"emit-c found %s", 0},
        {"bundle --runs 1 -o bug.tar.gz found %s", 0},
        {"accept --to known.txt found %s", 0},
        {"compare --runs 1 --vary jitter=0ms,1ms --out run found %s", 0},
        {"minimize --backend soft -o small.prog mine/10.prog --finding %s", 0},
    };
    char prefix[6];
    TEXT_SET(prefix, "%.5s", fixed_id);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_int_equal(command_run(commands[i].words, prefix), commands[i].status);
        assert_contains(text_string(&result.out), "hipMemUnmap");
        assert_null(strstr(text_string(&result.out), lasting_id));
    }
    assert_int_equal(
        command_run("compare --backend soft --runs 1 --vary jitter=0ms,1ms --out run mine/10.prog --finding %s",
                    prefix),
        0);
    assert_contains(text_string(&result.out), "1 of 1 run");
}

TEST(an_ambiguous_start_lists_the_candidates_and_an_empty_one_names_nothing) {
    char twin[16], prefix[8];
    TEXT_SET(twin, "%.11s%c", fixed_id, fixed_id[11] == '0' ? '1' : '0');
    TEXT_SET(prefix, "%.4s", fixed_id);
    json_t *summary = json_load_file("found/summary.json", 0, NULL);
    JSON_EACH (finding, json_object_get(summary, "findings"))
        if (json_has_text(finding, "id", lasting_id))
            json_set_text(finding, "id", twin);
    assert_int_equal(json_dump_file(summary, "found/summary.json", 0), 0);
    json_decref(summary);
    static const char *const commands[] = {"emit-c found %s", "accept --to other.txt found %s"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_int_equal(command_run(commands[i], prefix), 2);
        assert_contains(text_string(&result.err), fixed_id);
        assert_contains(text_string(&result.err), twin);
        assert_int_equal(command_run(commands[i], ""), 2);
    }
    assert_false(file_exists("other.txt"));
}

/* The later tests use the folders that the first one leaves. */
int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replay_runs_each_program_of_a_folder_and_its_sub_folders),
        cmocka_unit_test(a_folder_with_a_damaged_program_a_run_or_nothing_is_refused),
        cmocka_unit_test(replay_says_of_each_finding_of_a_run_whether_it_came_back),
        cmocka_unit_test(a_finding_with_no_program_keeps_the_replay_of_its_run_from_passing),
        cmocka_unit_test(the_start_of_an_id_serves_in_every_command),
        cmocka_unit_test(an_ambiguous_start_lists_the_candidates_and_an_empty_one_names_nothing),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
