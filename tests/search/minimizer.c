/* The minimiser on simulated trials: each bug here is a program's chance to fail. */
#include "repro/search/minimizer.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/units.h"
#include "program/generator/generator.h"
#include "tests/test.h"

#include <math.h>

enum { SEEDS = 10, WORKERS = 8, HARDWARE_QUEUES = 4 };

static const struct target target = {VENDOR_HIP, 603, 1, FEATURE_ALL & ~FEATURE_DEVICES, 4096, 4096, 64 * GIB, 8 * GIB};

struct world {
    double (*chance)(const struct program *program);
    struct random random;
    double void_chance;
    uint64_t most_trials, unlucky_from, unlucky_to; /* in that stretch of trials nothing fails */

    uint64_t trials, starts, last_hash, kept_hash;
    double last_chance;
    enum call_class worst_run;
};

static enum trial_outcome run_trial(void *context, const struct candidate *candidate) {
    struct world *world = context;
    if (world->most_trials && world->trials == world->most_trials)
        return TRIAL_STOP;
    if (world->last_hash != candidate->hash)
        world->last_chance = world->chance(&candidate->program);
    world->last_hash = candidate->hash;
    world->worst_run = candidate->grades.worst > world->worst_run ? candidate->grades.worst : world->worst_run;
    world->trials++;
    world->starts += program_process_count(&candidate->program);
    if (random_chance(&world->random, world->void_chance))
        return TRIAL_VOID;
    bool unlucky = world->trials >= world->unlucky_from && world->trials < world->unlucky_to;
    return !unlucky && random_chance(&world->random, world->last_chance) ? TRIAL_HIT : TRIAL_MISS;
}

static void keep(void *context, const struct candidate *best) {
    ((struct world *)context)->kept_hash = best->hash;
}

static bool minimize(struct minimizer *minimizer, struct world *world, const struct text *text) {
    struct program program;
    struct error error;
    struct tally before = {0};
    if (!program_parse(&program, "test", text->bytes, text->length, &error))
        fail_msg("%s", error.message);
    double chance = world->chance(&program);
    program_free(&program);
    assert_true(chance > 0);
    for (; before.hits < 10; before.trials++)
        before.hits += random_chance(&world->random, chance);
    minimizer_init(minimizer, (struct minimizer_host){world, run_trial, keep}, &target, text, before);
    world->kept_hash = minimizer_best(minimizer)->hash;
    bool finished = minimizer_run(minimizer);
    assert_int_equal(world->kept_hash, minimizer_best(minimizer)->hash);
    return finished;
}

/* `lines` has no header, and ';' for a newline. The result has that form too, and lasts until the next call. */
static const char *minimize_lines(struct world world, const char *lines) {
    static char result[2048];
    struct minimizer minimizer;
    struct text text = {0};
    text_print(&text, "hipshake 1;%s", lines);
    for (char *at = text.bytes; (at = strchr(at, ';'));)
        *at = '\n';
    assert_true(minimize(&minimizer, &world, &text));
    TEXT_SET(result, "%s", strchr(minimizer_best(&minimizer)->text.bytes, '\n') + 1);
    for (char *at = result; (at = strchr(at, '\n'));)
        *at = ';';
    minimizer_free(&minimizer);
    text_free(&text);
    return result;
}

/* As a soak leaves it: some workers began in step and some late, two share memory, and one is to be killed. */
static void write_soak_finding(uint64_t seed, const char *profile, unsigned workers, unsigned threads,
                               struct text *text) {
    struct pairing pairing = {1, 2, seed, "pair3_1"};
    struct generator_request request = {.profile = profile_find(profile),
                                        .threads = threads,
                                        .devices = 1,
                                        .features = target.features,
                                        .granularity = target.granularity,
                                        .memory_budget = GIB};
    program_print_header(text);
    for (request.process = 0; request.process < workers; request.process++) {
        struct text section = {0};
        bool pairs = workers > 2 && (request.process == 1 || request.process == 2) && generator_can_pair(&request);
        request.seed = random_derive(seed, request.process);
        request.pairing = pairs ? &pairing : NULL;
        request.start_barrier = request.process < 4 ? "start3" : NULL;
        request.kill_after = request.process == 5 ? 300 * MILLISECOND : 0;
        generator_write(&request, &section);
        const char *body = strchr(section.bytes, '\n') + 1;
        text_print(text, "process %u\n%s%s", request.process, threads == 1 ? "barrier loaded\ndelay 20ms\n" : "", body);
        text_free(&section);
    }
}

/* How often a process makes calls that `matches`, with its loops. Process MAX_PROCESSES stands for all. */
static double times_made(const struct program *program, unsigned process, bool (*matches)(enum operation_id)) {
    double count = 0;
    ARRAY_EACH (section, program->sections) {
        double rounds[MAX_LOOP_DEPTH + 1] = {1};
        size_t depth = 0;
        ARRAY_EACH (statement, section->statements) {
            if (statement->op == OP_REPEAT) {
                rounds[depth + 1] = rounds[depth] * (double)edit_value(program, statement, 0)->number;
                depth++;
            }
            depth -= statement->op == OP_END && depth;
            if ((process == MAX_PROCESSES || process == section->process) && matches(statement->op))
                count += rounds[depth];
        }
    }
    return count;
}

static bool starts_runtime(enum operation_id op) {
    return operation_get(op)->family != FAMILY_CONTROL && op != OP_PAGEABLE_ALLOC && op != OP_PAGEABLE_FREE;
}

static bool makes_stream(enum operation_id op) {
    return op == OP_STREAM_CREATE;
}

static bool copies(enum operation_id op) {
    return op == OP_COPY || op == OP_COPY_ASYNC;
}

static double queues_of(const struct program *program, unsigned process) {
    return fmin(times_made(program, process, makes_stream), HARDWARE_QUEUES);
}

/* fault,at=queue-create,rate=0.01,min-procs=3. The first two workers to come never have enough company, so the least
 * program fails in 1% of its runs. */
static double fault_among_three(const struct program *program) {
    double alive = 0;
    double queues = 0;
    for (unsigned process = 0; process < WORKERS; process++) {
        alive += times_made(program, process, starts_runtime) > 0;
        queues += queues_of(program, process);
    }
    return alive < 3 ? 0 : 1 - pow(0.99, queues * (alive - 2) / alive);
}

/* fault,at=queue-create,rate=0.01,while=copy. Each neighbour that copies has just done so half of the time. */
static double fault_beside_copy(const struct program *program) {
    double visits = 0;
    for (unsigned process = 0; process < WORKERS; process++) {
        double calm = 1;
        for (unsigned other = 0; other < WORKERS; other++)
            calm *= other != process && times_made(program, other, copies) ? 0.5 : 1;
        visits += queues_of(program, process) * (1 - calm);
    }
    return 1 - pow(0.99, visits);
}

static bool is_three_small_processes(const struct program *program) {
    struct program_size size = edit_measure(program);
    return size.processes == 3 && size.threads == 3 && size.most_calls <= 3 &&
           times_made(program, MAX_PROCESSES, starts_runtime) <= 9;
}

static bool is_stream_beside_copy(const struct program *program) {
    struct program_size size = edit_measure(program);
    return size.processes == 2 && size.most_calls <= 12 && fault_beside_copy(program) > 0;
}

static unsigned count_successes(const char *profile, double (*chance)(const struct program *),
                                bool (*is_goal)(const struct program *)) {
    const char *more = getenv("SEARCH_SEEDS");
    unsigned seeds = more ? (unsigned)strtoul(more, NULL, 10) : SEEDS;
    unsigned successes = 0;
    uint64_t trials = 0;
    uint64_t starts = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        struct world world = {chance, {seed}, .void_chance = 0.02};
        struct minimizer minimizer;
        struct text text = {0};
        write_soak_finding(seed, profile, WORKERS, 1, &text);
        assert_true(minimize(&minimizer, &world, &text));
        const struct candidate *best = minimizer_best(&minimizer);
        assert_true(chance(&best->program) > 0);
        assert_int_equal(world.worst_run, CLASS_VALID);
        successes += is_goal(&best->program);
        if (!is_goal(&best->program))
            print_message("Seed %d fell short:\n%s", (int)seed, best->text.bytes);
        trials += world.trials;
        starts += world.starts;
        minimizer_free(&minimizer);
        text_free(&text);
    }
    print_message("%s: %u of %u seeds, with a mean of %d trials and %d starts\n", profile, successes, seeds,
                  (int)(trials / seeds), (int)(starts / seeds));
    return successes * SEEDS / seeds;
}

TEST(a_fault_that_needs_three_workers_ends_as_three_small_processes) {
    assert_in_range(count_successes("startup", fault_among_three, is_three_small_processes), 9, SEEDS);
    assert_in_range(count_successes("mixed", fault_among_three, is_three_small_processes), 9, SEEDS);
}

TEST(a_fault_that_needs_a_neighbours_copy_keeps_it) {
    assert_in_range(count_successes("startup", fault_beside_copy, is_stream_beside_copy), 9, SEEDS);
    assert_in_range(count_successes("mixed", fault_beside_copy, is_stream_beside_copy), 9, SEEDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_that_needs_three_workers_ends_as_three_small_processes),
        cmocka_unit_test(a_fault_that_needs_a_neighbours_copy_keeps_it),
    };
    (void)minimize_lines;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
