#include "tests/program/simulated.h"
#include "tests/test.h"

#define SET_UP                                                                                                         \
    "d = malloc size=64;e = malloc size=64;b = host_alloc size=64;m = pageable_alloc size=64;v = event_create;"        \
    "s = stream_create flags=nonblocking;t = stream_create flags=nonblocking;u = stream_create;w = stream_create;"

/* What the program's last check expects. */
static void expect(const char *lines, const char *expected) {
    struct simulated run = simulated_on(VENDOR_HIP, 603, 4096);
    struct text program = {0};
    text_print(&program, SET_UP "%s", lines);
    simulate(&run, text_string(&program));
    if (strcmp(text_string(&run.expected), expected) != 0 || run.classes[CLASS_UNDEFINED])
        fail_msg("%s: expected '%s', got '%s'", lines, expected, text_string(&run.expected));
    text_free(&run.expected);
    text_free(&program);
}

TEST(unwritten_bytes_go_unchecked) {
    expect("check addr=d size=64", "");
    expect("fill addr=d+8 size=8 seed=1;check addr=d size=64", "8-16:seed1@0");
}

TEST(a_later_write_splits_an_earlier_one) {
    expect("fill addr=d size=64 seed=1;memset addr=d+8 size=8 value=7;check addr=d+4 size=16",
           "0-4:seed1@4 4-12:byte7 12-16:seed1@16");
}

TEST(a_copy_carries_what_its_source_held) {
    expect("fill addr=d size=64 seed=1;copy dst=m+1 src=d+3 size=9;copy dst=e src=m size=12;check addr=e size=64",
           "1-10:seed1@3");
    expect("fill addr=e size=64 seed=1;copy dst=e src=d size=8;check addr=e size=16", "8-16:seed1@8");
}

TEST(rows_leave_the_bytes_between_them_alone) {
    expect("fill addr=d size=64 seed=1;memset_2d addr=d+2 pitch=8 width=3 height=2 value=7;check addr=d size=16",
           "0-2:seed1@0 2-5:byte7 5-10:seed1@5 10-13:byte7 13-16:seed1@13");
    expect("fill addr=d size=64 seed=1;copy_3d dst=e dst_pitch=4 dst_rows=3 src=d+1 src_pitch=8 src_rows=4 width=2 "
           "height=2 depth=2;check addr=e size=64",
           "0-2:seed1@1 4-6:seed1@9 12-14:seed1@33 16-18:seed1@41");
    expect("x = malloc size=4KiB;fill addr=x size=4KiB seed=1;memset_2d addr=x pitch=4 width=1 height=1000;check "
           "addr=x size=4KiB",
           "3997-4096:seed1@3997");
}

#define CAPTURED                                                                                                       \
    "fill addr=d size=8 seed=1 stream=s;capture_begin stream=s;copy_async dst=e src=d size=8 stream=s;memset_async "   \
    "addr=d size=8 value=7 stream=s;g = capture_end stream=s;x = graph_instantiate graph=g;"

TEST(captured_work_happens_at_each_launch_and_not_before) {
    expect(CAPTURED "check addr=d size=8 stream=s", "0-8:seed1@0");
    expect(CAPTURED "graph_launch exec=x stream=s;check addr=e size=8 stream=s", "0-8:seed1@0");
    expect(CAPTURED "graph_launch exec=x stream=s;graph_launch exec=x stream=s;check addr=e size=8 stream=s",
           "0-8:byte7");
    expect(CAPTURED "graph_launch exec=x stream=t;check addr=e size=8 stream=t", "");
}

TEST(the_special_streams_are_ordered_as_blocking_ones) {
    expect("fill addr=d size=8 seed=1 stream=per_thread;check addr=d size=8 stream=legacy", "0-8:seed1@0");
    expect("fill addr=d size=8 seed=1 stream=per_thread;check addr=d size=8 stream=u", "");
}

#define BUSY_PEER "set_device device=1;o = malloc size=8;fill addr=o size=8 seed=1;set_device device=0;"

TEST(only_a_peer_copy_on_the_null_stream_waits_for_the_other_device) {
    expect(BUSY_PEER "copy_peer dst=d src=o src_device=1 size=8;check addr=d size=8", "0-8:seed1@0");
    expect(BUSY_PEER "copy_peer_async dst=d src=o src_device=1 size=8;check addr=d size=8", "");
    expect(BUSY_PEER "copy dst=d src=o size=8;check addr=d size=8", "");
}

TEST(aliases_and_later_mappings_show_the_same_bytes) {
    expect("p = reserve size=2gran;h = create size=1gran;map addr=p size=1gran handle=h;set_access addr=p size=1gran "
           "access=rw;"
           "fill addr=p size=8 seed=1;unmap addr=p size=1gran;map addr=p+1gran size=1gran handle=h;"
           "set_access addr=p+1gran size=1gran access=r;check addr=p+1gran size=9",
           "0-8:seed1@0");
}

#define WRITE_ON_S "fill addr=d size=8 seed=1 stream=s;"
#define CHECK_ON_T "check addr=d size=8 stream=t"

TEST(another_stream_sees_a_write_only_after_a_wait) {
    expect(WRITE_ON_S CHECK_ON_T, "");
    expect(WRITE_ON_S "stream_sync stream=t;" CHECK_ON_T, "");
    expect(WRITE_ON_S "stream_sync stream=s;" CHECK_ON_T, "0-8:seed1@0");
    expect(WRITE_ON_S "device_sync;" CHECK_ON_T, "0-8:seed1@0");
    expect(WRITE_ON_S "event_record event=v stream=s;stream_wait stream=t event=v;" CHECK_ON_T, "0-8:seed1@0");
    expect(WRITE_ON_S "event_record event=v stream=s;event_sync event=v;" CHECK_ON_T, "0-8:seed1@0");
    expect("event_record event=v stream=s;" WRITE_ON_S "stream_wait stream=t event=v;" CHECK_ON_T, "");
    expect(WRITE_ON_S "stream_destroy stream=s;n = stream_create flags=nonblocking;check addr=d size=8 stream=n", "");
}

TEST(the_null_stream_orders_blocking_streams_only) {
    expect("fill addr=d size=8 seed=1;check addr=d size=8 stream=u", "0-8:seed1@0");
    expect("fill addr=d size=8 seed=1 stream=u;check addr=d size=8", "0-8:seed1@0");
    expect("fill addr=d size=8 seed=1 stream=u;check addr=d size=8 stream=w", "");
    expect("fill addr=d size=8 seed=1;" CHECK_ON_T, "");
    expect("fill addr=d size=8 seed=1;event_record event=v stream=u;event_sync event=v;" CHECK_ON_T, "");
}

TEST(a_plain_copy_has_finished_only_if_it_wrote_to_the_host) {
    expect("fill addr=d size=8 seed=1;copy dst=b src=d size=8;check addr=b size=8 stream=t", "0-8:seed1@0");
    expect("fill addr=e size=8 seed=1;copy dst=d src=e size=8;" CHECK_ON_T, "");
    expect("fill addr=m size=8 seed=1;copy dst=d src=m size=8;" CHECK_ON_T, "");
}

TEST(pageable_memory_is_not_read_in_stream_order) {
    expect(WRITE_ON_S
           "copy_async dst=m src=d size=8 stream=s;copy_async dst=e src=m size=8 stream=s;check addr=e size=8 stream=s",
           "");
    expect(WRITE_ON_S
           "copy_async dst=b src=d size=8 stream=s;copy_async dst=e src=b size=8 stream=s;check addr=e size=8 stream=s",
           "0-8:seed1@0");
}

TEST(racing_writes_leave_bytes_unknown) {
    expect(WRITE_ON_S "fill addr=d size=8 seed=2 stream=t;device_sync;" CHECK_ON_T, "");
    expect(WRITE_ON_S "fill addr=d size=8 seed=2 stream=t;fill addr=d size=8 seed=3 stream=t;device_sync;" CHECK_ON_T,
           "");
    expect(WRITE_ON_S "fill addr=d size=8 seed=2 stream=t;device_sync;fill addr=d size=8 seed=3 stream=t;" CHECK_ON_T,
           "0-8:seed3@0");
}

TEST(a_write_that_can_overtake_a_copy_voids_what_was_copied) {
    expect(WRITE_ON_S "device_sync;copy_async dst=e src=d size=8 stream=s;fill addr=d size=8 seed=2 "
                      "stream=t;device_sync;check addr=e size=8",
           "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unwritten_bytes_go_unchecked),
        cmocka_unit_test(a_later_write_splits_an_earlier_one),
        cmocka_unit_test(a_copy_carries_what_its_source_held),
        cmocka_unit_test(rows_leave_the_bytes_between_them_alone),
        cmocka_unit_test(captured_work_happens_at_each_launch_and_not_before),
        cmocka_unit_test(the_special_streams_are_ordered_as_blocking_ones),
        cmocka_unit_test(only_a_peer_copy_on_the_null_stream_waits_for_the_other_device),
        cmocka_unit_test(aliases_and_later_mappings_show_the_same_bytes),
        cmocka_unit_test(another_stream_sees_a_write_only_after_a_wait),
        cmocka_unit_test(the_null_stream_orders_blocking_streams_only),
        cmocka_unit_test(a_plain_copy_has_finished_only_if_it_wrote_to_the_host),
        cmocka_unit_test(pageable_memory_is_not_read_in_stream_order),
        cmocka_unit_test(racing_writes_leave_bytes_unknown),
        cmocka_unit_test(a_write_that_can_overtake_a_copy_voids_what_was_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
