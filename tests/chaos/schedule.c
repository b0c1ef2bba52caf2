/* The lines of a schedule: as text, from a worker's log, and in the variants that a search runs. */
#include "lib/program/schedule.h"

#include "repro/search/stalls.h"
#include "tests/test.h"

static struct program program;
static struct text text;

static void swap_characters(char *string, char from, char to) {
    while ((string = strchr(string, from)))
        *string++ = to;
}

/* Lines have ';' for a newline, and no header. */
static bool parse(const char *lines, struct error *error) {
    text_clear(&text);
    text_print(&text, "hipshake 1;%s", lines);
    swap_characters(text.bytes, ';', '\n');
    program_free(&program);
    return program_parse(&program, "test", text.bytes, text.length, error);
}

static void load(const char *lines) {
    struct error error;
    if (!parse(lines, &error))
        fail_msg("%s", error.message);
}

static void expect_text(struct text *printed, const char *lines) {
    struct program again;
    assert_true(program_parse(&again, "", printed->bytes, printed->length, &(struct error){""}));
    program_free(&again);
    swap_characters(printed->bytes, '\n', ';');
    assert_string_equal(printed->bytes + strlen("hipshake 1;process 0;"), lines);
    text_free(printed);
}

static void expect_program(const char *lines) {
    struct text printed = {0};
    program_print(&program, &printed);
    expect_text(&printed, lines);
}

#define FULL_STALL                                                                                                     \
    "stall until=3 thread=runtime rocr=0x10,0x20 hip=0xa,0xb,0xc visit=2 by=breakpoint race=0x8 build=0xfedcba98;"

TEST(a_stall_reads_and_prints_as_it_was_written) {
    load("turn 2;" FULL_STALL "run_device;device_sync");
    struct stall_line line = schedule_read_stall(&program, &program.sections.items->statements.items[1]);
    assert_int_equal(line.build, 0xfedcba98);
    assert_int_equal(line.place.hip[2], 0xc);
    assert_int_equal(line.place.rocr[1], 0x20);
    schedule_write_stall(&program, &program.sections.items->statements.items[1], &line);
    expect_program("turn 2;" FULL_STALL "run_device;device_sync;");
}

TEST(a_line_with_a_name_or_a_negative_number_is_refused) {
    static const char *const bad[] = {"n = device_count;turn n", "turn -1", "stall until=1 hip=4,-8"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct error error;
        assert_false(parse(bad[i], &error));
        assert_contains(error.message, "takes only plain numbers");
    }
}

TEST(a_log_becomes_lines_before_the_statements_that_it_names) {
    static struct schedule_log log = {7, .step_count = 4, .stall_count = 2,
                                      .steps = {{{0, 0}, 1}, {{2, 0}, 2}, {{0, 1}}, {{0, 1}, 4}},
                                      .stalls = {{{0, 1}, {.hip = {0x10}, .visit = 1}, 5},
                                                 {{2, 1}, {.rocr = {0x20}, .visit = 2}, 6, .whose = STALL_OF_RUNTIME}}};
    load("device_count;repeat 2;device_sync;end;thread 2;mem_info");
    schedule_add_lines(&program, 0, &log);
    expect_program("thread 0;turn 1;device_count;turn 4;stall until=5 hip=0x10 build=0x7;run_device;repeat 2;"
                   "  device_sync;end;thread 2;turn 2;mem_info;"
                   "stall until=6 thread=runtime rocr=0x20 visit=2 build=0x7;");
}

TEST(tidying_keeps_the_order_of_the_calls_with_the_fewest_turns) {
    load("turn 3;turn 5;device_count;turn 7;mem_info;stall until=20;device_sync;turn 21;device_count;"
         "thread 1;turn 12;run_device;run_device;mem_info;turn 30;device_sync");
    schedule_tidy(&program);
    expect_program("thread 0;turn 1;device_count;mem_info;stall until=3;device_sync;device_count;"
                   "thread 1;turn 2;run_device;mem_info;turn 4;device_sync;");
    load("turn 4;device_count;thread 1;turn 4;mem_info");
    schedule_tidy(&program);
    expect_program("thread 0;turn 1;device_count;thread 1;turn 1;mem_info;");
}

TEST(the_first_rounds_of_a_loop_are_written_out_with_names_of_their_own) {
    load("d = malloc size=8;repeat 2;s = stream_create;memset_async addr=d size=8 stream=s;end");
    assert_true(schedule_peel_loops(&program));
    expect_program("d = malloc size=8;s__1 = stream_create;memset_async addr=d size=8 stream=s__1;"
                   "s__2 = stream_create;memset_async addr=d size=8 stream=s__2;");
    load("repeat 5000;device_sync;end");
    assert_true(schedule_peel_loops(&program));
    const struct section *section = program.sections.items;
    const struct statement *repeat = &section->statements.items[section->statements.count - 3];
    assert_int_equal(program.values.items[repeat->arguments[0].first].number + section->statements.count - 3, 5000);
    load("repeat 2;barrier b;end;thread 1;repeat 2;barrier b;end");
    assert_false(schedule_peel_loops(&program));
}

TEST(a_stall_that_is_taken_out_leaves_its_thread_as_late) {
    struct text variant = {0};
    load("stall until=2;device_count;stall until=4 thread=runtime;stall until=6;mem_info");
    assert_int_equal(stalls_print_variant(&text, &(struct stall_variant){&(uint32_t){5}, 1}, &variant), 5);
    expect_text(&variant, "device_count;turn 2;stall until=6;mem_info;");
    stalls_print_variant(&text, &(struct stall_variant){.fate = STALL_WAITS_BEFORE_CALL}, &variant);
    expect_text(&variant, "turn 2;device_count;turn 6;mem_info;");
    struct stall_place place = {.hip = {0x30}, .visit = 1};
    stalls_print_variant(&text, &(struct stall_variant){&(uint32_t){2}, 1, .place = &place, 9, 0x28}, &variant);
    expect_text(&variant, "stall until=2 hip=0x30 race=0x28 build=0x9;device_count;mem_info;turn 6;");
}

static int tear_down(void **state) {
    (void)state;
    program_free(&program);
    text_free(&text);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stall_reads_and_prints_as_it_was_written),
        cmocka_unit_test(a_line_with_a_name_or_a_negative_number_is_refused),
        cmocka_unit_test(a_log_becomes_lines_before_the_statements_that_it_names),
        cmocka_unit_test(tidying_keeps_the_order_of_the_calls_with_the_fewest_turns),
        cmocka_unit_test(the_first_rounds_of_a_loop_are_written_out_with_names_of_their_own),
        cmocka_unit_test(a_stall_that_is_taken_out_leaves_its_thread_as_late),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
