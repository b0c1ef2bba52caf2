/* Calls of two threads that overlap in time. */
#include "lib/base/units.h"
#include "lib/program/model/model.h"
#include "tests/test.h"

static struct model model;
static struct call first, second;

static int set_up(void **state) {
    (void)state;
    model_init(&model, &(struct target){VENDOR_HIP, 603, 1, FEATURE_ALL, 4096, 4096, GIB, GIB}, 2);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    call_free(&first);
    call_free(&second);
    model_free(&model);
    return 0;
}

static void begin(struct call *call) {
    model_judge(&model, call);
    model_begin(&model, call);
}

static struct object *make(enum operation_id op, uint64_t result) {
    call_reset(&first, op);
    first.arguments[ARG_SIZE].value = operation_get(op)->result == TYPE_ADDRESS ? 8 : 0;
    begin(&first);
    first.result = result;
    model_finish(&model, &first);
    assert_int_equal(first.breach, BREACH_NONE);
    return first.made;
}

static void prepare(struct call *call, enum operation_id op, enum parameter_id parameter, struct object *object) {
    call_reset(call, op);
    call_set_object(call, parameter, object);
}

/* Leaves a capture open, with a fill of `memory` in it. */
static struct object *capture_fill(struct object *memory) {
    struct object *stream = make(OP_STREAM_CREATE, 2);
    prepare(&first, OP_CAPTURE_BEGIN, ARG_STREAM, stream);
    begin(&first);
    model_finish(&model, &first);
    prepare(&first, OP_FILL, ARG_STREAM, stream);
    call_set_object(&first, ARG_ADDR, memory);
    first.arguments[ARG_SIZE].value = 8;
    begin(&first);
    model_finish(&model, &first);
    return stream;
}

static struct object *make_from(enum operation_id op, enum parameter_id parameter, struct object *object) {
    object_link(object);
    prepare(&first, op, parameter, object);
    object_unlink(object);
    begin(&first);
    first.result = 3;
    model_finish(&model, &first);
    return first.made;
}

TEST(work_that_another_thread_adds_to_a_capture_has_its_own_rule) {
    prepare(&second, OP_SPIN, ARG_STREAM, capture_fill(make(OP_MALLOC, MIB)));
    second.thread = 1;
    model_judge(&model, &second);
    second.thread = 0;
    assert_int_equal(second.rule, RULE_CAPTURE_OTHER_THREAD);
}

TEST(a_thread_in_thread_local_mode_may_wait_beside_a_global_capture) {
    prepare(&second, OP_STREAM_SYNC, ARG_STREAM, make(OP_STREAM_CREATE, 3));
    capture_fill(make(OP_MALLOC, MIB));
    second.thread = 1;
    model.thread_states[1].capture_mode = CAPTURE_THREAD_LOCAL;
    model_judge(&model, &second);
    second.thread = 0;
    assert_int_equal(second.rule, RULE_CAPTURE_THREAD_LOCAL);
}

TEST(freeing_what_a_graph_in_flight_uses_is_a_race) {
    struct object *memory = make(OP_MALLOC, MIB);
    struct object *graph = make_from(OP_CAPTURE_END, ARG_STREAM, capture_fill(memory));
    prepare(&first, OP_GRAPH_LAUNCH, ARG_EXEC, make_from(OP_GRAPH_INSTANTIATE, ARG_GRAPH, graph));
    begin(&first);
    prepare(&second, OP_FREE, ARG_ADDR, memory);
    model_judge(&model, &second);
    assert_int_equal(second.rule, RULE_RACE);
}

TEST(using_what_another_thread_is_destroying_is_a_race) {
    struct object *event = make(OP_EVENT_CREATE, 1);
    prepare(&first, OP_EVENT_DESTROY, ARG_EVENT, event);
    prepare(&second, OP_EVENT_SYNC, ARG_EVENT, event);
    model_judge(&model, &second);
    assert_int_equal(second.rule, RULE_OK);
    begin(&first);
    model_judge(&model, &second);
    assert_int_equal(second.rule, RULE_RACE);
}

TEST(rows_race_with_a_change_of_any_part_that_they_span) {
    call_reset(&first, OP_RESERVE);
    first.arguments[ARG_SIZE].value = 16 * KIB;
    begin(&first);
    first.result = MIB;
    model_finish(&model, &first);
    prepare(&second, OP_MEMSET_2D, ARG_ADDR, first.made);
    prepare(&first, OP_MAP, ARG_ADDR, call_object(&second, ARG_ADDR));
    first.arguments[ARG_ADDR].value += 8 * KIB;
    first.arguments[ARG_SIZE].value = 4 * KIB;
    begin(&first);
    second.arguments[ARG_PITCH].value = 4 * KIB;
    second.arguments[ARG_WIDTH].value = 8;
    for (uint64_t height = 2; height <= 3; height++) {
        second.arguments[ARG_HEIGHT].value = height;
        model_judge(&model, &second);
        assert_int_equal(second.rule == RULE_RACE, height == 3);
    }
}

TEST(an_address_may_come_back_before_its_free_has_returned) {
    prepare(&second, OP_FREE, ARG_ADDR, make(OP_MALLOC, 0x1000));
    begin(&second);
    struct object *successor = make(OP_MALLOC, 0x1000);
    model_finish(&model, &second);
    assert_true(successor->live);
}

TEST(a_plain_copy_does_not_wait_for_work_that_came_while_it_ran) {
    struct object *source = make(OP_MALLOC, 0x1000);
    struct object *destination = make(OP_HOST_ALLOC, 0x2000);
    struct object *other = make(OP_MALLOC, 0x3000);
    prepare(&first, OP_COPY, ARG_SRC, source);
    call_set_object(&first, ARG_DST, destination);
    prepare(&second, OP_CHECK, ARG_ADDR, other);
    first.arguments[ARG_SIZE].value = second.arguments[ARG_SIZE].value = 8;
    begin(&first);
    begin(&second);
    model_finish(&model, &second);
    model_finish(&model, &first);
    assert_false(model_has_finished(&model, second.stream->index, second.tick));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(work_that_another_thread_adds_to_a_capture_has_its_own_rule, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_thread_in_thread_local_mode_may_wait_beside_a_global_capture, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(freeing_what_a_graph_in_flight_uses_is_a_race, set_up, tear_down),
        cmocka_unit_test_setup_teardown(using_what_another_thread_is_destroying_is_a_race, set_up, tear_down),
        cmocka_unit_test_setup_teardown(rows_race_with_a_change_of_any_part_that_they_span, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_address_may_come_back_before_its_free_has_returned, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_plain_copy_does_not_wait_for_work_that_came_while_it_ran, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
