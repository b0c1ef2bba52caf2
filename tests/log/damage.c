/* Logs that are cut off, very long in a line, or mixed with junk; and the times of the kernel's lines. */
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "tests/log/reading.h"
#include "tests/test.h"

#define FAULT "Memory access fault by GPU node-2 (Agent handle: 0x5510) on address 0x7f0000001000. Reason: Unknown."
#define FOUND "gpu-fault rocr-fault:unknown address=0x7f0000001000\n"

static void add_filler(struct text *text, char byte, size_t count) {
    while (count--)
        text_add(text, &byte, 1);
}

TEST(a_message_is_found_anywhere_in_a_very_long_line) {
    struct text log = {0};
    for (size_t lead = 0; lead < 9000; lead += 13) {
        text_clear(&log);
        add_filler(&log, '.', lead);
        text_print(&log, FAULT);
        add_filler(&log, '#', 9000);
        assert_string_equal(reading_of(log.bytes, log.length, 1000), FOUND);
    }
    text_free(&log);
}

TEST(zero_bytes_and_bad_utf8_hide_nothing) {
    static const char log[] = "\0\0\xff\xfe\xc3" FAULT "\xe2\x82\0\n";
    assert_string_equal(reading_of(log, sizeof log - 1, 5), FOUND);
}

TEST(a_message_that_is_cut_off_is_never_taken_for_another) {
    static const char log[] = "Memory access fault by GPU node-2 (Agent handle: 0x5510) on address 0x7f0000001000. "
                              "Reason: Write access to a read-only page.";
    for (size_t length = strlen("Memory access fault by GPU node-2"); length < sizeof log; length++) {
        const char *found = reading_of(log, length, 64);
        if (!text_starts_with(found, "gpu-fault rocr-fault:read-only-page "))
            assert_contains(found, "gpu-fault rocr-fault:cut-off");
        assert_null(strstr(found, "near-null"));
        if (strstr(found, "address="))
            assert_contains(found, "address=0x7f0000001000");
    }
}

TEST(every_incident_is_reported_even_past_the_limit_on_open_ones) {
    struct text log = {0};
    size_t count = 0;
    for (int pid = 1; pid <= 500; pid++)
        text_print(&log, "app[%d]: segfault at 0 ip 0000000000401000 sp 00007ffc00000000 error 4 in app[400000+2000]\n",
                   pid);
    for (const char *at = reading_of(log.bytes, log.length, 4096); (at = strstr(at, "app+0x1000")); at++)
        count++;
    assert_int_equal(count, 500);
    text_free(&log);
}

static void keep(void *context, const struct log_incident *incident) {
    *(struct log_incident *)context = *incident;
}

static struct log_incident only_incident(const char *prefix, const char *message) {
    struct log_incident incident = {0};
    struct log_reader *reader = log_reader_new((struct log_listener){keep, NULL, &incident});
    log_reader_feed(reader, prefix, strlen(prefix));
    log_reader_feed(reader, message, strlen(message));
    log_reader_flush(reader);
    log_reader_free(reader);
    return incident;
}

static struct log_time time_behind(const char *prefix) {
    return only_incident(prefix, "amdgpu 0000:03:00.0: amdgpu: GPU reset begin!\n").time;
}

TEST(the_time_of_a_kernel_line_is_read_in_each_form) {
    assert_int_equal(time_behind("[  283.724128] ").uptime, 283724128 * MICROSECOND);
    assert_int_equal(time_behind("3,1045,283724128,-;").uptime, 283724128 * MICROSECOND);
    struct log_time time = time_behind("[Tue Sep 19 15:03:01 2023] ");
    assert_true(time.has_date && !time.has_zone && !time.has_uptime && time.year == 2023 && time.month == 9);
    assert_true(time.day == 19 && time.hour == 15 && time.minute == 3 && time.second == 1);
    time = time_behind("Dec  4 01:39:18.250 node kernel: [12.000001] ");
    assert_true(time.has_date && time.year == 0 && time.month == 12 && time.day == 4 && time.nanosecond == 250000000);
    assert_int_equal(time.uptime, 12000001 * MICROSECOND);
    time = time_behind("2026-02-03T04:05:06.5-05:30 node kernel: ");
    assert_true(time.has_date && time.has_zone && time.zone == -19800);
}

TEST(a_time_that_is_not_the_events_is_not_given) {
    assert_false(time_behind("2026-03-04T05:06:07.1234567Z [  283.724128] ").has_date);
    assert_false(time_behind("[  +0.088166] ").has_uptime);
    assert_false(time_behind("d\xc3\xa9"
                             "c. 04 01:39:18 node kernel: ")
                     .has_date);
}

TEST(the_message_is_without_its_prefixes_and_the_line_counts_line_feeds) {
    struct log_incident incident = only_incident("one\r\n10%\r20%\r\n2026-03-04T05:06:07Z 12: [rank3]: 30%|## ", FAULT);
    assert_string_equal(incident.message, FAULT);
    assert_int_equal(incident.line, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_is_found_anywhere_in_a_very_long_line),
        cmocka_unit_test(zero_bytes_and_bad_utf8_hide_nothing),
        cmocka_unit_test(a_message_that_is_cut_off_is_never_taken_for_another),
        cmocka_unit_test(every_incident_is_reported_even_past_the_limit_on_open_ones),
        cmocka_unit_test(the_time_of_a_kernel_line_is_read_in_each_form),
        cmocka_unit_test(a_time_that_is_not_the_events_is_not_given),
        cmocka_unit_test(the_message_is_without_its_prefixes_and_the_line_counts_line_feeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
