#include "lib/program/mutator/seeds.h"
#include "lib/program/edit.h"
#include "lib/program/generator/generator.h"
#include "tests/test.h"

static struct program parse(const struct text *text) {
    struct program program;
    struct error error;
    if (!program_parse(&program, "", text_string(text), text->length, &error))
        fail_msg("%s in:\n%s", error.message, text_string(text));
    return program;
}

static struct seeds cut(struct text *text, unsigned threads) {
    struct program program = parse(text);
    struct seeds seeds = seeds_cut(&program, threads);
    program_free(&program);
    text_free(text);
    return seeds;
}

TEST(a_late_stretch_gets_the_makers_of_its_objects_with_smaller_sizes) {
    struct text text = {0};
    text_print(&text, "hipshake 1\ns = stream_create\nunused = malloc size=1\np = malloc_async size=1GiB stream=s\n");
    for (int i = 0; i < 29 + 320; i++)
        text_print(&text, "get_device\n");
    text_print(&text, "launch grid=4096 block=64 arg0=p+512MiB\n");
    struct seeds seeds = cut(&text, 1);
    assert_int_equal(seeds.list.count, 3);
    assert_string_equal(text_string(&seeds.list.items[2]), "hipshake 1\nprocess 0\ns00 = stream_create\n"
                                                           "p01 = malloc_async size=2MiB stream=s00\n"
                                                           "launch grid=8 block=64 arg0=p01\n");
    seeds_free(&seeds);
}

TEST(every_seed_of_a_program_with_threads_and_processes_is_a_short_program) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct pairing pairing = {0, 1, seed, "pair"};
        struct generator_request request = {.seed = seed,
                                            .profile = profile_find(seed % 2 ? "mixed" : "share"),
                                            .calls = 300,
                                            .threads = 1 + seed % 6,
                                            .devices = 1,
                                            .features = FEATURE_ALL & ~FEATURE_DEVICES,
                                            .granularity = 1 << 21,
                                            .memory_budget = 1 << 30,
                                            .pairing = &pairing};
        struct text text = {0};
        unsigned threads = seed % 3 ? 4 : 1, most_threads = 0;
        program_print_header(&text);
        for (request.process = 0; request.process < 2; request.process++)
            generator_write(&request, &text);
        struct seeds seeds = cut(&text, threads);
        assert_in_range(seeds.list.count, 2, MOST_SEEDS);
        ARRAY_EACH (each, seeds.list) {
            struct program program = parse(each);
            assert_true(seeds_is_short(&program) && !seeds_is_large(&program));
            most_threads =
                edit_measure(&program).threads > most_threads ? edit_measure(&program).threads : most_threads;
            program_free(&program);
        }
        assert_int_equal(most_threads, threads < request.threads ? threads : request.threads);
        seeds_free(&seeds);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_late_stretch_gets_the_makers_of_its_objects_with_smaller_sizes),
        cmocka_unit_test(every_seed_of_a_program_with_threads_and_processes_is_a_short_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
