#include "lib/base/random.h"
#include "lib/kernels/pattern.h"
#include "lib/kernels/source.h"
#include "tests/test.h"

enum { ROUNDS = 2000, GUARD = 0xa5, MAX_SIZE = 600, ROOM = MAX_SIZE + 64 };

static struct random chance = {1};

struct range {
    _Alignas(8) unsigned char room[ROOM];
    uint64_t start, size, tag, origin;
};

static struct pattern_source any_source(void) {
    return (struct pattern_source){random_below(&chance, 64), random_below(&chance, 16), random_below(&chance, 4096),
                                   random_below(&chance, 1024)};
}

static uint64_t any_item_count(void) {
    return random_between(&chance, 1, random_chance(&chance, 0.5) ? 4 : 300);
}

static struct range any_filled_range(void) {
    struct range range;
    range.start = random_between(&chance, 16, 31);
    range.size = random_between(&chance, 1, random_chance(&chance, 0.5) ? 20 : MAX_SIZE);
    range.tag = random_chance(&chance, 0.2) ? random_below(&chance, 256) : pattern_tag(any_source());
    range.origin = random_below(&chance, 1 << 20);
    memset(range.room, GUARD, ROOM);
    for (uint64_t items = any_item_count(), item = 0; item < items; item++)
        kernel_fill_share(range.room + range.start, range.size, range.tag, range.origin, item, items);
    return range;
}

static struct kernel_verdict check(const struct range *range) {
    struct kernel_verdict verdict = {0};
    for (uint64_t items = any_item_count(), item = 0; item < items; item++)
        kernel_check_share(range->room + range->start, range->size, range->tag, range->origin, &verdict, item, items);
    assert_int_equal(verdict.ran, 1);
    return verdict;
}

static unsigned char pattern_byte(uint64_t tag, uint64_t position) {
    return (unsigned char)(kernel_pattern_word(tag, position / 8) >> position % 8 * 8);
}

TEST(a_fill_writes_the_pattern_and_nothing_beside_it) {
    for (int round = 0; round < ROUNDS; round++) {
        struct range range = any_filled_range();
        for (uint64_t i = 0; i < ROOM; i++) {
            bool inside = i >= range.start && i < range.start + range.size;
            assert_int_equal(range.room[i], inside ? pattern_byte(range.tag, range.origin + i - range.start) : GUARD);
        }
    }
}

TEST(any_part_of_a_fill_checks_clean_at_any_alignment) {
    for (int round = 0; round < ROUNDS; round++) {
        struct range range = any_filled_range();
        uint64_t skipped = random_below(&chance, range.size);
        struct range part = {.start = random_below(&chance, 8), .tag = range.tag, .origin = range.origin + skipped};
        part.size = random_between(&chance, 0, range.size - skipped);
        memcpy(part.room + part.start, range.room + range.start + skipped, part.size);
        assert_int_equal(check(&part).bad, 0);
    }
}

TEST(any_planted_bad_byte_is_found_and_sealed) {
    for (int round = 0; round < ROUNDS; round++) {
        struct range range = any_filled_range();
        uint64_t offset = random_below(&chance, range.size);
        uint64_t flipped = random_between(&chance, 1, 255);
        range.room[range.start + offset] ^= (unsigned char)flipped;
        struct kernel_verdict verdict = check(&range);
        uint64_t within = range.origin + offset - (verdict.bad - 1);
        assert_in_range(within, 0, 7);
        assert_int_equal(verdict.actual ^ kernel_pattern_at(range.tag, verdict.bad - 1), flipped << within % 8 * 8);
        assert_int_equal(verdict.seal, verdict.bad ^ verdict.actual);
    }
}

TEST(a_small_tag_gives_the_bytes_that_memset_writes) {
    for (int value = 0; value < 256; value++) {
        struct range range = {.start = 3, .size = 100, .tag = (uint64_t)value, .origin = 7};
        memset(range.room, value, ROOM);
        assert_int_equal(check(&range).bad, 0);
    }
}

TEST(a_word_traces_back_to_its_write_and_position) {
    for (int round = 0; round < ROUNDS; round++) {
        struct pattern_source source = any_source();
        uint64_t index = random_below(&chance, 1 << 26), tag = 0, position = 0;
        assert_true(pattern_trace(kernel_pattern_word(pattern_tag(source), index), &tag, &position));
        assert_int_equal(position, 8 * index);
        struct pattern_source traced = pattern_source_of(tag);
        assert_memory_equal(&traced, &source, sizeof source);
    }
}

TEST(few_other_words_pass_for_a_pattern) {
    uint64_t tag, position, passed = 0;
    assert_false(pattern_trace(0, &tag, &position));
    for (int round = 0; round < 6400; round++)
        passed += pattern_trace(random_next(&chance), &tag, &position);
    assert_in_range(passed, 50, 150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fill_writes_the_pattern_and_nothing_beside_it),
        cmocka_unit_test(any_part_of_a_fill_checks_clean_at_any_alignment),
        cmocka_unit_test(any_planted_bad_byte_is_found_and_sealed),
        cmocka_unit_test(a_small_tag_gives_the_bytes_that_memset_writes),
        cmocka_unit_test(a_word_traces_back_to_its_write_and_position),
        cmocka_unit_test(few_other_words_pass_for_a_pattern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
