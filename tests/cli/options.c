/* The table of options, and what is recorded and inherited by it. No process is started. */
#include "supervisor/options/options.h"
#include "collector/json.h"
#include "collector/run/replay_flags.h"
#include "supervisor/options/flags.h"
#include "supervisor/options/inherit.h"
#include "supervisor/options/setup.h"
#include "tests/test.h"

#include <ctype.h>

static struct error error;

/* `line` is in the form of `replay_flags`. */
static void give(struct options *options, enum command_bit command, const char *line) {
    struct replay_flags flags = replay_flags_split(line);
    options_init(options, command);
    ARRAY_EACH (flag, flags.list) {
        const struct option_row *row = option_find(command, flag->name + 2);
        assert_non_null(row);
        assert_true(options_give(options, row, flag->value ?: "", &error));
    }
    replay_flags_free(&flags);
}

static void assert_recorded(const struct options *options, const char *expected) {
    struct text line = {0};
    flags_print(&options->campaign, "/lib/found.so", &line);
    assert_string_equal(text_string(&line), expected);
    text_free(&line);
}

static bool inherit(struct options *options, const char *line, bool is_local) {
    json_t *summary = json_pack("{ssss}", "backend", "soft", "replay_flags", line);
    json_set_text(summary, "folder", is_local ? "run" : NULL);
    bool good = inherit_replay_flags(options, summary, summary, &error);
    json_decref(summary);
    return good;
}

TEST(no_command_has_two_rows_of_one_name) {
    for (const struct option_row *row = option_rows; row->name; row++)
        assert_ptr_equal(option_find(row->commands, row->name), row);
}

TEST(each_help_text_starts_and_ends_as_a_sentence) {
    for (const struct option_row *row = option_rows; row->name; row++)
        if (!isupper((unsigned char)*row->help) || row->help[strlen(row->help) - 1] != '.')
            fail_msg("--%s: %s", row->name, row->help);
}

/* flags.c copies only `campaign`, so it would record any other field as zero. It sets `allow_undefined` itself. */
TEST(a_recorded_option_is_one_of_replays_and_has_its_field_in_the_campaigns_options) {
    for (const struct option_row *row = option_rows; row->name; row++) {
        if (row->flags & OPTION_INHERITED && !(row->flags & OPTION_RECORDED))
            fail_msg("--%s is inherited but not recorded", row->name);
        if (row->flags & OPTION_RECORDED && !(row->commands & FOR_REPLAY))
            fail_msg("--%s is recorded, but this row is not replay's", row->name);
        bool is_in_campaign = row->offset - offsetof(struct options, campaign) < sizeof(struct campaign_options);
        if ((row->flags & OPTION_RECORDED || row->summary_key) && row->type != OPTION_CUSTOM && !is_in_campaign)
            assert_string_equal(row->name, "allow-undefined");
    }
}

TEST(each_command_has_the_defaults_of_the_first_release) {
    static const struct {
        enum command_bit command;
        const char *line;
    } cases[] = {
        {FOR_SOAK, "--workers 8 --neighbours 0 --threads 1 --profile mixed --time 30m --hang-after 30s --heap off "
                   "--class valid --disk 1GiB --format text"},
        {FOR_FUZZ, "--engine libfuzzer --target vmm --jobs 1 --time 30m --hang-after 10s --disk 1GiB"},
        {FOR_REPLAY, "--runs 1 --hang-after 30s --heap off"},
        {FOR_MINIMIZE, "--time 30m --hang-after 30s"},
        {FOR_COMPARE, "--workers 8 --threads 1 --profile mixed --time 30m --hang-after 30s"},
        {FOR_BUNDLE, "--hang-after 30s"},
        {FOR_GENERATE, "--threads 1 --profile mixed --class valid"},
        {FOR_CONFORM, "--workers 256 --hang-after 30s"},
        {FOR_PROBE, "--va-cap 64TiB --hang-after 30s"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct options options;
        struct replay_flags flags = replay_flags_split(cases[i].line);
        options_init(&options, cases[i].command);
        ARRAY_EACH (flag, flags.list) {
            struct text value = {0};
            assert_true(options_print_value(&options, option_find(cases[i].command, flag->name + 2), &value));
            assert_string_equal(text_string(&value), flag->value);
            text_free(&value);
        }
        options_free(&options);
        replay_flags_free(&flags);
    }
}

TEST(a_run_records_its_backend_and_what_differs_from_replays_defaults) {
    static const struct {
        enum command_bit command;
        const char *given, *recorded;
    } cases[] = {
        {FOR_SOAK, "--workers 3 --seed 4 --heap off --start mixed --hang-after 30s", "--backend hip"},
        {FOR_FUZZ, "--backend soft", "--backend soft --hang-after 10s"},
        {FOR_PROBE, "--runtime /lib", "--backend hip --runtime /lib/found.so --va-cap 64TiB"},
        {FOR_SOAK, "--wrap 'gdb -q' --hang-after 5m", "--backend hip --wrap 'gdb -q'"},
        {FOR_SOAK, "--class undefined --allow-undefined", "--backend hip --allow-undefined"},
        {FOR_SOAK, "--backend soft --class undefined", "--backend soft"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct options options;
        give(&options, cases[i].command, cases[i].given);
        assert_recorded(&options, cases[i].recorded);
        options_free(&options);
    }
}

TEST(a_replay_of_a_finding_records_the_line_that_it_inherited) {
    static const char line[] = "--backend soft --device 1 --soft gpus=2 --inject fault,at=copy --vram 2GiB "
                               "--va-cap 1TiB --hang-after 7s --heap guard --jitter 5ms --start cold "
                               "--env HSA_ENABLE_SDMA=0";
    struct options options;
    give(&options, FOR_REPLAY, "");
    assert_true(inherit(&options, line, true));
    assert_recorded(&options, line);
    assert_true(options_is_set(&options, "heap") && !options_given(&options, "heap"));
    options_free(&options);
}

TEST(what_the_user_gives_overrides_a_findings_options) {
    struct options options;
    give(&options, FOR_MINIMIZE, "--heap poison --env HSA_ENABLE_SDMA=1");
    assert_true(inherit(&options, "--backend soft --heap guard --start cold --env HSA_ENABLE_SDMA=0", true));
    assert_recorded(&options, "--backend soft --heap poison --start cold --env HSA_ENABLE_SDMA=1");
    options_free(&options);
}

TEST(a_finding_from_elsewhere_chooses_no_code_no_file_and_no_gpu) {
    struct options options;
    give(&options, FOR_REPLAY, "");
    assert_true(inherit(&options,
                        "--backend soft --runtime other.so --device 1 --env LD_PRELOAD=other.so "
                        "--env AMD_LOG_LEVEL_FILE=log --wrap gdb --out there --allow-undefined",
                        false));
    assert_recorded(&options, "--backend soft");
    assert_false(options.campaign.out || options.allow_undefined);
    options_free(&options);
}

TEST(a_bad_value_in_a_stored_line_is_refused_by_name) {
    struct options options;
    give(&options, FOR_REPLAY, "");
    assert_false(inherit(&options, "--backend soft --heap tall", true));
    assert_contains(error.message, "the run's --heap: 'tall' is not one of");
    options_free(&options);
}

static json_t *summary_of(const struct options *options) {
    return json_pack("{sssos{si}}", "folder", "run", "setup", setup_describe(options), "resume", "planned_seconds", 60);
}

/* Resumes a run that was given `first`, with `second` on the command line. */
static bool resume(enum command_bit command, const char *first, const char *second) {
    struct options before, after;
    give(&before, command, first);
    give(&after, command, second);
    json_t *former = summary_of(&before);
    assert_true(setup_inherit(&after, former, &error));
    json_t *now = summary_of(&after);
    bool is_same = setup_check(former, now, &error);
    assert_true(*second || !is_same || json_equal(former, now));
    json_decref(former);
    json_decref(now);
    options_free(&before);
    options_free(&after);
    return is_same;
}

TEST(a_resumed_run_gets_its_options_back_and_refuses_others) {
    assert_true(resume(FOR_SOAK,
                       "--backend soft --workers 3 --neighbours 1 --threads 2 --profile vmm --seed 9 --shard 1/4 "
                       "--device 1 --soft gpus=2 --inject fault,at=copy --vram 10% --hang-after 7s --heap guard "
                       "--start mixed --class invalid --disk 2GiB",
                       ""));
    assert_true(resume(FOR_FUZZ, "--engine afl --target threads --jobs 3 --heap poison", ""));
    assert_true(resume(FOR_FUZZ, "--jobs 3", "--jobs 2 --engine afl --disk 2GiB"));
    assert_false(resume(FOR_SOAK, "--workers 3", "--workers 2"));
    assert_contains(error.message, "--workers was 3, and is now 2");
    assert_false(resume(FOR_FUZZ, "--corpus mine", ""));
    assert_contains(error.message, "--corpus was mine, and is now none");
}

TEST(a_stored_line_sets_a_variable_only_under_its_whole_name) {
    struct replay_flags flags = replay_flags_split("--env AB=1 --env 'C=x y' --env D --wrap 'env --env E=1'");
    assert_true(replay_flags_sets_variable(&flags, "AB"));
    assert_true(replay_flags_sets_variable(&flags, "C"));
    assert_true(replay_flags_sets_variable(&flags, "D"));
    assert_false(replay_flags_sets_variable(&flags, "A"));
    assert_false(replay_flags_sets_variable(&flags, "E"));
    replay_flags_free(&flags);
}

int main(void) {
    /* The runtime's variables in the shell would be recorded too. */
    clearenv();
    setenv("LANG", "C", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_command_has_two_rows_of_one_name),
        cmocka_unit_test(each_help_text_starts_and_ends_as_a_sentence),
        cmocka_unit_test(a_recorded_option_is_one_of_replays_and_has_its_field_in_the_campaigns_options),
        cmocka_unit_test(each_command_has_the_defaults_of_the_first_release),
        cmocka_unit_test(a_run_records_its_backend_and_what_differs_from_replays_defaults),
        cmocka_unit_test(a_replay_of_a_finding_records_the_line_that_it_inherited),
        cmocka_unit_test(what_the_user_gives_overrides_a_findings_options),
        cmocka_unit_test(a_finding_from_elsewhere_chooses_no_code_no_file_and_no_gpu),
        cmocka_unit_test(a_bad_value_in_a_stored_line_is_refused_by_name),
        cmocka_unit_test(a_resumed_run_gets_its_options_back_and_refuses_others),
        cmocka_unit_test(a_stored_line_sets_a_variable_only_under_its_whole_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
