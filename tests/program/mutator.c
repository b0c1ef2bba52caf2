#include "lib/program/mutator/mutator.h"
#include "lib/program/program.h"
#include "tests/test.h"

enum { LIMIT = 4096 };

static void take(struct text *text, const struct text *output) {
    text_clear(text);
    text_add(text, output->bytes, output->length);
}

/* Chains of mutations and splices. Counts the operations that they make, and returns the most sections of any. */
static size_t mutate_long(const char *target, unsigned features, uint64_t counts[OP_COUNT]) {
    struct mutator mutator;
    struct text texts[2] = {{0}};
    size_t sections = 0;
    mutator_init(&mutator, fuzz_target_find(target), features, 2);
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct text *text = &texts[seed / 7 % 2];
        struct mutator_input partner = {texts[seed % 2].bytes, texts[seed % 2].length};
        take(text, mutator_mutate(&mutator, (struct mutator_input){text->bytes, text->length},
                                  seed % 5 ? NULL : &partner, seed, LIMIT));
        struct program program;
        struct error error;
        assert_true(text->length <= LIMIT);
        if (!program_parse(&program, "mutant", text->bytes, text->length, &error))
            fail_msg("%s\n%s", error.message, text_string(text));
        sections = program.sections.count > sections ? program.sections.count : sections;
        ARRAY_EACH (section, program.sections)
            ARRAY_EACH (statement, section->statements)
                counts[statement->op]++;
        program_free(&program);
    }
    text_free(&texts[0]);
    text_free(&texts[1]);
    mutator_free(&mutator);
    return sections;
}

TEST(every_mutant_is_a_program_and_every_call_of_the_target_comes_up) {
    uint64_t vmm[OP_COUNT] = {0};
    uint64_t mixed[OP_COUNT] = {0};
    assert_int_equal(mutate_long("vmm", FEATURE_ALL, vmm), 1);
    assert_int_equal(mutate_long("mixed", FEATURE_ALL, mixed), 1);
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        enum family family = operation_get(op)->family;
        assert_int_equal(vmm[op] > 0, family == FAMILY_VMM || operation_get(op)->in_vmm_target);
        assert_true(mixed[op] || family == FAMILY_CONTROL || op == OP_LOAD_KERNELS);
    }
}

TEST(threads_get_sections_and_what_the_runtime_lacks_is_left_out) {
    uint64_t counts[OP_COUNT] = {0};
    assert_int_equal(mutate_long("threads", 0, counts), 4);
    assert_true(counts[OP_BARRIER] && counts[OP_FILL] && counts[OP_STALL] && counts[OP_TURN]);
    assert_int_equal(counts[OP_MAP] + counts[OP_MALLOC_ASYNC], 0);
}

TEST(a_seed_gives_one_mutant_and_rubbish_counts_as_an_empty_program) {
    static const struct mutator_input inputs[] = {{"", 0}, {"\xff\0 = = (", 8}, {"", 0}};
    struct text texts[3] = {{0}};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        struct mutator mutator;
        mutator_init(&mutator, fuzz_target_find("vmm"), FEATURE_ALL, 1);
        take(&texts[i], mutator_mutate(&mutator, inputs[i], NULL, i == 2, LIMIT));
        mutator_free(&mutator);
    }
    assert_string_equal(texts[0].bytes, texts[1].bytes);
    assert_string_not_equal(texts[0].bytes, texts[2].bytes);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        text_free(&texts[i]);
}

static unsigned count_mutants_with(struct guide *guide, const char *words) {
    static const char input[] = "hipshake 1\nevent_create flags=0\n";
    struct mutator mutator;
    unsigned count = 0;
    mutator_init(&mutator, fuzz_target_find("vmm"), FEATURE_ALL, 1);
    mutator.guide = guide;
    for (uint64_t seed = 0; seed < 4000; seed++) {
        struct mutator_input given = {input, strlen(input)};
        count += strstr(text_string(mutator_mutate(&mutator, given, NULL, seed, 4096)), words) != NULL;
    }
    mutator_free(&mutator);
    return count;
}

TEST(a_value_that_the_runtime_compares_with_becomes_an_argument) {
    static struct guide guide;
    assert_int_equal(count_mutants_with(&guide, "flags=7654321"), 0);
    guide_add_value(&guide, OP_EVENT_CREATE, 7654321);
    assert_true(count_mutants_with(&guide, "flags=7654321") > 50);
}

TEST(an_operation_with_unreached_branches_is_drawn_more_often) {
    static struct guide even, leaning;
    leaning.rows[OP_GRANULARITY].unreached = 10000;
    assert_true(2 * count_mutants_with(&leaning, "granularity") > 3 * count_mutants_with(&even, "granularity"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_mutant_is_a_program_and_every_call_of_the_target_comes_up),
        cmocka_unit_test(threads_get_sections_and_what_the_runtime_lacks_is_left_out),
        cmocka_unit_test(a_seed_gives_one_mutant_and_rubbish_counts_as_an_empty_program),
        cmocka_unit_test(a_value_that_the_runtime_compares_with_becomes_an_argument),
        cmocka_unit_test(an_operation_with_unreached_branches_is_drawn_more_often),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
