/* A known entry that hipshake suggests accepts the failure that it was suggested for, and no other. */
#include "collector/json.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <unistd.h>

#define FAULT(reason)                                                                                                  \
    "Memory access fault by GPU node-1 (Agent handle: 0x55d0) on address 0x7f0000001000. Reason: " reason ".\n"
#define NOT_PRESENT FAULT("Page not present or supervisor privilege")
#define READ_ONLY FAULT("Write access to a read-only page")
#define TRACE(version, test, call)                                                                                     \
    "[ RUN      ] " test "\n"                                                                                          \
    ":3:hip_context.cpp          :56  : 100 us: [pid:7 tid: 0x7f] HIP Version: " version ".1, Direct Dispatch: 1\n"    \
    ":3:hip_stream.cpp           :90  : 200 us: [pid:7 tid: 0x7f]  " call " ( 0x10, 1 )\n" NOT_PRESENT
#define SOAK "soak --backend soft --workers 1 --runs 1 --out run "

static void accept_into_new_list(void) {
    unlink("known.txt");
    assert_int_equal(command_run_again("accept run --to known.txt", NULL), 0);
}

static void triage_and_accept(void) {
    write_file("a.log", TRACE("6.3", "Streams.Make", "hipStreamCreate"));
    assert_int_equal(command_run("triage --out run a.log", NULL), 1);
    accept_into_new_list();
}

TEST(an_entry_accepted_from_a_log_matches_only_its_call_test_and_release) {
    static const char *const others[] = {
        TRACE("6.3", "Streams.Make", "hipMalloc"),
        TRACE("6.4", "Streams.Make", "hipStreamCreate"),
        TRACE("6.3", "Streams.Wait", "hipStreamCreate"),
        TRACE("6.3", "Streams.Make", "hipStreamCreate") "Aborted (core dumped)\n" TRACE("6.3", "Streams.Make",
                                                                                        "hipMalloc"),
    };
    triage_and_accept();
    assert_contains(text_string(&result.out),
                    "op=hipStreamCreate phase=startup test=Streams.Make runtime=hip version=6.3");
    assert_int_equal(command_run("triage --known known.txt a.log", NULL), 0);
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        write_file("b.log", others[i]);
        assert_int_equal(command_run("triage --known known.txt b.log", NULL), 1);
    }
    assert_contains(text_string(&result.out), "call in flight was hipMalloc");
    write_file("known.txt", "kind=gpu-fault op=stream_create version=6.1..6.3\n");
    assert_int_equal(command_run("triage --known known.txt a.log", NULL), 0);
}

TEST(a_list_can_be_tried_on_a_stored_run_and_its_unmatched_entries_are_named) {
    triage_and_accept();
    assert_int_equal(command_run_again("accept run --to known.txt", NULL), 0);
    assert_contains(text_string(&result.out), "nothing to add");
    assert_int_equal(command_run_again("accept run 000000000000 --to known.txt", NULL), 2);
    write_file("idle.txt", "# Fixed long ago.\nkind=leak\n");
    command_run_again("report run --known known.txt --known idle.txt --known shipped", NULL);
    assert_contains(text_string(&result.out), "0 new findings");
    assert_contains(text_string(&result.out), "matched nothing: idle.txt:2\n");
    assert_int_equal(command_run_again("merge --out accepted run --known known.txt", NULL), 0);
    assert_int_equal(command_run_again("merge --out refused run --known idle.txt", NULL), 1);
    write_file("clean.log", "all is well\n");
    assert_int_equal(command_run_again("diff clean.log run --known known.txt", NULL), 0);
    assert_int_equal(command_run_again("diff clean.log run --known idle.txt", NULL), 1);
    assert_contains(text_string(&result.out), "matched nothing: idle.txt:2");
}

static int soak_with_output(const char *script, const char *output) {
    write_file(script, "cat output.txt; exit 1\n");
    write_file("output.txt", output);
    return command_run(SOAK "--known known.txt -- sh %s", script);
}

TEST(an_entry_accepted_from_a_command_matches_only_its_script_and_test) {
    write_file("known.txt", "");
    assert_int_equal(soak_with_output("a.sh", "[  FAILED  ] Timer.Flaky (3 ms)\n"), 1);
    assert_contains(text_string(&result.out), "test Timer.Flaky");
    accept_into_new_list();
    soak_with_output("a.sh", "[  FAILED  ] Timer.Flaky (9 ms)\n");
    assert_true(json_get_flag(finding_at(0), "known"));
    assert_int_equal(soak_with_output("b.sh", "[  FAILED  ] Timer.Flaky (3 ms)\n"), 1);
    assert_int_equal(soak_with_output("a.sh", "[  FAILED  ] Timer.Flaky\n2/2 Test #2: sum ....***Failed 0.1 sec\n"), 1);
}

TEST(a_known_fault_in_a_commands_output_does_not_hide_a_later_one) {
    write_file("known.txt", "kind=gpu-fault reason=page-not-present\n");
    assert_int_equal(soak_with_output("a.sh", NOT_PRESENT "Aborted (core dumped)\n" READ_ONLY), 1);
    assert_true(json_get_flag(finding_at(0), "known"));
    assert_contains(finding_text(1, "signature"), "read-only-page");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_accepted_from_a_log_matches_only_its_call_test_and_release),
        cmocka_unit_test(a_list_can_be_tried_on_a_stored_run_and_its_unmatched_entries_are_named),
        cmocka_unit_test(an_entry_accepted_from_a_command_matches_only_its_script_and_test),
        cmocka_unit_test(a_known_fault_in_a_commands_output_does_not_hide_a_later_one),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
