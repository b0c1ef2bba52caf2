/* The minimiser on simulated trials: each bug here is a program's chance to fail. */
#include "repro/search/minimizer.h"

#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/base/units.h"
#include "lib/program/generator/generator.h"
#include "tests/test.h"

#include <math.h>

enum { SEEDS = 10, WORKERS = 8, HARDWARE_QUEUES = 4 };

static const struct target target = {VENDOR_HIP, 603, 1, FEATURE_ALL & ~FEATURE_DEVICES, 4096, 4096, 64 * GIB, 8 * GIB};

struct world {
    double (*chance)(const struct program *program);
    struct random random;
    double void_chance;
    uint64_t most_trials;
    uint64_t streak_from, streak_to; /* these trials all miss, or else all hit */
    bool streak_hits;
    bool (*is_refused)(const struct program *program);
    unsigned jobs;

    uint64_t batches, trials, starts, last_hash, kept_hash;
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
    if (world->is_refused && world->is_refused(&candidate->program))
        return TRIAL_REFUSED;
    bool in_streak = world->trials >= world->streak_from && world->trials < world->streak_to;
    return (in_streak ? world->streak_hits : random_chance(&world->random, world->last_chance)) ? TRIAL_HIT
                                                                                                : TRIAL_MISS;
}

static void run_trials(void *context, const struct candidate *const *candidates, unsigned count,
                       enum trial_outcome *outcomes) {
    ((struct world *)context)->batches++;
    for (unsigned i = 0; i < count; i++)
        outcomes[i] = run_trial(context, candidates[i]);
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
    minimizer_init(minimizer, (struct minimizer_host){world, run_trials, keep, world->jobs ?: 1}, &target, text,
                   before);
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
        text_print(text, "process %u\n%s%s", request.process,
                   profile_threads(request.profile, threads) == 1 && threads == 1 ? "barrier loaded\ndelay 20ms\n" : "",
                   body);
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
    unsigned seeds = more ? (unsigned)strtoul(more, NULL, 10) : 0;
    seeds = seeds > SEEDS ? seeds : SEEDS;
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
    if (getenv("SEARCH_SEEDS"))
        assert_in_range(count_successes("mixed", fault_beside_copy, is_stream_beside_copy), 9, SEEDS);
}

static bool frees_address(enum operation_id op) {
    return op == OP_ADDRESS_FREE;
}

/* One thread frees a range as another reserves one: the chance grows with the frees that two threads make. */
static double address_race(const struct program *program) {
    double most[2] = {0, 0};
    ARRAY_EACH (section, program->sections) {
        struct program alone = *program;
        alone.sections.items = section;
        alone.sections.count = 1;
        double frees = times_made(&alone, 0, frees_address);
        most[1] = fmax(most[1], fmin(most[0], frees));
        most[0] = fmax(most[0], frees);
    }
    return 1 - pow(0.9995, most[1]);
}

TEST(a_race_ends_as_two_short_loops_that_fail_no_less_often) {
    for (uint64_t seed = 1; seed <= 2; seed++) {
        struct world world = {address_race, {seed}};
        struct minimizer minimizer;
        struct text text = {0};
        write_soak_finding(seed, "vmm", 3, 4, &text);
        assert_true(minimize(&minimizer, &world, &text));
        const struct program *best = &minimizer_best(&minimizer)->program;
        print_message("From %.3f to %.3f\n", address_race(&minimizer.history.items[0].program), address_race(best));
        assert_int_equal(edit_measure(best).threads, 2);
        assert_in_range(edit_measure(best).most_calls, 2, 4);
        assert_true(address_race(best) >= fmin(address_race(&minimizer.history.items[0].program), 0.1));
        assert_int_equal(world.worst_run, CLASS_VALID);
        minimizer_free(&minimizer);
        text_free(&text);
    }
}

static const struct statement *find(const struct program *program, enum operation_id op) {
    ARRAY_EACH (section, program->sections)
        ARRAY_EACH (statement, section->statements)
            if (statement->op == op)
                return statement;
    return NULL;
}

static double fails_in_unmap(const struct program *program) {
    return find(program, OP_UNMAP) != NULL;
}

static double fails_in_unmap_at_times(const struct program *program) {
    return 0.2 * fails_in_unmap(program);
}

#define LIFE_OF_A_MAPPING                                                                                              \
    "s = stream_create;p7 = reserve size=8gran;d = malloc size=1MiB;h9 = create size=2gran shareable=fd;"              \
    "map addr=p7+4gran size=2gran handle=h9;set_access addr=p7+4gran size=2gran access=rw;"                            \
    "fill addr=p7+4gran size=100 stream=s;stream_sync stream=s;unmap addr=p7+4gran size=2gran;release handle=h9;"      \
    "address_free addr=p7 size=8gran;free addr=d"
#define LEAST_UNMAP                                                                                                    \
    "process 0;p1 = reserve size=1gran;h1 = create size=1gran;map addr=p1 size=1gran handle=h1;"                       \
    "unmap addr=p1 size=1gran;"

TEST(a_valid_call_keeps_the_calls_that_make_it_valid) {
    assert_string_equal(minimize_lines((struct world){fails_in_unmap}, LIFE_OF_A_MAPPING), LEAST_UNMAP);
}

TEST(several_jobs_reach_the_same_program_in_fewer_steps) {
    struct world worlds[] = {{fails_in_unmap}, {fails_in_unmap, .jobs = 4}};
    struct text text = {0};
    text_print(&text, "hipshake 1;" LIFE_OF_A_MAPPING);
    for (char *at = text.bytes; (at = strchr(at, ';'));)
        *at = '\n';
    for (struct world *world = worlds; world < worlds + COUNT_OF(worlds); world++) {
        struct minimizer minimizer;
        assert_true(minimize(&minimizer, world, &text));
        minimizer_free(&minimizer);
    }
    assert_int_equal(worlds[0].kept_hash, worlds[1].kept_hash);
    assert_true(3 * worlds[1].batches < 2 * worlds[0].batches);
    text_free(&text);
}

static double fails_in_stalled_unmap(const struct program *program) {
    const struct statement *stall = find(program, OP_STALL);
    return stall && stall + 1 == find(program, OP_UNMAP) && find(program, OP_MEM_INFO);
}

TEST(a_schedule_keeps_only_the_lines_that_matter) {
    assert_string_equal(
        minimize_lines((struct world){fails_in_stalled_unmap},
                       "turn 3;p = reserve size=1gran;h = create size=1gran;run_device;map addr=p size=1gran handle=h;"
                       "turn 8;stall until=12 hip=0x10 visit=3;unmap addr=p size=1gran;device_sync;"
                       "thread 1;turn 5;device_count;turn 10;mem_info"),
        "process 0;thread 0;turn 1;p = reserve size=1gran;h = create size=1gran;map addr=p size=1gran handle=h;"
        "stall until=3 hip=0x10;unmap addr=p size=1gran;thread 1;turn 2;mem_info;");
}

TEST(a_call_that_was_invalid_may_stay_so) {
    assert_string_equal(minimize_lines((struct world){fails_in_unmap},
                                       "p = reserve size=4gran;h = create size=1gran;map addr=p size=1gran handle=h;"
                                       "q = reserve size=2gran;unmap addr=q size=2gran"),
                        "process 0;q = reserve size=1gran;unmap addr=q size=1gran;");
}

TEST(an_unlucky_streak_does_not_decide) {
    for (uint64_t from = 1; from < 100; from += 14) {
        struct world world = {fails_in_unmap_at_times, {from}, .streak_from = from, .streak_to = from + 20};
        assert_in_range(strlen(minimize_lines(world, LIFE_OF_A_MAPPING)), strlen(LEAST_UNMAP),
                        strlen(LEAST_UNMAP) + 24);
    }
}

TEST(a_program_that_was_taken_by_luck_is_given_back) {
    struct world world = {fails_in_unmap_at_times, .streak_from = 1, .streak_to = 4, .streak_hits = true};
    assert_contains(minimize_lines(world, LIFE_OF_A_MAPPING), "unmap");
}

static bool lacks_stream(const struct program *program) {
    return !find(program, OP_STREAM_CREATE);
}

TEST(a_program_that_a_worker_refuses_is_never_taken) {
    struct world world = {fails_in_unmap, .is_refused = lacks_stream};
    assert_contains(minimize_lines(world, LIFE_OF_A_MAPPING), "stream_create");
}

static double fails_in_import(const struct program *program) {
    return find(program, OP_IMPORT) != NULL;
}

TEST(a_receiver_keeps_its_sender_under_a_new_number) {
    assert_string_equal(minimize_lines((struct world){fails_in_import},
                                       "process 2;barrier go;d = malloc size=64;"
                                       "process 5;barrier go;f = receive from=7;h = import fd=f;release handle=h;"
                                       "process 7;barrier go;kill after=1s;h = create size=2gran shareable=fd;"
                                       "f = export handle=h;send fd=f to=5"),
                        "process 0;f = receive from=1;h = import fd=f;"
                        "process 1;h = create size=1gran shareable=fd;f = export handle=h;send fd=f to=0;");
}

static double fails_in_free_after_fill(const struct program *program) {
    return find(program, OP_FILL) && find(program, OP_FREE);
}

TEST(threads_that_share_an_object_keep_their_barriers) {
    assert_string_equal(minimize_lines((struct world){fails_in_free_after_fill},
                                       "thread 1;barrier made;fill addr=d size=4;barrier used;"
                                       "thread 3;d = malloc size=4;barrier made;barrier used;free addr=d;"
                                       "thread 4;barrier made;device_sync"),
                        "process 0;thread 0;barrier made;fill addr=d size=4;barrier used;"
                        "thread 1;d = malloc size=4;barrier made;barrier used;free addr=d;");
}

static bool allocates(enum operation_id op) {
    return op == OP_MALLOC;
}

static double fails_on_many_large_allocations(const struct program *program) {
    const struct statement *allocation = find(program, OP_MALLOC);
    return allocation && edit_value(program, allocation, 0)->number >= 3 * (int64_t)MIB &&
           times_made(program, 0, allocates) >= 130;
}

TEST(sizes_and_repeats_end_at_the_least_round_number_that_fails) {
    assert_string_equal(minimize_lines((struct world){fails_on_many_large_allocations},
                                       "repeat 3;repeat 77777;d = malloc size=100000001;free addr=d;end;end"),
                        "process 0;repeat 200;  d = malloc size=4MiB;end;");
}

TEST(the_best_so_far_fails_whenever_the_host_stops) {
    struct text text = {0};
    write_soak_finding(1, "startup", WORKERS, 1, &text);
    for (uint64_t most = 1; most < 2000; most *= 3) {
        struct world world = {fault_among_three, {most}, .most_trials = most};
        struct minimizer minimizer;
        assert_false(minimize(&minimizer, &world, &text));
        assert_true(fault_among_three(&minimizer_best(&minimizer)->program) > 0);
        assert_int_equal(minimizer_measure(&minimizer, (struct tally){1, 1}).trials, 0);
        minimizer_free(&minimizer);
    }
    text_free(&text);
}

static double fails_in_any_wait(const struct program *program) {
    return find(program, OP_STREAM_SYNC) || find(program, OP_DEVICE_SYNC);
}

TEST(every_profile_stays_valid_on_its_way_down) {
    for (size_t i = 0; profile_at(i); i++) {
        struct world world = {fails_in_any_wait};
        struct minimizer minimizer;
        struct text text = {0};
        write_soak_finding(i, profile_name(profile_at(i)), 3, 1 + i % 2, &text);
        assert_true(minimize(&minimizer, &world, &text));
        assert_false(minimizer.history.items[0].grades.stuck);
        assert_int_equal(world.worst_run, CLASS_VALID);
        assert_int_equal(edit_measure(&minimizer_best(&minimizer)->program).calls, 1);
        minimizer_free(&minimizer);
        text_free(&text);
    }
}

TEST(misuses_and_undefined_calls_can_be_taken_apart) {
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct generator_request request = {seed,
                                            profile_find("mixed"),
                                            seed % 2 ? CLASS_INVALID : CLASS_UNDEFINED,
                                            .calls = 200,
                                            .threads = 1 + seed % 3,
                                            .devices = 1,
                                            .features = target.features,
                                            .granularity = target.granularity,
                                            .memory_budget = GIB};
        struct world world = {fails_in_any_wait};
        struct minimizer minimizer;
        struct text text = {0};
        program_print_header(&text);
        generator_write(&request, &text);
        assert_true(minimize(&minimizer, &world, &text));
        assert_true(world.worst_run <= request.class);
        assert_int_equal(edit_measure(&minimizer_best(&minimizer)->program).calls, 1);
        minimizer_free(&minimizer);
        text_free(&text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fault_that_needs_three_workers_ends_as_three_small_processes),
        cmocka_unit_test(a_fault_that_needs_a_neighbours_copy_keeps_it),
        cmocka_unit_test(a_race_ends_as_two_short_loops_that_fail_no_less_often),
        cmocka_unit_test(a_valid_call_keeps_the_calls_that_make_it_valid),
        cmocka_unit_test(several_jobs_reach_the_same_program_in_fewer_steps),
        cmocka_unit_test(a_schedule_keeps_only_the_lines_that_matter),
        cmocka_unit_test(a_call_that_was_invalid_may_stay_so),
        cmocka_unit_test(an_unlucky_streak_does_not_decide),
        cmocka_unit_test(a_program_that_was_taken_by_luck_is_given_back),
        cmocka_unit_test(a_program_that_a_worker_refuses_is_never_taken),
        cmocka_unit_test(a_receiver_keeps_its_sender_under_a_new_number),
        cmocka_unit_test(threads_that_share_an_object_keep_their_barriers),
        cmocka_unit_test(sizes_and_repeats_end_at_the_least_round_number_that_fails),
        cmocka_unit_test(the_best_so_far_fails_whenever_the_host_stops),
        cmocka_unit_test(every_profile_stays_valid_on_its_way_down),
        cmocka_unit_test(misuses_and_undefined_calls_can_be_taken_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
