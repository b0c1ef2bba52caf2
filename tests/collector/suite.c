/* The output here is that of GoogleTest 1.12, Catch2 2.13 and 3.16, pytest 7.2 and ctest 3.25, cut down. */
#include "collector/findings/incident.h"
#include "tests/test.h"

#include <signal.h>
#include <sys/wait.h>

#define RULE_LINE "-------------------------------------------------------------------------------\n"
#define CATCH_BANNER "c3 is a Catch2 v3.16.0 host application.\nRun with -? for options\n\n"
#define CATCH_CASE(name)                                                                                               \
    RULE_LINE name "\n" RULE_LINE "c.cc:13\n"                                                                          \
                   "...............................................................................\n\n"
#define FAULT                                                                                                          \
    "Memory access fault by GPU node-1 on address 0x7f0000001000. Reason: Page not present or supervisor privilege.\n"
#define EXITED(status) W_EXITCODE(status, 0)

static struct incident incident;
static struct text findings; /* a line for each: its signature's fields, and its test in brackets */

static void print_finding(const struct incident *finding) {
    signature_print_fields(&finding->signature, &findings);
    text_print(&findings, " [%s]\n", finding->test);
}

static void judge_with(const char *output, int wait_status, enum kill_reason kill_reason) {
    struct journal *journal = memset(memory_new_aligned(_Alignof(struct journal), journal_size(1)), 0, journal_size(1));
    struct log_facts *log = memory_new(1, sizeof *log);
    struct suite suite = {0};
    static const struct backtrace backtrace;
    struct text text = {0};
    struct incident_list list = {0};
    char *copy = memory_copy_string(output);
    text_print(&text, "%s", output);
    log->is_foreign = true;
    journal->launch.first_has_ended = true;
    for (char *rest = copy; rest;) {
        const char *line = strsep(&rest, "\n");
        suite_read_line(&suite, line);
        log_read_line(log, line);
        if (log->gpu_failed)
            suite_note_gpu_failure(&suite);
    }
    log_facts_finish(log);
    suite_finish(&suite);
    struct evidence evidence = {.command = "t",
                                .journal = journal,
                                .log = log,
                                .suite = &suite,
                                .output = &text,
                                .backtrace = &backtrace,
                                .wait_status = wait_status,
                                .kill_reason = kill_reason};
    incident_judge(&evidence, &incident);
    text_clear(&findings);
    if (incident.outcome == OUTCOME_FINDING) {
        print_finding(&incident);
        incident_judge_tests(&evidence, &incident, &list);
    }
    ARRAY_EACH (other, list.incidents)
        print_finding(other);
    ARRAY_FREE(list.incidents);
    suite_free(&suite);
    text_free(&text);
    free(copy);
    free(log);
    free(journal);
}

static const char *judge(const char *output, int wait_status) {
    judge_with(output, wait_status, KILL_REASON_NONE);
    return text_string(&findings);
}

TEST(each_failed_check_of_googletest_is_a_finding_with_or_without_colours_and_starts) {
    static const char *const starts[] = {"\033[0;32m[ RUN      ] \033[mA.Two\n", ""};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char output[1000];
        TEXT_SET(output,
                 "%s/src/%zu/g.cc:8: Failure\nValue of: pid\n  Actual: %zu\ng.cc:9: Failure\ng.cc:9: Failure\n"
                 "\033[0;31m[  FAILED  ] \033[mA.Two (0 ms)\n"
                 "unknown file: Failure\nC++ exception with description \"boom\" thrown in the test body.\n"
                 "[  FAILED  ] I/P.V/1, where GetParam() = 2 (0 ms)\n[  PASSED  ] 0 tests.\n"
                 "[  FAILED  ] 2 tests, listed below:\n[  FAILED  ] A.Two\n",
                 starts[i], i, i);
        assert_string_equal(judge(output, EXITED(1)), "kind=test-failure reason=check site=g.cc:8 test=A.Two [A.Two]\n"
                                                      "kind=test-failure reason=check site=g.cc:9 test=A.Two [A.Two]\n"
                                                      "kind=test-failure reason=failed test=I/P.V/1 [I/P.V/1]\n");
        assert_contains(incident.detail, "Value of: pid Actual: ");
    }
}

TEST(a_programs_own_words_on_a_failure_name_no_test) {
    assert_string_equal(judge("  Start 1: warm-up\nFAIL: 312 words differ\n", EXITED(1)),
                        "kind=crash reason=exit site=t:status-1 []\n");
    assert_string_equal(judge("FAIL: test_a (m.K.test_a)\nnot ok 2 - sum\nnot ok 3 - later # TODO\n", EXITED(1)),
                        "kind=test-failure reason=failed test=test_a [test_a]\n"
                        "kind=test-failure reason=failed test=sum [sum]\n");
}

TEST(a_check_outside_any_test_is_a_finding_of_its_own) {
    assert_string_equal(judge("env.cc:3: Failure\n[ RUN      ] A.B\n[  FAILED  ] A.B (0 ms)\n", EXITED(1)),
                        "kind=test-failure reason=check site=env.cc:3 []\n"
                        "kind=test-failure reason=failed test=A.B [A.B]\n");
}

TEST(a_signal_a_hang_and_an_early_exit_name_the_running_test) {
    const char *output = "[ RUN      ] A.One\n[       OK ] A.One (0 ms)\n[ RUN      ] A.Two\n";
    assert_string_equal(judge(output, SIGSEGV), "kind=crash reason=SIGSEGV site=t [A.Two]\n");
    assert_string_equal(judge(output, EXITED(1)), "kind=crash reason=exit site=t:status-1 test=A.Two [A.Two]\n");
    judge_with(output, SIGKILL, KILL_REASON_HANG);
    assert_string_equal(text_string(&findings), "kind=hang reason=no-return site=t [A.Two]\n");
    assert_string_equal(judge("[ RUN      ] A.One\n[       OK ] A.One (0 ms)\n", SIGSEGV),
                        "kind=crash reason=SIGSEGV site=t []\n");
}

TEST(checks_that_fail_after_a_gpu_fault_are_its_effects_and_earlier_ones_are_not) {
    assert_string_equal(judge("[ RUN      ] A.One\ng.cc:1: Failure\n[  FAILED  ] A.One (0 ms)\n"
                              "[ RUN      ] A.Two\n" FAULT "g.cc:2: Failure\n[  FAILED  ] A.Two (0 ms)\n"
                              "[ RUN      ] A.Three\n[  FAILED  ] A.Three (0 ms)\n",
                              EXITED(1)),
                        "kind=gpu-fault reason=page-not-present [A.Two]\n"
                        "kind=test-failure reason=check site=g.cc:1 test=A.One [A.One]\n");
}

TEST(catch2_names_a_test_case_whatever_its_sections_and_its_exit_status) {
    const char *output =
        CATCH_BANNER CATCH_CASE("a long\nname\n  inner") "c.cc:14: FAILED:\n  CHECK( a==1 )\n\n" CATCH_CASE(
            "warns") "c.cc:18: warning:\n  hm\n\ntest cases: 2 | 1 passed | 1 failed\n";
    for (int status = 4; status <= 42; status += 38)
        assert_string_equal(judge(output, EXITED(status)),
                            "kind=test-failure reason=check site=c.cc:14 test=a_long_name [a long name]\n");
    assert_string_equal(incident.detail, "CHECK( a==1 )");
}

TEST(a_signal_that_catch2_reports_is_a_crash_and_no_failed_check) {
    assert_string_equal(
        judge(CATCH_BANNER CATCH_CASE(
                  "crashes") "c.cc:20: FAILED:\n  {Unknown expression after the reported line}\n"
                             "due to a fatal error condition:\n  SIGSEGV - Segmentation violation signal\n\n"
                             "test cases: 1 | 1 failed\n",
              SIGSEGV),
        "kind=crash reason=SIGSEGV site=t [crashes]\n");
}

TEST(pytest_gives_the_same_findings_whether_it_is_quiet_or_verbose) {
    static const char *const progress[] = {".FF        [100%]\n",
                                           "p.py::test_a FAILED    [ 50%]\n"
                                           "p.py::K::test_b[a b] \033[31mFAILED\033[0m    [100%]\n"};
    for (size_t i = 0; i < COUNT_OF(progress); i++) {
        char output[1000];
        TEXT_SET(output,
                 "%s===== FAILURES =====\n_____ test_a _____\n\n>   assert pid == 1\nE   assert %zu == 1\n\n"
                 "p.py:9: AssertionError\n----- Captured stdout call -----\nq.py:1: Noise\n"
                 "_____ K.test_b[a b] _____\n\np.py:13: \n_ _ _ _ _ _ _ _ \n\np.py:4: in helper\n"
                 "/usr/lib/python3/dist-packages/numpy/t.py:70: AssertionError\n"
                 "===== short test summary info =====\nFAILED p.py::test_a - assert 7 == 1\n"
                 "FAILED p.py::K::test_b[a b] - AssertionError\n2 failed, 1 passed in 0.75s\n",
                 progress[i], i);
        assert_string_equal(
            judge(output, EXITED(1)),
            "kind=test-failure reason=check site=p.py:9 test=p.py::test_a [p.py::test_a]\n"
            "kind=test-failure reason=check site=p.py:13,p.py:4 test=p.py::K::test_b[a_b] [p.py::K::test_b[a b]]\n");
    }
}

TEST(each_of_ctests_tests_is_judged_by_its_own_output) {
    assert_string_equal(
        judge("    Start 1: one\n    Start 2: two words\n    Start 3: three\n"
              "2: g.cc:5: Failure\n1: " FAULT "1: g.cc:6: Failure\n"
              "1/4 Test #2: two words ......***Failed    0.06 sec\n"
              "2/4 Test #1: one ............Subprocess aborted***Exception:   0.05 sec\n"
              "3/4 Test #3: three ..........***Failed    0.06 sec\ng.cc:7: Failure\n    Start 4: four\n"
              "4/4 Test #4: four ...........***Timeout   0.33 sec\n0% tests passed, 4 tests failed out of 4\n",
              EXITED(8)),
        "kind=gpu-fault reason=page-not-present [one]\n"
        "kind=test-failure reason=check site=g.cc:5 test=two_words [two words]\n"
        "kind=test-failure reason=check site=g.cc:7 test=three [three]\n"
        "kind=hang reason=timeout test=four [four]\n");
    assert_string_equal(incident_reason_to_stop(&incident), INCIDENT_HANG);
}

TEST(a_skip_status_counts_only_with_the_words_of_its_framework) {
    static const struct {
        const char *output;
        int status;
        enum worker_outcome outcome;
    } cases[] = {
        {"", 77, OUTCOME_SKIPPED},
        {"[  FAILED  ] A.B (0 ms)\n", 77, OUTCOME_FINDING},
        {"test cases: 1 | 1 skipped\n", 4, OUTCOME_SKIPPED},
        {"No tests ran\n", 2, OUTCOME_SKIPPED},
        {"test cases: 1 | 1 skipped\n", 1, OUTCOME_FINDING},
        {"", 4, OUTCOME_FINDING},
        {"===== 9 deselected in 0.21s =====\n", 5, OUTCOME_SKIPPED},
        {"9 skipped in 0.22s\n", 0, OUTCOME_SKIPPED},
        {"1 passed, 9 skipped in 0.22s\n", 0, OUTCOME_FINISHED},
        {"no tests ran in 0.00s\nERROR: file or directory not found: x\n", 4, OUTCOME_FINDING},
        {"", 5, OUTCOME_FINDING},
        {"[  PASSED  ] 0 tests.\n[  SKIPPED ] 8 tests.\n", 0, OUTCOME_SKIPPED},
        {"[  PASSED  ] 0 tests.\n[  PASSED  ] 1 test.\n", 0, OUTCOME_FINISHED},
        {"1/1 Test #2: a ....***Skipped   0.09 sec\n100% tests passed, 0 tests failed out of 1\n", 0, OUTCOME_SKIPPED},
        {"1/1 Test #2: a ....   Passed    0.09 sec\n100% tests passed, 0 tests failed out of 1\n", 0, OUTCOME_FINISHED},
        {"No tests were found!!!\n", 8, OUTCOME_SKIPPED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        judge(cases[i].output, EXITED(cases[i].status));
        if (incident.outcome != cases[i].outcome)
            fail_msg("status %d after \"%s\" is %s", cases[i].status, cases[i].output, outcome_name(incident.outcome));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_failed_check_of_googletest_is_a_finding_with_or_without_colours_and_starts),
        cmocka_unit_test(a_programs_own_words_on_a_failure_name_no_test),
        cmocka_unit_test(a_check_outside_any_test_is_a_finding_of_its_own),
        cmocka_unit_test(a_signal_a_hang_and_an_early_exit_name_the_running_test),
        cmocka_unit_test(checks_that_fail_after_a_gpu_fault_are_its_effects_and_earlier_ones_are_not),
        cmocka_unit_test(catch2_names_a_test_case_whatever_its_sections_and_its_exit_status),
        cmocka_unit_test(a_signal_that_catch2_reports_is_a_crash_and_no_failed_check),
        cmocka_unit_test(pytest_gives_the_same_findings_whether_it_is_quiet_or_verbose),
        cmocka_unit_test(each_of_ctests_tests_is_judged_by_its_own_output),
        cmocka_unit_test(a_skip_status_counts_only_with_the_words_of_its_framework),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
