#include "tests/program/simulated.h"

#include "lib/base/units.h"
#include "tests/test.h"

#include <inttypes.h>
#include <stdio.h>

struct simulated simulated_on(enum vendor vendor, int version, uint64_t granularity) {
    return (struct simulated){{vendor, version, 3, FEATURE_ALL, granularity, 4096, 64 * GIB, GIB, .peers = {2, 1}}};
}

static struct simulated *run_of(struct interpreter_thread *thread) {
    return sim_thread_of(thread)->simulation->context;
}

static void describe_expected(struct simulated *run, const struct call *call) {
    text_clear(&run->expected);
    run->bytes_asked += call_value(call, ARG_SIZE);
    ARRAY_EACH (content, call->expected) {
        run->bytes_expected += content->end - content->start;
        text_print(&run->expected, "%s%" PRIu64 "-%" PRIu64, run->expected.length ? " " : "", content->start,
                   content->end);
        if (content->tag < 256)
            text_print(&run->expected, ":byte%" PRIu64, content->tag);
        else
            text_print(&run->expected, ":seed%" PRIu64 "@%" PRIu64, content->tag - 256, content->origin);
    }
}

static void prepare(struct interpreter_thread *thread, struct call *call) {
    call->tag = 256 + call_value(call, ARG_SEED);
    run_of(thread)->is_in_statement = true;
}

static void adjust(struct sim_thread *thread, struct call *call) {
    const struct simulated *run = run_of(&thread->base);
    if (run->tamper && call->origin == ORIGIN_PROGRAM)
        run->tamper(call);
}

static void review(struct interpreter_thread *thread, struct call *call) {
    struct simulated *run = run_of(thread);
    run->added_waits += run->is_in_statement && call->origin == ORIGIN_WAIT && call->op == OP_DEVICE_SYNC;
    if (call->origin == ORIGIN_PROGRAM) {
        run->rule = call->rule;
        run->skip = call->skip;
        run->breach = call->breach;
        run->trusted = call->trusted;
        run->is_in_statement = false;
    } else if (call->origin != ORIGIN_CLEAN_UP) {
        return;
    }
    run->skips[call->skip]++;
    if ((run->is_strict && (call->skip || outcome_class(call->ruling.outcome) != CLASS_VALID)) ||
        (!call->skip && run->is_forbidden[call->rule])) {
        fputs(run->text, stderr);
        fail_msg("line %u: %s comes under %s %s", call->line, operation_get(call->op)->name, rule_get(call->rule)->id,
                 skip_name(call->skip));
    }
    if (call->skip)
        return;
    run->rules[call->rule]++;
    run->ops[call->op]++;
    run->classes[outcome_class(call->ruling.outcome)]++;
    if (call->op == OP_CHECK)
        describe_expected(run, call);
    if (!run->tamper)
        assert_int_equal(call->breach, BREACH_NONE);
    if (thread->process->model.device_bytes > run->peak_device_bytes)
        run->peak_device_bytes = thread->process->model.device_bytes;
}

static void review_clean_up(struct interpreter_thread *thread, bool is_last) {
    (void)is_last;
    run_of(thread)->left_alive += thread->process->model.device_bytes + thread->process->model.host_bytes;
}

static void enter_loop(struct interpreter_thread *thread, struct call *repeat) {
    if (run_of(thread)->most_rounds && call_value(repeat, ARG_TIMES) > run_of(thread)->most_rounds)
        repeat->arguments[ARG_TIMES].value = run_of(thread)->most_rounds;
}

void simulate(struct simulated *run, const char *lines) {
    struct text text = {0};
    struct program program;
    struct error error;
    program_print_header(&text);
    text_print(&text, "%s", lines);
    for (char *at = text.bytes; (at = strchr(at, ';'));)
        *at = '\n';
    if (!program_parse(&program, "test", text.bytes, text.length, &error))
        fail_msg("%s", error.message);
    run->text = text.bytes;
    struct simulation simulation = {
        &program,
        run->target,
        {{.prepare = prepare, .review = review, .review_clean_up = review_clean_up, .enter_loop = enter_loop}, adjust},
        run,
        UINT64_MAX};
    assert_int_equal(simulation_run(&simulation).how, SIMULATION_FINISHED);
    program_free(&program);
    text_free(&text);
}
