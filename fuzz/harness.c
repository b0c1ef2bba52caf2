#include "fuzz/harness.h"

#include "fuzz/breakpoints.h"
#include "fuzz/hits.h"
#include "fuzz/setting.h"
#include "lib/base/random.h"
#include "stress/chaos/chaos.h"
#include "stress/oracles/imports.h"
#include "stress/preload/refusals.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

static struct fuzz_state *state;
static struct worker worker;
static struct mutator mutator;
static struct fuzz_input *input;
static unsigned char *map;

static _Noreturn void give_up(const struct error *error) {
    fprintf(stderr, "hipshake: %s\n", error->message);
    if (state)
        TEXT_SET(state->failure, "%s", error->message);
    _Exit(3);
}

static void count_feature(uint64_t kind, uint64_t first, uint64_t second) {
    map[random_derive(kind << 32 | first, second) % HARNESS_MODEL_COUNTERS] = 1;
}

/* On hardware it keeps to the first GPU, since the others may be somebody else's. */
static bool names_other_gpu(const struct call *call) {
    for (const enum parameter_id *id = operation_get(call->op)->parameters; *id; id++) {
        for (unsigned i = 0; parameter_get(*id)->is_device && (!i || i < call->arguments[*id].count); i++)
            if (call_item(call, *id, i) > 0 && call_item(call, *id, i) < state->config.target.devices)
                return true;
    }
    return false;
}

static bool leaves_out(const struct call *call) {
    return (input && state->config.operations.is_left_out[call->op]) || state->avoided[call->rule] ||
           state->avoided_calls[call->rule][call->op] ||
           (backend_get(state->config.backend)->is_hardware && names_other_gpu(call));
}

static void before_call(const struct call *call) {
    breakpoints_note_call(call->op);
    if (input && call->line < FUZZ_MAX_LINES)
        input->was_called[call->line] = true;
    if (input)
        __atomic_store_n(&input->rules[call->rule], true, __ATOMIC_RELAXED);
}

/* The features are each rule with its outcome, and each step from one rule to the next in an object's life. */
static void after_call(const struct call *call) {
    state->calls_by_op[call->op]++;
    atomic_store_explicit(&state->rules_reached[call->rule], true, memory_order_relaxed);
    /* A shortage ends its program, and would end a replay before the inputs that came after. */
    if (input && call->status && worker.journal->stop && call->line < FUZZ_MAX_LINES)
        input->was_called[call->line] = false;
    if (!map)
        return;
    struct object *subject = call->made ? call->made : call_object(call, operation_get(call->op)->parameters[0]);
    count_feature(0, (uint64_t)call->op << 16 | call->rule, (uint64_t)call->status);
    if (!subject || call->status)
        return;
    count_feature(1, subject->last_step, (uint64_t)call->op << 16 | call->rule);
    subject->last_step = (uint32_t)call->op << 16 | call->rule;
}

static const char *name_of(enum fuzz_library library) {
    return library == FUZZ_ROCR ? IMPORTS_ROCR : state->config.library;
}

static bool is_instrumented(enum fuzz_library library) {
    return imports_has(name_of(library), "__sanitizer_cov_8bit_counters_init") ||
           imports_has(name_of(library), "__sanitizer_cov_trace_pc_guard_init");
}

static void prepare_breakpoints(void) {
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++) {
        imports_keep_traps_unblocked(name_of(library));
        if (!is_instrumented(library))
            breakpoints_prepare(library, name_of(library), state);
    }
}

struct fuzz_state *harness_load(void) {
    static struct worker_host host = {.leaves_out = leaves_out, .before_call = before_call, .after_call = after_call};
    struct error error;
    state = setting_find(&error);
    if (!state)
        give_up(&error);
    const struct worker_config *config = &state->config;
    const struct fuzz_target *target = fuzz_target_find(state->target);
    if (!target)
        error_format(&error, "'%s' is not one of the targets " FUZZ_TARGET_NAMES, state->target);
    else if (target->needs & ~config->target.features)
        error_format(&error, "this runtime doesn't support %s, which the target '%s' needs",
                     feature_name(target->needs), target->name);
    else
        worker.runtime = worker_open_runtime(config, &error);
    if (!target || !worker.runtime)
        give_up(&error);
    called_begin(worker.runtime, &state->functions);
    mutator_init(&mutator, target, config->target.features,
                 backend_get(config->backend)->is_hardware ? 1 : config->target.devices);
    struct operation_set operations = config->operations;
    operation_set_fit(&operations, config->target.vendor, config->target.version);
    mutator_fit(&mutator, &operations, config->target.vendor == VENDOR_HIP ? config->target.version : 0);
    mutator.guide = &state->guide;
    if (!mutator.operation_count) {
        error_format(&error, "--ops leaves none of the operations of the target '%s'", target->name);
        give_up(&error);
    }
    /* As in a soak. */
    if (backend_get(config->backend)->is_cuda && target->threads > 1)
        state->avoided[RULE_STREAM_PER_THREAD] = true;
    host.avoided = state->avoided;
    worker.host = &host;
    worker.shm = memory_new(1, sizeof *worker.shm + sizeof(uint32_t) * FUZZ_MAX_SECTIONS * (1 + FUZZ_MAX_MEETINGS));
    worker.shm->config = *config;
    worker.journal = memset(memory_new_aligned(_Alignof(struct journal), journal_size(FUZZ_MAX_SECTIONS)), 0,
                            journal_size(FUZZ_MAX_SECTIONS));
    worker.journal->shortage.device_memory = config->target.device_memory;
    refusals_watch(worker.journal, false);
    if (state->has_chaos)
        chaos_install(&worker, &state->chaos, false);
    /* NVIDIA's driver is nobody's to change, and isn't what is under test. */
    if (state->wants_breakpoints && !backend_get(config->backend)->is_cuda)
        prepare_breakpoints();
    return state;
}

static void run_program(const struct program *program) {
    struct trial_shm *shm = worker.shm;
    struct journal *journal = worker.journal;
    shm->sections = program->sections.count;
    shm->barriers = program->barriers.count;
    memset(shm->counters, 0, sizeof(uint32_t) * shm->sections * (1 + shm->barriers));
    journal->thread_count = (uint32_t)program->sections.count;
    journal->stop = false;
    journal->launch.chaos_seed = random_derive(input->hash, state->programs);
    worker.program = program;
    worker.process = program->sections.items[0].process;
    worker_run(&worker);
    worker.program = NULL;
    for (unsigned i = 0; i < journal->thread_count; i++) {
        state->bytes_checked += journal->threads[i].bytes_checked;
        journal->threads[i].bytes_checked = 0;
    }
}

static bool run_text(const void *bytes, size_t length) {
    struct program program;
    struct error error;
    if (!program_parse(&program, "the input", bytes, length, &error))
        return false;
    bool runs = fuzz_can_run(&program);
    if (runs)
        run_program(&program);
    program_free(&program);
    return runs;
}

/* The first stream of each device compiles kernels, which no input should be timed for or credited with. */
static void warm_up(void) {
    struct text text = {0};
    program_print_header(&text);
    for (int device = 0; device < mutator.devices; device++)
        text_print(&text, "set_device device=%d\nd%d = malloc size=8\nfill addr=d%d size=8\ncheck addr=d%d size=8\n",
                   device, device, device, device);
    input = hits_begin_warm_up(text.bytes, text.length);
    run_text(text.bytes, text.length);
    hits_end_warm_up();
    text_free(&text);
}

static void describe_feedback(const bool armed[FUZZ_LIBRARIES]) {
    static const char *const names[FUZZ_LIBRARIES] = {"HIP", "ROCr"};
    struct text text = {0};
    text_print(&text, "the model's rules and transitions");
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        if (armed[library] || is_instrumented(library))
            text_print(&text, armed[library] ? ", and breakpoints in %s's blocks" : ", and %s's own instrumentation",
                       names[library]);
    TEXT_SET(state->feedback, "%s", text.bytes);
    fprintf(stderr, "hipshake: target %s on %s, with feedback from %s\n", state->target, state->config.library,
            text.bytes);
    text_free(&text);
}

void harness_start(void) {
    bool armed[FUZZ_LIBRARIES];
    hits_install(state, worker.journal);
    hits_watch_for_hangs();
    warm_up();
    hits_install(state, worker.journal);
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        armed[library] = breakpoints_arm(library);
    if (armed[FUZZ_HIP] || armed[FUZZ_ROCR])
        warm_up();
    breakpoints_start_counting();
    describe_feedback(armed);
}

void harness_take_over(void) {
    static void *volatile guard; /* it lasts as long as the process, and LeakSanitizer has to see that */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (!guard)
        guard = worker_exit_guard_thread();
}

/* A block adds one input to the corpus at most, however often processes start again, and whatever its timing. */
static void count_blocks(void) {
    struct fuzz_finder *finder = &state->finders[input->hash % FUZZ_FINDERS];
    if (breakpoints_credit(&state->guide) && finder->hash != input->hash) {
        finder->number = state->finder_count++;
        finder->hash = input->hash;
    }
    if (finder->hash == input->hash)
        map[HARNESS_MODEL_COUNTERS + finder->number % (HARNESS_COUNTERS - HARNESS_MODEL_COUNTERS)] = 1;
}

bool harness_run(const void *bytes, size_t length, unsigned char *counters) {
    input = length && length <= FUZZ_MAX_INPUT ? hits_begin_input(bytes, length) : NULL;
    map = counters;
    bool ran = input && run_text(bytes, length);
    hits_end_input();
    if (!ran && length && !*state->hits)
        fputs("hipshake: not run: an input is a program of one process, with no `kill`, of up to 16 KiB\n", stderr);
    if (!ran)
        return false;
    state->programs++;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (input->rules[rule])
            state->passes[rule]++;
    count_blocks();
    return true;
}

bool harness_is_cluttered(void) {
    enum { INPUTS_PER_LOOK = 16, MOST_DESCRIPTORS = 700 };
    static unsigned inputs;
    /* A new descriptor gets the lowest free number. */
    return ++inputs % INPUTS_PER_LOOK == 0 && fcntl(MOST_DESCRIPTORS, F_GETFD) != -1;
}

struct mutator *harness_mutator(void) {
    return &mutator;
}
