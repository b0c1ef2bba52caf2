#include "collector/json.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/test.h"

static const json_t *replayed(void) {
    return json_object_get(result.summary, "replayed");
}

TEST(a_clean_run_says_what_it_rules_out_in_every_form) {
    static const char *const formats[] = {"text", "junit", "markdown", "html"};
    assert_int_equal(command_replay("--runs 5", "device_count"), 0);
    /* 1 - 0.025^(1/5) is 0.5218. */
    assert_float_equal(json_get_real(json_object_get(result.summary, "rules_out"), "high"), 0.5218, 0.0001);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        assert_int_equal(command_run_again("report run --format %s", formats[i]), 0);
        assert_contains(text_string(&result.out), "0 in 5 runs: the rate is under 53%");
    }
}

TEST(a_trial_that_failed_to_set_up_counts_in_no_rate) {
    write_file("a.prog", "hipshake 1\nstream_create\n");
    assert_int_equal(command_run("replay --inject fault,at=queue-create --runs 3 --out run a.prog --wrap %s",
                                 "sh -c 'mkdir once 2>/dev/null || exec \"$@\"' wrapper"),
                     1);
    assert_int_equal(summary_count("trials", NULL), 3);
    assert_contains(text_string(&result.out), "It showed in 2 of 2 trials");
    assert_contains(text_string(&result.out), "The rates leave out 1 trial ");
}

TEST(a_program_whose_calls_were_skipped_rules_nothing_out) {
    assert_int_equal(command_replay("--vram 1MiB", "device_count;malloc size=2MiB"), 3);
    assert_null(json_object_get(result.summary, "rules_out"));
}

TEST(a_program_whose_calls_were_skipped_counts_in_a_rate_whether_it_fails_or_not) {
    assert_int_equal(command_replay("--vram 1MiB --seed 1 --runs 12 --inject fault,at=queue-create,rate=0.5",
                                    "malloc size=2MiB;stream_create"),
                     1);
    const json_t *rate = json_object_get(finding_at(0), "rate");
    assert_int_equal(json_get_count(rate, "trials"), 12);
    assert_true(json_get_count(rate, "hits") < 12);
}

TEST(a_finding_is_replayed_with_its_neighbours_and_its_runs_options) {
    char id[16];
    assert_int_equal(command_run("soak --profile startup --workers 3 --inject fault,at=queue-create,min-procs=3 "
                                 "--runs 3 --seed 1 --out run",
                                 NULL),
                     1);
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_contains(finding_file(0, "program"), "barrier loaded\ndelay time=");
    assert_contains(finding_file(0, "journal"), ": s = stream_create");
    assert_null(strstr(finding_file(0, "journal"), "delay"));
    assert_int_equal(rename("run", "first"), 0);
    assert_int_equal(command_run("replay first %s --runs 3 --jitter 1ms --out run --inject fault,at=queue-create", id),
                     1);
    assert_true(json_get_flag(replayed(), "came_back"));
    assert_contains(text_string(&result.out), "came back in 3 of 3 runs");
    assert_contains(json_get_text(result.summary, "replay_flags"), "--backend soft");
    assert_contains(json_get_text(result.summary, "replay_flags"), "--jitter 1ms");
    assert_int_equal(command_run("replay first %s --runs 2 --out run --inject fault,at=queue-create,min-procs=9", id),
                     0);
    assert_true(json_is_false(json_object_get(replayed(), "came_back")));
    assert_contains(text_string(&result.out), "did not come back. 0 in 2 runs: the rate is under 85%");
    assert_int_equal(command_run("replay first 000000000000", NULL), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_run_says_what_it_rules_out_in_every_form),
        cmocka_unit_test(a_trial_that_failed_to_set_up_counts_in_no_rate),
        cmocka_unit_test(a_program_whose_calls_were_skipped_rules_nothing_out),
        cmocka_unit_test(a_program_whose_calls_were_skipped_counts_in_a_rate_whether_it_fails_or_not),
        cmocka_unit_test(a_finding_is_replayed_with_its_neighbours_and_its_runs_options),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
