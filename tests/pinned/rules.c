/* The rule that each call of corpus/ comes under, in a real worker on HIP 6.3.3. Users' known lists name these rules.
 * `test_pinned_rules --print` prints rules.txt anew. */
#include "lib/base/file.h"
#include "lib/program/simulation.h"
#include "softgpu/settings.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"
#include "tests/runtime/tested_runtime.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_CALLS = 1000, MOST_SECONDS = 20 };

/* The program's own calls, in order. */
struct ruled_calls {
    size_t count;
    struct ruled_call {
        unsigned line;
        enum rule_id rule;
        uint64_t address; /* that it made, or 0 */
        int status;
    } calls[MOST_CALLS];
};

static struct shared {
    struct worker_config config;
    struct ruled_calls by_worker;
    bool ran_out; /* of memory, at which a worker leaves its program */
} * shared;
static struct worker worker;

static void note(struct ruled_calls *calls, unsigned line, enum rule_id rule) {
    if (calls->count < MOST_CALLS)
        calls->calls[calls->count++] = (struct ruled_call){line, rule};
}

static bool note_call(const struct call *call) {
    note(&shared->by_worker, call->line, call->rule);
    worker.journal->stop |= shared->by_worker.count == MOST_CALLS;
    return call->op == OP_KILL;
}

static void ignore_call(const struct call *call) {
    (void)call;
}

static void note_answer(const struct call *call) {
    if (call->origin == ORIGIN_PROGRAM && call->made && object_has_address(call->made))
        shared->by_worker.calls[shared->by_worker.count - 1].address = call->result;
    if (call->origin == ORIGIN_PROGRAM)
        shared->by_worker.calls[shared->by_worker.count - 1].status = call->status;
    shared->ran_out = *worker.shortage;
}

static void leave(const struct journal_report *report) {
    (void)report;
    _exit(1);
}

static void run_worker(const struct program *program) {
    static const _Atomic bool none[RULE_COUNT];
    static const struct worker_host host = {note_call, ignore_call, note_answer, none};
    struct error error;
    int descriptor;
    worker.program = program;
    worker.process = program->sections.items[0].process;
    worker.host = &host;
    worker.shm = trial_shm_create(&shared->config, program, &(struct text){0}, &descriptor, &error);
    worker.journal = journal_create(1, &descriptor, &error);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    alarm(MOST_SECONDS);
    worker_exit_install(worker.journal);
    worker_exit_redirect(leave);
    worker.runtime = worker_open_runtime(&shared->config, &error);
    worker_run(&worker);
}

static void capabilities(const struct program *program) {
    (void)program;
    capabilities_probe(tested_runtime_open(), &shared->config.capabilities);
}

static bool passes_in_child(void (*work)(const struct program *), const struct program *program) {
    int status = -1;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        work(program);
        _exit(0);
    }
    waitpid(child, &status, 0);
    return status == 0;
}

/* Each pair of a line and a rule once, but for the plainest rule. */
static void describe(const struct ruled_calls *calls, struct text *text) {
    for (const struct ruled_call *call = calls->calls; call < calls->calls + calls->count; call++) {
        const struct ruled_call *earlier = calls->calls;
        while (earlier->line != call->line || earlier->rule != call->rule)
            earlier++;
        if (earlier == call && call->rule != RULE_OK)
            text_print(text, " %u:%s", call->line, rule_get(call->rule)->id);
    }
}

/* `name` is the path below corpus/. A worker that had a finding may have stopped at any call. */
typedef void visitor(const char *name, const struct program *program, bool had_finding);

static void run_corpus(visitor *visit) {
    static const char corpus[] = TEST_SOURCE_DIR "/corpus/";
    glob_t found;
    assert_int_equal(glob(TEST_SOURCE_DIR "/corpus/{*,*/*,*/*/*}/*.prog", GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct text text = {0};
        struct program program;
        struct error error;
        assert_true(file_read(found.gl_pathv[i], PROGRAM_MAX_BYTES, &text, &error));
        assert_true(program_parse(&program, found.gl_pathv[i], text.bytes, text.length, &error));
        shared->by_worker.count = 0;
        if (program.sections.count == 1)
            visit(found.gl_pathv[i] + strlen(corpus), &program, !passes_in_child(run_worker, &program));
        program_free(&program);
        text_free(&text);
    }
    globfree(&found);
}

static void print_rules(const char *name, const struct program *program, bool had_finding) {
    (void)program, (void)had_finding;
    struct text text = {0};
    describe(&shared->by_worker, &text);
    printf("%s%s\n", name, text_string(&text));
    text_free(&text);
}

static struct text pinned;
static unsigned compared, differing;

/* Whether each LINE:RULE of `some` is in `all`. A fuzzer's call with a stray address is made only where the runtime
 * happens to have put nothing there, so its line may be missing as a whole. */
static bool is_within(const char *some, const char *all, bool may_stray) {
    for (size_t length; *some == ' '; some += length) {
        char call[80], line[16];
        length = 1 + strcspn(some + 1, " ");
        TEXT_SET(call, "%.*s", (int)length, some);
        TEXT_SET(line, "%.*s", (int)strcspn(some, ":") + 1, some);
        const char *found = strstr(all, call);
        while (found && found[length] && found[length] != ' ')
            found = strstr(found + 1, call);
        bool is_valid = rule_get(rule_find(call + strlen(line)))->hip.outcome == MUST_SUCCEED;
        if (!found && (!may_stray || is_valid || strstr(all, line)))
            return false;
    }
    return true;
}

static void hold_against_pinned(const char *name, bool had_finding) {
    struct text before = {0}, now = {0};
    char start[PATH_MAX];
    TEXT_SET(start, "\n%s", name);
    const char *row = strstr(pinned.bytes, start);
    if (!row)
        return;
    compared++;
    text_add(&before, row + strlen(start), strcspn(row + strlen(start), "\n"));
    describe(&shared->by_worker, &now);
    bool may_stray = text_starts_with(name, "fuzz/");
    bool lost_none = is_within(text_string(&before), text_string(&now), may_stray);
    bool gained_none = is_within(text_string(&now), text_string(&before), may_stray);
    if (had_finding ? !lost_none && !gained_none : !lost_none || !gained_none) {
        print_error("%s\npinned:%s\nnow:%s\n", name, text_string(&before), text_string(&now));
        differing++;
    }
    text_free(&before);
    text_free(&now);
}

static struct ruled_calls by_simulation;
static unsigned simulated, disagreeing;

static void note_simulated_call(struct interpreter_thread *thread, struct call *call) {
    if (call->origin == ORIGIN_PROGRAM)
        note(&by_simulation, call->line, call->rule);
    if (call->op == OP_KILL)
        call->skip = SKIP_CLASS; /* as in note_call */
    sim_thread_of(thread)->simulation->is_stopped |= by_simulation.count == MOST_CALLS;
}

/* Later rules depend on two things that a runtime is free to choose: where it puts memory, and whether an unspecified
 * call succeeds. So the simulation is told those. */
static void take_runtimes_choices(struct sim_thread *thread, struct call *call) {
    if (call->origin != ORIGIN_PROGRAM)
        return;
    const struct ruled_call *real = &shared->by_worker.calls[by_simulation.count - 1];
    call->result = real->address ?: call->result;
    if (call->ruling.outcome == UNSPECIFIED)
        call->status = real->status;
    thread->simulation->is_stopped |= shared->ran_out && by_simulation.count == shared->by_worker.count;
}

static void hold_against_simulation(const char *name, const struct program *program) {
    struct simulation simulation = {
        program, shared->config.target, {{.admit = note_simulated_call}, take_runtimes_choices}, .budget = UINT64_MAX};
    const struct ruled_calls *by_worker = &shared->by_worker;
    by_simulation.count = 0;
    simulation_run(&simulation);
    simulated++;
    size_t same = 0;
    while (same < by_worker->count && same < by_simulation.count &&
           by_worker->calls[same].line == by_simulation.calls[same].line &&
           by_worker->calls[same].rule == by_simulation.calls[same].rule)
        same++;
    if (same == by_worker->count && same == by_simulation.count)
        return;
    print_error("%s: call %zu of %zu is %u:%s in the worker, and %u:%s in the simulation\n", name, same + 1,
                by_worker->count, by_worker->calls[same].line, rule_get(by_worker->calls[same].rule)->id,
                by_simulation.calls[same].line, rule_get(by_simulation.calls[same].rule)->id);
    disagreeing++;
}

static void hold_against_both(const char *name, const struct program *program, bool had_finding) {
    hold_against_pinned(name, had_finding);
    if (!had_finding)
        hold_against_simulation(name, program);
}

TEST(each_call_of_the_corpus_keeps_its_rule_and_a_simulation_agrees) {
    struct error error;
    assert_true(file_read(TEST_SOURCE_DIR "/tests/pinned/rules.txt", PROGRAM_MAX_BYTES, &pinned, &error));
    run_corpus(hold_against_both);
    print_message("%u programs were pinned, and %u were simulated\n", compared, simulated);
    unsigned lines = 0;
    for (const char *at = pinned.bytes; (at = strchr(at, '\n')); at++)
        lines++;
    assert_int_equal(compared, lines - 1);
    assert_int_equal(differing, 0);
    assert_true(simulated > compared / 2);
    assert_int_equal(disagreeing, 0);
}

int main(int count, char **arguments) {
    setenv(SOFTGPU_SHAPE_VARIABLE, "gpus=2", 1);
    tested_runtime = tested_runtime_on_softgpu("6.3.3");
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct worker_config *config = &shared->config;
    *config =
        (struct worker_config){.backend = BACKEND_SOFT, .helpers = TEST_HELPERS_DIR, .worst_class = CLASS_UNDEFINED};
    TEXT_SET(config->library, "%s", tested_runtime.options.library);
    if (!passes_in_child(capabilities, NULL))
        return EXIT_FAILURE;
    worker_config_derive_target(config);
    config->target.memory_budget = config->target.device_memory / 4;
    if (count > 1 && strcmp(arguments[1], "--print") == 0) {
        puts("# A program, and then LINE:RULE for its calls.");
        run_corpus(print_rules);
        return EXIT_SUCCESS;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_call_of_the_corpus_keeps_its_rule_and_a_simulation_agrees)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
