/* Blocks by function and by line, from real breakpoints in a small library that has line tables. */
#include "collector/coverage/result.h"
#include "collector/json.h"
#include "collector/run/environment.h"
#include "fuzz/breakpoints.h"
#include "lib/base/file.h"
#include "tests/test.h"

#include <dlfcn.h>
#include <unistd.h>

#define BUILT TEST_BUILD_DIR "/tests/coverage/"

static struct fuzz_state shared;
static struct united united;
static struct text text;
static struct error error;
static char library[PATH_MAX];

/* The coverage goes through its file, as a run's does. */
static int set_up(void **state) {
    (void)state;
    static struct coverage measured;
    void *sample = dlopen(BUILT "libsample.so", RTLD_NOW);
    int (*sign)(int) = sample ? dlsym(sample, "sample_sign") : NULL;
    if (!sign || !file_make_scratch(shared.hits, sizeof shared.hits, &error) || chdir(shared.hits) != 0)
        return -1;
    breakpoints_prepare(FUZZ_HIP, "libsample.so", &shared);
    bool is_armed = breakpoints_arm(FUZZ_HIP);
    breakpoints_start_counting();
    bool good = is_armed && sign(5) == 1;
    coverage_add_fuzzing(&measured, &shared);
    good = good && coverage_write(&measured, ".", BUILT "libsample.so", &error) &&
           coverage_read(&united.coverage, ".", &error);
    coverage_free(&measured);
    united.first = json_object();
    return good ? 0 : -1;
}

static int tear_down(void **state) {
    (void)state;
    file_remove_tree(shared.hits);
    return 0;
}

static void copy_file(const char *from, const char *to) {
    text_clear(&text);
    assert_true(file_read(from, SIZE_MAX, &text, &error) && file_write(to, text.bytes, text.length, &error));
}

static void use_library(const char *built) {
    TEXT_SET(library, "%s/library.so", shared.hits);
    copy_file(built, library);
    unlink("sample.symbols");
    json_set_text(json_need_object(united.first, "runtime"), "path", library);
    environment_set_hash(json_need_object(united.first, "runtime"), library);
}

static bool print_lcov(void) {
    struct symbols *symbols = united_open_library(&united, FUZZ_HIP, &error);
    assert_non_null(symbols);
    text_clear(&text);
    bool has_lines = lcov_print(symbols, &united.coverage.libraries[FUZZ_HIP], &text);
    symbols_close(symbols);
    return has_lines;
}

static const char *report(enum report_format format) {
    json_t *result = result_make(&united, &(struct floors){{0}});
    text_clear(&text);
    result_print(result, format, &text);
    json_decref(result);
    return text_string(&text);
}

static void assert_has_the_lines(void) {
    static const char *const parts[] = {"/tests/coverage/sample.c\nFN:3,sample_twice\nFNDA:1,sample_twice\n",
                                        "FN:13,sample_unused\nFNDA:0,sample_unused\nFNF:3\nFNH:2\n",
                                        "\nDA:4,1\n",
                                        "\nDA:8,1\nDA:9,0\nDA:10,1\n",
                                        "\nDA:14,0\n",
                                        "\nend_of_record\n"};
    assert_true(print_lcov());
    assert_true(text_starts_with(text_string(&text), "SF:/"));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(text_string(&text), parts[i]);
}

TEST(lcov_tells_the_lines_that_ran_from_those_that_did_not) {
    use_library(BUILT "libsample.so");
    assert_has_the_lines();
}

TEST(a_function_is_reached_if_the_breakpoint_at_its_entry_was_hit) {
    use_library(BUILT "libsample.so");
    assert_contains(report(REPORT_TEXT), "Exported functions that were reached:\n  sample_sign\n");
    assert_contains(text_string(&text), "No operation has it.\n      sample_unused\n");
    assert_contains(text_string(&text), "1 of 1      sample_twice\n");
}

TEST(a_stripped_library_has_offsets_and_no_lines_until_its_own_debug_file_is_there) {
    use_library(BUILT "libstripped.so");
    copy_file(TEST_HELPERS_DIR "/libhipshake-redirect.so", "sample.symbols");
    assert_false(print_lcov());
    assert_contains(report(REPORT_TEXT), "1 of 1      +0x");
    assert_null(strstr(text_string(&text), "sample_twice"));
    copy_file(BUILT "sample.symbols", "sample.symbols");
    assert_contains(report(REPORT_TEXT), "1 of 1      sample_twice\n");
    assert_has_the_lines();
}

TEST(another_build_of_the_library_names_no_function) {
    use_library(BUILT "libsample.so");
    copy_file(BUILT "libstripped.so", library);
    assert_contains(report(REPORT_JSON), "not shown by function, because the build of HIP that the run had is not at");
    assert_null(strstr(text_string(&text), "\"offset\""));
    json_array_clear(united.remarks);
}

TEST(a_symbols_name_stays_text) {
    static const char name[] = "sample_twice", hostile[sizeof name] = "<img src=x>\033";
    use_library(BUILT "libsample.so");
    for (char *at; (at = memmem(text.bytes, text.length, name, sizeof name));)
        memcpy(at, hostile, sizeof hostile);
    assert_true(file_write("hostile.so", text.bytes, text.length, &error));
    use_library("hostile.so");
    assert_contains(report(REPORT_HTML), "&lt;img src=x&gt;?");
    assert_null(strstr(text_string(&text), "<img"));
    assert_contains(report(REPORT_TEXT), "<img src=x>?\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lcov_tells_the_lines_that_ran_from_those_that_did_not),
        cmocka_unit_test(a_function_is_reached_if_the_breakpoint_at_its_entry_was_hit),
        cmocka_unit_test(a_stripped_library_has_offsets_and_no_lines_until_its_own_debug_file_is_there),
        cmocka_unit_test(another_build_of_the_library_names_no_function),
        cmocka_unit_test(a_symbols_name_stays_text),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
