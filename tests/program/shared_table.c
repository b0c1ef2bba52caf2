/* Two processes' models that share one allocation. */
#include "lib/program/model/shared_table.h"
#include "lib/base/units.h"
#include "tests/test.h"

enum { SIZE = 4096 };

static struct shared_table *shared_table;
static struct process {
    struct model model;
    struct call call;
    struct object *window;
} exporter, importer;

static struct call *prepare(struct process *process, enum operation_id op) {
    call_reset(&process->call, op);
    if (operation_takes(op, ARG_SIZE))
        process->call.arguments[ARG_SIZE].value = SIZE;
    if (operation_takes(op, ARG_ADDR))
        call_set_object(&process->call, ARG_ADDR, process->window);
    return &process->call;
}

static struct object *make(struct process *process) {
    model_judge(&process->model, &process->call);
    assert_int_equal(process->call.ruling.outcome, MUST_SUCCEED);
    model_begin(&process->model, &process->call);
    process->call.result = MIB;
    model_finish(&process->model, &process->call);
    return process->call.made;
}

static struct object *make_from(struct process *process, enum operation_id op, enum parameter_id parameter,
                                struct object *object) {
    call_set_object(prepare(process, op), parameter, object);
    return make(process);
}

static void map(struct process *process, struct object *handle) {
    prepare(process, OP_RESERVE);
    process->window = make(process);
    make_from(process, OP_MAP, ARG_HANDLE, handle);
    prepare(process, OP_SET_ACCESS)->arguments[ARG_ACCESS] = (struct operand){.count = 1, .items = {ACCESS_READ_WRITE}};
    make(process);
}

static void fill(struct process *process, uint64_t tag) {
    prepare(process, OP_FILL)->tag = tag;
    make(process);
}

static void wait_for_work(struct process *process) {
    prepare(process, OP_DEVICE_SYNC);
    make(process);
}

/* The tag that a check expects, or 0. */
static uint64_t check(struct process *process) {
    prepare(process, OP_CHECK);
    make(process);
    return process->call.expected.count ? process->call.expected.items[0].tag : 0;
}

static void share(void) {
    prepare(&exporter, OP_CREATE)->arguments[ARG_SHAREABLE].value = HANDLE_DESCRIPTOR;
    struct object *handle = make(&exporter);
    map(&exporter, handle);
    fill(&exporter, 1000);
    struct object *descriptor = make_from(&exporter, OP_EXPORT, ARG_HANDLE, handle);
    make_from(&exporter, OP_SEND, ARG_FD, descriptor);
    prepare(&importer, OP_RECEIVE)->received = shared_table_describe(&exporter.model, descriptor);
    map(&importer, make_from(&importer, OP_IMPORT, ARG_FD, make(&importer)));
}

static int set_up(void **state) {
    (void)state;
    struct target target = {VENDOR_HIP, 603, 1, FEATURE_ALL, SIZE, SIZE, GIB, GIB};
    shared_table = memory_new(1, sizeof *shared_table);
    model_init(&exporter.model, &target, 1);
    model_init(&importer.model, &target, 1);
    exporter.model.shared_table = importer.model.shared_table = shared_table;
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    call_free(&exporter.call);
    call_free(&importer.call);
    model_free(&exporter.model);
    model_free(&importer.model);
    free(shared_table);
    return 0;
}

TEST(each_side_expects_what_the_other_has_finished_writing) {
    share();
    assert_int_equal(check(&importer), 0);
    wait_for_work(&exporter);
    assert_int_equal(check(&importer), 1000);
    fill(&importer, 2000);
    assert_int_equal(check(&exporter), 0);
    wait_for_work(&importer);
    assert_int_equal(check(&exporter), 2000);
}

TEST(a_check_that_another_process_may_have_overtaken_counts_for_nothing) {
    share();
    wait_for_work(&exporter);
    assert_int_equal(check(&exporter), 1000);
    uint64_t epoch = exporter.model.epoch;
    fill(&importer, 2000);
    wait_for_work(&exporter);
    assert_int_not_equal(exporter.model.epoch, epoch);
}

TEST(writes_with_no_hand_over_leave_the_bytes_unknown_to_both) {
    share();
    fill(&importer, 2000);
    wait_for_work(&exporter);
    wait_for_work(&importer);
    assert_int_equal(check(&exporter) + check(&importer), 0);
}

TEST(with_a_full_board_shared_bytes_go_unchecked) {
    shared_table->taken = SHARED_TABLE_ENTRIES;
    share();
    wait_for_work(&exporter);
    assert_int_equal(check(&exporter) + check(&importer), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_side_expects_what_the_other_has_finished_writing, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_check_that_another_process_may_have_overtaken_counts_for_nothing, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(writes_with_no_hand_over_leave_the_bytes_unknown_to_both, set_up, tear_down),
        cmocka_unit_test_setup_teardown(with_a_full_board_shared_bytes_go_unchecked, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
