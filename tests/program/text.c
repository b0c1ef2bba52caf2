#include "lib/base/random.h"
#include "lib/base/units.h"
#include "lib/program/cursor.h"
#include "lib/program/generator/generator.h"
#include "tests/test.h"

static struct error error;

/* The canonical text, or null. The caller frees it. */
static char *canonical(const char *bytes, size_t length) {
    struct program program;
    struct text text = {0};
    if (!program_parse(&program, "a.prog", bytes, length, &error))
        return NULL;
    program_print_header(&text);
    for (unsigned process = 0; process < MAX_PROCESSES; process++)
        if (program_thread_count(&program, process))
            program_print_process(&program, process, &text);
    program_free(&program);
    return text.bytes;
}

static void expect_canonical(const char *text, const char *expected) {
    char *printed = canonical(text, strlen(text));
    assert_string_equal(printed ? printed : error.message, expected);
    free(printed);
}

static const char everything[] = "hipshake 1\nprocess 0\nthread 0\n"
                                 "n = device_count\n"
                                 "q = device_properties device=n-1\n"
                                 "p = reserve size=q.memory-2gran+3 align=2MiB\n"
                                 "h = create size=1gran shareable=fd\n"
                                 "barrier made\n"
                                 "f = export handle=h\n"
                                 "send fd=f to=3\n"
                                 "thread 2\n"
                                 "barrier made\n"
                                 "repeat 3\n"
                                 "  set_access addr=p+1gran size=1gran-1 access=rw,-1 device=0,1\n"
                                 "  repeat n\n"
                                 "    retain addr=null out=null\n"
                                 "  end\n"
                                 "end\n"
                                 "process 3\n"
                                 "f = receive from=0\n"
                                 "s = stream_create flags=nonblocking priority=high\n"
                                 "delay time=1500us\n"
                                 "kill after=2s\n";

TEST(every_part_of_the_format_prints_as_it_was_written) {
    expect_canonical(everything, everything);
}

TEST(untidy_text_reads_like_the_clean_form) {
    static const char clean[] =
        "hipshake 1\nprocess 0\nd = malloc size=2MiB\nfill addr=d+1gran size=16 seed=7\ndelay time=5ms\n";
    static const char *const forms[] = {
        "\xef\xbb\xbfhipshake 1\r\n\r\nd = malloc size=2mib\r\nfill addr=d+gran size=0x10 seed=7\r\ndelay 5ms",
        ("# first\n\thipshake\t1 \nd=malloc\tsize = 2 MiB # why\n\nFILL seed=7 size=8 + 8 addr = d + 1 gran\ndelay "
         "time=5 ms\n"),
        "hipshake  1\nprocess 0\nthread 0\nd = malloc size=2048 KiB\nfill addr=d+1gran size=16 seed=7\ndelay 0.005s\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        expect_canonical(forms[i], clean);
}

TEST(an_error_names_the_file_the_line_and_the_cause) {
    static const char *const cases[][2] = {
        {"frobnicate", "2: unknown operation 'frobnicate'"},
        {"malloc", "2: malloc needs size="},
        {"malloc bytes=1", "2: malloc has no argument 'bytes': it takes size"},
        {"malloc size=1 size=2", "2: size is given twice"},
        {"malloc size=2MB", "2: size: unknown unit 'MB'"},
        {"malloc size=1.5MiB", "2: size: '1.5MiB' has a fraction"},
        {"malloc size=99999999999999999999", "2: size: 99999999999999999999 doesn't fit"},
        {"malloc size=1,024", "2: size: it takes one value"},
        {"malloc size=", "2: size: expected a size"},
        {"set_device device=4294967296", "2: device: the value must be"},
        {"x = device_sync", "2: device_sync has no result"},
        {"\nfree addr=d", "3: addr: 'd' is not defined"},
        {"d = malloc size=1\nd = malloc size=1", "3: 'd' is already defined, on line 2"},
        {"free addr=d\nd = malloc size=1", "2: addr: 'd' is used before line 3"},
        {"s = stream_create\nfree addr=s", "3: addr: it needs an address, and 's' is a stream"},
        {"s = stream_create\nstream_sync stream=s+1", "3: stream: it needs the name of a stream"},
        {"d = malloc size=1\nmalloc size=d.pitch", "3: size: 'd' is an address, which has no field 'pitch'"},
        {"stream_create flags=fast", "2: flags: 'fast' is not one of default, nonblocking"},
        {"set_access addr=null size=1 access=r,r device=0,1,2", "2: the lists of one call"},
        {"repeat 2\nd = malloc size=1\nend\nfree addr=d", "5: addr: 'd' lives only inside the repeat"},
        {"repeat 2\ndevice_sync\nthread 1", "2: this repeat has no 'end'"},
        {"end", "2: this 'end' has no repeat"},
        {"device_sync\nthread 0", "3: thread 0 is open already"},
        {"process 1\nprocess 1", "3: process 1 is open already"},
        {"d = malloc size=1\nthread 1\nfree addr=d", "4: addr: 'd' is another thread's"},
        {"barrier b\nd = malloc size=1\nthread 1\nbarrier b\nfree addr=d", "6: addr: 'd' is another thread's"},
        {"d = malloc size=1\nbarrier b\nprocess 1\nbarrier b\nfree addr=d", "6: addr: 'd' belongs to another process"},
        {"receive from=1", "2: receive needs the number of another process"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[200];
        char expected[200];
        TEXT_SET(text, "hipshake 1\n%s\n", cases[i][0]);
        TEXT_SET(expected, "a.prog:%s", cases[i][1]);
        assert_null(canonical(text, strlen(text)));
        assert_contains(error.message, expected);
    }
}

TEST(a_missing_or_later_format_is_refused) {
    assert_null(canonical("", 0));
    assert_contains(error.message, "a.prog:1: a program starts with the line 'hipshake 1'");
    assert_null(canonical("hipshake 2", 10));
    assert_contains(error.message, "format 2");
}

TEST(a_name_crosses_threads_through_a_chain_of_barriers) {
    const char *text = "hipshake 1\nthread 0\nbarrier y\nfree addr=d\nthread 1\nbarrier x\nbarrier y\nthread 2\nd = "
                       "malloc size=1\nbarrier x\n";
    char *printed = canonical(text, strlen(text));
    assert_non_null(printed);
    free(printed);
}

TEST(loops_run_without_being_unrolled) {
    const char *text = "hipshake 1\nrepeat 1000\nrepeat 0\nkill\nend\nrepeat 300\ndevice_sync\nend\nend\n";
    static struct call call;
    struct program program;
    struct bindings bindings;
    uint64_t counts[OP_COUNT] = {0};
    assert_true(program_parse(&program, "a.prog", text, strlen(text), &error));
    assert_int_equal(program.sections.items[0].statements.count, 8);
    bindings_init(&bindings, &program, 4096);
    struct cursor cursor = {program.sections.items};
    for (const struct statement *statement; (statement = cursor_next(&cursor)); counts[statement->op]++)
        if (statement->op == OP_REPEAT) {
            bindings_evaluate(&bindings, statement, &call);
            cursor_enter_loop(&cursor, &call);
        }
    assert_int_equal(counts[OP_DEVICE_SYNC], 300000);
    assert_int_equal(counts[OP_KILL], 0);
    bindings_free(&bindings);
    program_free(&program);
}

static void expect_stable_or_refused(const char *bytes, size_t length) {
    char *printed = canonical(bytes, length);
    if (printed)
        expect_canonical(printed, printed);
    else
        assert_contains(error.message, "a.prog:");
    free(printed);
}

TEST(generated_programs_survive_printing) {
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct generator_request request = {seed, profile_at(seed % 5), seed % 3, 0,  1 + seed % 2, 2,
                                            NULL, FEATURE_ALL,          4096,     GIB};
        struct text text = {0};
        program_print_header(&text);
        generator_write(&request, &text);
        char *printed = canonical(text.bytes, text.length);
        expect_canonical(printed ? printed : "", printed ? printed : "a generated program must parse");
        free(printed);
        text_free(&text);
    }
}

TEST(damaged_text_is_refused_or_read_consistently) {
    static const char alphabet[] = "\n\n  =+-,.#[]019fpshn\xff";
    struct random random = {1};
    for (int round = 0; round < 5000; round++) {
        char text[sizeof everything];
        memcpy(text, everything, sizeof text);
        for (uint64_t edits = random_between(&random, 1, 3); edits > 0; edits--)
            text[random_below(&random, sizeof text - 1)] = alphabet[random_below(&random, sizeof alphabet)];
        expect_stable_or_refused(text, round % 8 ? sizeof text - 1 : random_below(&random, sizeof text));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_of_the_format_prints_as_it_was_written),
        cmocka_unit_test(untidy_text_reads_like_the_clean_form),
        cmocka_unit_test(an_error_names_the_file_the_line_and_the_cause),
        cmocka_unit_test(a_missing_or_later_format_is_refused),
        cmocka_unit_test(a_name_crosses_threads_through_a_chain_of_barriers),
        cmocka_unit_test(loops_run_without_being_unrolled),
        cmocka_unit_test(generated_programs_survive_printing),
        cmocka_unit_test(damaged_text_is_refused_or_read_consistently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
