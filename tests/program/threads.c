/* Calls of two threads that overlap in time. */
#include "base/units.h"
#include "program/model/model.h"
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
        cmocka_unit_test_setup_teardown(using_what_another_thread_is_destroying_is_a_race, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_address_may_come_back_before_its_free_has_returned, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_plain_copy_does_not_wait_for_work_that_came_while_it_ran, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
