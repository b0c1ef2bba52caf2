/* The dry run must class each call as a worker would, or the minimiser keeps calls that a worker refuses. */
#include "repro/search/dry_run.h"

#include "lib/base/units.h"
#include "tests/test.h"

static enum call_class worst_of(const char *lines) {
    static const struct target target = {VENDOR_HIP, 603, 2, FEATURE_ALL, 4096, 4096, GIB, GIB, .peers = {2, 1}};
    struct text text = {0};
    struct program program;
    struct grades grades = {0};
    text_print(&text, "hipshake 1\n%s", lines);
    assert_true(program_parse(&program, "test", text.bytes, text.length, &(struct error){""}));
    dry_run_grade(&program, &target, &grades);
    ARRAY_FREE(grades.lines);
    program_free(&program);
    text_free(&text);
    return grades.worst;
}

TEST(a_clean_up_gives_objects_back_and_restores_settings) {
    assert_int_equal(worst_of("peer_enable peer=1\npeer_enable peer=1\n"), CLASS_INVALID);
    assert_int_equal(worst_of("peer_enable peer=1\nclean_up\npeer_enable peer=1\n"), CLASS_VALID);
    assert_int_equal(worst_of("p = reserve size=1gran\nclean_up\naddress_free addr=p size=1gran\n"), CLASS_INVALID);
}

TEST(a_result_has_the_value_that_a_runtime_would_give) {
    assert_int_equal(worst_of("n = can_access_peer peer=1\nmalloc size=n\n"), CLASS_VALID);
}

TEST(a_section_ends_at_a_kill) {
    assert_int_equal(worst_of("s = stream_create\ncapture_begin stream=s\ndevice_sync\n"), CLASS_UNDEFINED);
    assert_int_equal(worst_of("s = stream_create\ncapture_begin stream=s\nkill\ndevice_sync\n"), CLASS_VALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_up_gives_objects_back_and_restores_settings),
        cmocka_unit_test(a_result_has_the_value_that_a_runtime_would_give),
        cmocka_unit_test(a_section_ends_at_a_kill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
