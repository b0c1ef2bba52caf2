#include "collector/json.h"
#include "lib/base/units.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

static const json_t *probe(const char *options, int status) {
    char words[200];
    TEXT_SET(words, "probe va --out run %s", options);
    assert_int_equal(command_run(words, NULL), status);
    return json_object_get(result.summary, "va");
}

static const char *outcome_of(const json_t *va, size_t phase) {
    return json_get_text(json_array_get(json_object_get(va, "phases"), phase), "outcome");
}

/* HIP takes a few MiB of the ceiling for itself. */
TEST(the_probe_measures_the_ceiling_and_the_shared_budget) {
    const json_t *va = probe("--soft va=256GiB", 0);
    assert_in_range(json_get_count(va, "ceiling_bytes"), 256 * GIB - 32 * MIB, 256 * GIB);
    assert_true(json_get_flag(va, "shared_budget") && json_get_flag(va, "freed_ranges_return"));
    assert_in_range(json_get_count(va, "free_bytes_at_failure"), 3 * GIB, 4 * GIB);
    assert_true(json_is_false(json_object_get(va, "crashed")));
    assert_int_equal(summary_count("starts", NULL), 3);
    assert_contains(text_string(&result.out), "Reservations and mappings: share one budget");
}

TEST(the_probe_recognises_separate_budgets_and_another_ceiling) {
    const json_t *va = probe("--soft va=41GiB,va-shared=0,gran=2MiB", 0);
    assert_in_range(json_get_count(va, "ceiling_bytes"), 41 * GIB - 32 * MIB, 41 * GIB);
    assert_true(json_is_false(json_object_get(va, "shared_budget")));
    assert_null(json_object_get(va, "free_bytes_at_failure"));
}

TEST(a_ceiling_below_vram_is_measured_too) {
    const json_t *va = probe("--soft va=600MiB", 0);
    assert_in_range(json_get_count(va, "ceiling_bytes"), 568 * MIB, 600 * MIB);
    assert_true(json_get_flag(va, "shared_budget"));
}

TEST(a_phase_that_our_own_cap_stopped_is_inconclusive) {
    const json_t *va = probe("--soft va=256GiB --va-cap 100GiB --vram 64MiB", 0);
    assert_string_equal(outcome_of(va, 1), "inconclusive");
    assert_string_equal(outcome_of(va, 2), "inconclusive");
    assert_int_equal(json_get_count(va, "at_least_bytes"), 100 * GIB);
    assert_true(!json_object_get(va, "ceiling_bytes") && !json_object_get(va, "shared_budget"));
    JSON_EACH (phase, json_object_get(va, "phases"))
        assert_true(json_get_count(phase, "reserved_bytes") <= 100 * GIB &&
                    json_get_count(phase, "mapped_bytes") <= 64 * MIB);
}

TEST(neither_a_small_vram_limit_nor_a_transient_refusal_decides_whether_the_budget_is_shared) {
    assert_null(json_object_get(probe("--soft va=256GiB --vram 1MiB", 0), "shared_budget"));
    const json_t *va = probe("--soft va=256GiB,va-shared=0 --inject fail,at=alloc,rate=0.01", 0);
    assert_false(json_get_flag(va, "shared_budget"));
}

/* HIP crashes when its null stream is refused. */
TEST(a_crash_in_place_of_an_error_code_is_a_finding) {
    const json_t *va = probe("--soft va=256GiB --inject fail,at=queue-create", 1);
    assert_true(json_get_flag(va, "crashed"));
    assert_string_equal(outcome_of(va, 0), "crashed");
    assert_string_equal(outcome_of(va, 1), "refused");
    assert_true(json_get_flag(finding_at(0), "injected"));
    assert_contains(finding_file(0, "program"), "allow_oom");
}

TEST(the_probe_is_refused_without_vmm_or_with_bad_arguments) {
    if (release_is_tested(RELEASE_6_0))
        assert_int_equal(
            command_run("probe va --backend soft --out run --runtime %s", release_library(&releases[RELEASE_6_0])), 3);
    assert_int_equal(command_run("probe --backend soft", NULL), 2);
    probe("--backend soft --va-cap 1MiB", 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_probe_measures_the_ceiling_and_the_shared_budget),
        cmocka_unit_test(the_probe_recognises_separate_budgets_and_another_ceiling),
        cmocka_unit_test(a_ceiling_below_vram_is_measured_too),
        cmocka_unit_test(a_phase_that_our_own_cap_stopped_is_inconclusive),
        cmocka_unit_test(neither_a_small_vram_limit_nor_a_transient_refusal_decides_whether_the_budget_is_shared),
        cmocka_unit_test(a_crash_in_place_of_an_error_code_is_a_finding),
        cmocka_unit_test(the_probe_is_refused_without_vmm_or_with_bad_arguments),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
