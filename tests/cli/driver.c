/* The checks against the software driver's state, with HIP 7.2 and AMD's ROCr. */
#include "collector/json.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <glob.h>

#define POOL "a = malloc_async size=4KiB;fill addr=a size=4KiB;free_async addr=a;stream_sync"
#define USE "d = malloc size=4KiB;fill addr=d size=4KiB;stream_sync"

static int replay_on(size_t release, const char *options, const char *lines) {
    char words[2 * PATH_MAX];
    TEXT_SET(words, "--runtime %s %s", release_library(&releases[release]), options);
    return command_replay(words, lines);
}

static void expect_injected(const char *kind, const char *reason) {
    assert_int_equal(result.status, 1);
    assert_int_equal(finding_count(), 1);
    assert_string_equal(finding_text(0, "kind"), kind);
    assert_contains(finding_text(0, "signature"), reason);
    assert_true(json_get_flag(finding_at(0), "injected"));
}

/* On the small card the pool can't give its piece back, but still counts it as free. */
TEST(what_a_pool_keeps_for_later_is_no_leak) {
    assert_int_equal(replay_on(RELEASE_7_2, "", "pool_threshold size=1GiB;" POOL), 0);
    assert_int_equal(replay_on(RELEASE_7_2, "--soft vram=256MiB", POOL ";pool_trim size=0"), 0);
}

/* HIP takes no notice that the unmap of the piece failed. */
TEST(what_a_pool_loses_is_a_leak) {
    replay_on(RELEASE_7_2, "--inject fail,at=driver,call=gem-va,after=1", POOL);
    expect_injected("leak", "pool-memory");
}

TEST(what_rocr_leaves_in_the_driver_is_a_leak) {
    replay_on(RELEASE_7_2, "--inject fail,at=driver,call=gem-close",
              "p = reserve size=1gran;h = create size=1gran;map addr=p size=1gran handle=h");
    expect_injected("leak", "driver-buffer");
}

TEST(a_schedulers_choice_of_real_cards_hides_no_software_gpu) {
    assert_int_equal(replay_on(RELEASE_7_2, "--env ROCR_VISIBLE_DEVICES=3", USE), 0);
}

/* ROCr 5.2 learns of a queue's error through an older interface. */
TEST(an_error_of_a_queue_reaches_hip) {
    replay_on(RELEASE_7_2, "--inject exception,at=dispatch", USE);
    expect_injected("gpu-exception", "illegal-instruction");
    if (release_is_tested(RELEASE_5_2)) {
        replay_on(RELEASE_5_2, "--inject exception,at=dispatch", USE);
        expect_injected("gpu-exception", "illegal-instruction");
    }
}

/* tests/softgpu/ covers the other targets, with ROCr and no HIP. */
TEST(the_newest_targets_run_a_program_and_their_builtins_are_cached) {
    static const char *const targets[] = {"gfx942", "gfx1201"};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        char options[64];
        glob_t entries;
        TEXT_SET(options, "--soft isa=%s --env HIPSHAKE_CACHE=%s", targets[i], targets[i]);
        assert_int_equal(replay_on(RELEASE_7_2, options,
                                   USE ";h = host_alloc size=4KiB;copy dst=h src=d size=4KiB;check addr=h size=4KiB"),
                         0);
        assert_int_equal(summary_count("bytes_checked", NULL), 4096);
        const json_t *gpu = json_object_get(json_object_get(result.summary, "environment"), "gpu");
        assert_contains(json_get_text(gpu, "target"), targets[i]);
        TEXT_SET(options, "%s/comgr/[0-9a-f]*", targets[i]);
        assert_int_equal(glob(options, 0, NULL, &entries), 0);
        globfree(&entries);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_pool_keeps_for_later_is_no_leak),
        cmocka_unit_test(what_a_pool_loses_is_a_leak),
        cmocka_unit_test(what_rocr_leaves_in_the_driver_is_a_leak),
        cmocka_unit_test(a_schedulers_choice_of_real_cards_hides_no_software_gpu),
        cmocka_unit_test(an_error_of_a_queue_reaches_hip),
        cmocka_unit_test(the_newest_targets_run_a_program_and_their_builtins_are_cached),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
