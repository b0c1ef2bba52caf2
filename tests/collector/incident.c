#include "collector/findings/incident.h"
#include "lib/base/clock.h"
#include "tests/test.h"

#include <signal.h>

#define FAULT(address, reason)                                                                                         \
    "Memory access fault by GPU node-4 (Agent handle: 0x2793) on address " address ". Reason: " reason "."
#define NOT_PRESENT FAULT("0x7f0000001000", "Page not present or supervisor privilege")

enum { TID = 100, PC = 0x1000 };

static struct journal *journal;
static struct log_facts facts;
static struct backtrace backtrace;
static struct evidence evidence;
static struct incident incident;

static int clear(void **state) {
    (void)state;
    log_facts_finish(&facts);
    free(journal);
    journal = NULL;
    backtrace_free(&backtrace);
    return 0;
}

/* A worker with one thread, in a call. */
static void start(enum operation_id op, enum rule_id rule) {
    clear(NULL);
    journal = memset(memory_new_aligned(_Alignof(struct journal), journal_size(1)), 0, journal_size(1));
    journal->thread_count = 1;
    journal->phase = PHASE_RUN;
    journal->threads[0].tid = TID;
    journal_begin(&journal->threads[0], (struct journal_entry){.op = op, .rule = rule});
    facts = (struct log_facts){0};
    evidence = (struct evidence){.journal = journal, .log = &facts, .backtrace = &backtrace, .time = clock_now()};
}

/* The frames of the worker's handler, of the C library, and then the one given. */
static void crash_in(int number, struct frame frame) {
    journal->report = (struct journal_report){EXIT_REASON_SIGNAL, TID, .signal = number, .pc = PC};
    struct stack *stack = ARRAY_PUSH(backtrace.stacks);
    stack->tid = TID;
    *ARRAY_PUSH(stack->frames) = (struct frame){PC, 1, "libc.so.6"};
    *ARRAY_PUSH(stack->frames) = (struct frame){2, 2, "hipshake-worker", .is_ours = true};
    *ARRAY_PUSH(stack->frames) = (struct frame){PC, 1, "libc.so.6"};
    *ARRAY_PUSH(stack->frames) = frame;
}

static const struct frame in_hip = {0x7f001234, 0x1234, "libamdhip64.so.6.3", "0a0b0c0d"};
static const struct frame in_softgpu = {0x7f005678, 0x5678, "libhsa-runtime64.so.1", .is_ours = true};

static void expect_finding(const char *fields) {
    struct text text = {0};
    incident_judge(&evidence, &incident);
    assert_int_equal(incident.outcome, OUTCOME_FINDING);
    signature_print_fields(&incident.signature, &text);
    assert_string_equal(text_string(&text), fields);
    text_free(&text);
}

static void expect_outcome(enum worker_outcome outcome) {
    incident_judge(&evidence, &incident);
    assert_int_equal(incident.outcome, outcome);
}

TEST(a_runtime_that_recurses_until_our_code_has_no_stack_is_the_culprit) {
    start(OP_GRAPH_INSTANTIATE, RULE_GRAPH_HUGE);
    crash_in(SIGSEGV, in_softgpu);
    *ARRAY_PUSH(backtrace.stacks.items->frames) = in_hip;
    expect_outcome(OUTCOME_HARNESS_ERROR);
    for (int i = 0; i < 20; i++)
        *ARRAY_PUSH(backtrace.stacks.items->frames) = in_hip;
    expect_finding("kind=crash reason=SIGSEGV rule=graph.huge op=graph_instantiate site=libamdhip64@0a0b0c0d+0x1234");
}

TEST(a_fault_is_one_finding_whatever_follows_and_whatever_was_in_flight) {
    const char *fields = "kind=gpu-fault reason=page-not-present phase=run";
    start(OP_FILL, RULE_DATA);
    log_read_line(&facts, "50% done" NOT_PRESENT);
    crash_in(SIGABRT, in_softgpu);
    expect_finding(fields);
    assert_int_equal(incident.op, OP_FILL);

    start(OP_STREAM_SYNC, RULE_OK);
    log_read_line(&facts,
                  FAULT("0x7e0000002000(may not be exact address)", "Page not present or supervisor privilege"));
    journal->report = (struct journal_report){EXIT_REASON_FINDING, TID, "gpu-fault", "illegal-address"};
    expect_finding(fields);

    start(OP_FREE, RULE_OK);
    log_read_line(&facts, NOT_PRESENT);
    evidence.kill_reason = KILL_REASON_HANG;
    expect_finding(fields);
}

TEST(each_gpu_message_gives_its_own_reason) {
    static const char *const cases[][2] = {
        {FAULT("0x7f0000001000", "Write access to a read-only page"), "kind=gpu-fault reason=read-only-page phase=run"},
        {FAULT("(nil)", "Unknown"), "kind=gpu-fault reason=unknown-near-null phase=run"},
        {"HW Exception by GPU node-1 (Agent handle: 0x1) reason :GPU Hang",
         "kind=gpu-hang reason=hw-exception phase=run"},
        {":0:rocdevice.cpp :1: 2 us: Callback: Queue 0x1 aborting with error : X: y code: 0x29",
         "kind=gpu-fault reason=aperture-violation phase=run"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start(OP_FILL, RULE_DATA);
        log_read_line(&facts, cases[i][0]);
        expect_finding(cases[i][1]);
    }
}

TEST(a_crash_is_named_by_its_top_frame_in_the_runtime) {
    start(OP_UNMAP, RULE_UNMAP_TWICE);
    crash_in(SIGABRT, in_hip);
    expect_finding("kind=crash reason=SIGABRT rule=unmap.twice op=unmap site=libamdhip64@0a0b0c0d+0x1234");
    start(OP_UNMAP, RULE_UNMAP_DRAINS);
    crash_in(SIGSEGV, in_hip);
    expect_finding("kind=crash reason=SIGSEGV op=unmap site=libamdhip64@0a0b0c0d+0x1234");
}

/* Ends the call in flight with `outcome`, and begins another. */
static void go_on(uint64_t outcome, struct journal_entry next) {
    struct journal_thread *thread = &journal->threads[0];
    journal_end(&thread->entries[thread->count - 1], 0, outcome);
    journal_begin(thread, next);
}

TEST(a_valid_call_that_crashes_on_a_misused_object_takes_the_rule_of_that_misuse) {
    enum { RANGE = 0x10000, INSIDE = RANGE + 0x1000 };
    static const struct {
        struct journal_entry between;
        uint64_t made;
        const char *rule;
    } cases[] = {
        {{.op = OP_FREE, .rule = RULE_MFREE_FOREIGN, .arguments = {INSIDE}}, 0, "mfree.foreign"},
        {{.op = OP_FREE, .rule = RULE_MFREE_FOREIGN, .arguments = {INSIDE}}, RANGE, ""},
        {{.op = OP_FREE, .rule = RULE_MFREE_FOREIGN, .arguments = {INSIDE}, .skip = 1}, 0, ""},
        {{.op = OP_FREE, .rule = RULE_MFREE_FOREIGN, .arguments = {0x90000}}, 0, ""},
        {{.op = OP_UNMAP, .rule = RULE_UNMAP_ZERO_SIZE, .arguments = {INSIDE}}, 0, ""},
        {{.op = OP_MEMSET, .rule = RULE_ZERO_SIZE, .arguments = {INSIDE}}, 0, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        start(OP_DEVICE_COUNT, RULE_OK);
        go_on(1, cases[i].between);
        go_on(0, (struct journal_entry){.op = OP_RESERVE, .rule = RULE_RESERVE_OK, .arguments = {0x4000}});
        go_on(cases[i].made, (struct journal_entry){.op = OP_UNMAP, .rule = RULE_UNMAP_OK, .arguments = {INSIDE}});
        crash_in(SIGSEGV, in_hip);
        expect_outcome(OUTCOME_FINDING);
        assert_string_equal(incident.signature.fields[FIELD_RULE], cases[i].rule);
        assert_string_equal(incident.signature.fields[FIELD_OP], "unmap");
    }
}

TEST(our_own_failures_are_never_findings) {
    start(OP_MAP, RULE_MAP_OK);
    crash_in(SIGSEGV, in_softgpu);
    expect_outcome(OUTCOME_HARNESS_ERROR);
    start(OP_MAP, RULE_MAP_OK);
    log_read_line(&facts, "softgpu: unsupported: the kernel x with 3 arguments");
    evidence.wait_status = 3 << 8;
    expect_outcome(OUTCOME_HARNESS_ERROR);
}

#define ASSERTION(function, expression)                                                                                \
    "hipshake-worker: ./runtime/a.cpp:19: " function ": Assertion `" expression "' failed."
#define FAULT_ASSERTION                                                                                                \
    ASSERTION("static bool rocr::core::Runtime::VMFaultHandler(hsa_signal_value_t, void*)",                            \
              "false && \"GPU memory access fault.\"")
#define SCRATCH_ASSERTION ASSERTION("void rocr::AMD::GpuAgent::Release(rocr::AMD::ScratchInfo&)", "scratch.base")

static const struct frame in_rocr = {0x7f009abc, 0x9abc, "libhsa-runtime64.so.1.18.0", "01020304"};

static void print_lines(const char *const *lines) {
    for (; *lines; lines++)
        log_read_line(&facts, *lines);
    log_facts_finish(&facts);
}
#define PRINT(...) print_lines((const char *const[]){__VA_ARGS__, NULL})

TEST(a_fault_and_the_assertion_after_it_are_one_finding_in_the_call_of_that_moment) {
    start(OP_STREAM_CREATE, RULE_OK);
    journal->phase = PHASE_STARTUP;
    evidence.moment = journal->threads[0].entries[0].began;
    clock_sleep(MICROSECOND);
    go_on(1, (struct journal_entry){.op = OP_MALLOC});
    PRINT(NOT_PRESENT, "Nearby memory map:", "0x7f0000000000, 0x1000, VRAM", "GPU core dump failed", FAULT_ASSERTION);
    crash_in(SIGABRT, in_rocr);
    journal->threads[0].tid = TID + 1;
    expect_finding("kind=gpu-fault reason=page-not-present phase=startup");
    assert_int_equal(facts.failure.address, 0x7f0000001000);
    assert_contains(incident.detail, "The call in flight was hipStreamCreateWithFlags.");
    assert_null(incident_reason_to_stop(&incident));
}

TEST(an_assertion_in_the_runtime_is_named_by_its_site_whichever_valid_call_or_thread_met_it) {
    const char *fields = "kind=crash reason=assertion site=GpuAgent::Release:scratch.base";
    for (int other_thread = 0; other_thread <= 1; other_thread++) {
        start(OP_STREAM_CREATE, RULE_OK);
        PRINT(SCRATCH_ASSERTION);
        crash_in(SIGABRT, in_rocr);
        journal->threads[0].tid += other_thread;
        expect_finding(fields);
        assert_int_equal(incident.op, other_thread ? OP_NONE : OP_STREAM_CREATE);
    }
    start(OP_MALLOC, RULE_OK);
    PRINT(SCRATCH_ASSERTION);
    evidence.wait_status = SIGABRT;
    expect_finding(fields);

    start(OP_UNMAP, RULE_UNMAP_TWICE);
    PRINT(SCRATCH_ASSERTION);
    crash_in(SIGABRT, in_rocr);
    expect_finding("kind=crash reason=assertion rule=unmap.twice op=unmap site=GpuAgent::Release:scratch.base");

    start(OP_MALLOC, RULE_OK);
    PRINT(SCRATCH_ASSERTION);
    crash_in(SIGABRT, in_softgpu);
    expect_outcome(OUTCOME_HARNESS_ERROR);
}

static const char *reason_to_stop(void) {
    incident_judge(&evidence, &incident);
    return incident_reason_to_stop(&incident);
}

TEST(each_sign_of_a_reset_is_a_reason_to_stop) {
    start(OP_FILL, RULE_DATA);
    PRINT("HW Exception by GPU node-1 (Agent handle: 0x1) reason :GPU Hang");
    assert_contains(reason_to_stop(), "a hang");
    start(OP_FILL, RULE_DATA);
    PRINT("HW Exception by GPU node-1 (Agent handle: 0x1) reason :ECC");
    assert_contains(reason_to_stop(), "a reset");
    start(OP_FILL, RULE_DATA);
    PRINT(NOT_PRESENT, "HW Exception by GPU node-1 (Agent handle: 0x1) reason :GPU Hang");
    assert_contains(reason_to_stop(), "a reset");

    start(OP_FILL, RULE_DATA);
    journal->report = (struct journal_report){EXIT_REASON_FINDING, TID, "gpu-exception", "launch-failure"};
    assert_contains(reason_to_stop(), "a reset");
    evidence.vendor = VENDOR_CUDA;
    assert_null(reason_to_stop());
}

TEST(deaths_that_the_runtime_did_not_cause_are_not_findings) {
    start(OP_MAP, RULE_MAP_OK);
    evidence.wait_status = SIGKILL;
    expect_outcome(OUTCOME_INTERRUPTED);
    journal->kill_is_planned = true;
    expect_outcome(OUTCOME_KILLED);
    crash_in(SIGSEGV, in_hip);
    journal->report.sent_from_outside = true;
    expect_outcome(OUTCOME_INTERRUPTED);
}

TEST(an_exit_from_inside_a_call_is_a_crash) {
    start(OP_STREAM_CREATE, RULE_OK);
    expect_finding("kind=crash reason=exit op=stream_create");
}

TEST(a_failure_after_an_injection_is_marked_as_injected) {
    start(OP_STREAM_SYNC, RULE_OK);
    log_read_line(&facts, "softgpu: injected hang at copy");
    evidence.kill_reason = KILL_REASON_HANG;
    expect_finding("kind=hang reason=no-return injected=true site=softgpu:copy");
    start(OP_MAP, RULE_MAP_OK);
    log_read_line(&facts, "softgpu: injected fail at queue-create");
    crash_in(SIGSEGV, in_hip);
    expect_finding("kind=crash reason=SIGSEGV op=map injected=true site=libamdhip64@0a0b0c0d+0x1234");
}

TEST(a_crash_in_a_free_that_our_code_called_blames_nobody) {
    start(OP_ADDRESS_FREE, RULE_FREE_OK);
    crash_in(SIGABRT, (struct frame){3, 3, "libc.so.6", .function = "cfree"});
    *ARRAY_PUSH(backtrace.stacks.items->frames) = (struct frame){4, 4, "libc.so.6", .function = "fclose"};
    *ARRAY_PUSH(backtrace.stacks.items->frames) = in_softgpu;
    expect_finding("kind=crash reason=heap-damage");
    assert_true(incident.crashed_in_ours);
    assert_contains(incident.detail, "doesn't show whether the runtime or hipshake");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_runtime_that_recurses_until_our_code_has_no_stack_is_the_culprit),
        cmocka_unit_test(a_fault_is_one_finding_whatever_follows_and_whatever_was_in_flight),
        cmocka_unit_test(each_gpu_message_gives_its_own_reason),
        cmocka_unit_test(a_crash_is_named_by_its_top_frame_in_the_runtime),
        cmocka_unit_test(a_valid_call_that_crashes_on_a_misused_object_takes_the_rule_of_that_misuse),
        cmocka_unit_test(our_own_failures_are_never_findings),
        cmocka_unit_test(a_fault_and_the_assertion_after_it_are_one_finding_in_the_call_of_that_moment),
        cmocka_unit_test(an_assertion_in_the_runtime_is_named_by_its_site_whichever_valid_call_or_thread_met_it),
        cmocka_unit_test(each_sign_of_a_reset_is_a_reason_to_stop),
        cmocka_unit_test(deaths_that_the_runtime_did_not_cause_are_not_findings),
        cmocka_unit_test(an_exit_from_inside_a_call_is_a_crash),
        cmocka_unit_test(a_failure_after_an_injection_is_marked_as_injected),
        cmocka_unit_test(a_crash_in_a_free_that_our_code_called_blames_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, clear);
}
