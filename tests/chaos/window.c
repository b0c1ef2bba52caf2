/* A made-up call: the function 0x100 calls 0x200 in each of three rounds, and that calls 0x300 and then 0x400. */
#include "repro/search/window.h"

#include "tests/test.h"

/* One round's places, in the order in which they are reached. */
static const uint32_t places[] = {0x200, 0x300, 0x310, 0x210, 0x400, 0x410, 0x220, 0x110};

struct race {
    uint32_t first, last; /* of its window */
    uint32_t round;
};

static enum window_answer stall_at(void *context, const struct stall_place *place) {
    const struct race *race = context;
    bool is_open = false;
    for (size_t i = 0; i < COUNT_OF(places) && place->visit <= 3; i++) {
        is_open |= places[i] == race->first;
        if (places[i] == *place->hip)
            return is_open && place->visit == race->round ? WINDOW_FAILS : WINDOW_PASSES;
        is_open &= places[i] != race->last;
    }
    return WINDOW_NOT_REACHED;
}

static uint32_t find(struct race race, const struct stall_place *found) {
    return window_find(found, (struct window_host){&race, stall_at});
}

static const struct stall_place in_first = {
    .hip = {0x310, 0x210, 0x110}, .functions = {0x300, 0x200, 0x100}, .visit = 1};
static const struct stall_place in_second = {
    .hip = {0x410, 0x220, 0x110}, .functions = {0x400, 0x200, 0x100}, .visit = 1};

TEST(either_end_of_a_window_gives_the_function_that_has_both) {
    assert_int_equal(find((struct race){0x310, 0x410, 1}, &in_first), 0x200);
    assert_int_equal(find((struct race){0x310, 0x410, 1}, &in_second), 0x200);
}

TEST(a_window_inside_one_function_gives_that) {
    assert_int_equal(find((struct race){0x310, 0x310, 1}, &in_first), 0x300);
}

TEST(the_round_of_a_loop_is_searched_for) {
    assert_int_equal(find((struct race){0x310, 0x410, 3}, &in_second), 0x200);
    assert_int_equal(find((struct race){0x410, 0x110, 2}, &in_second), 0x100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(either_end_of_a_window_gives_the_function_that_has_both),
        cmocka_unit_test(a_window_inside_one_function_gives_that),
        cmocka_unit_test(the_round_of_a_loop_is_searched_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
