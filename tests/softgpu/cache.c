/* The start-up cache, on real HIP. comgr can't compile without a temporary folder, so a start that succeeds with none
 * has compiled nothing. */
#include "lib/base/file.h"
#include "softgpu/prepare.h"
#include "tests/releases.h"
#include "tests/softgpu/rig.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <unistd.h>

enum { NO_STREAM = 9 };

static char scratch[PATH_MAX], cache[PATH_MAX];
static const char *library;

static void *must_find(void *handle, const char *name) {
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (!symbol) {
        print_error("%s\n", dlerror());
        abort();
    }
    return symbol;
}

static void start_hip(const char *temporary) {
    setenv("TMPDIR", temporary, 1);
    setenv("HIPSHAKE_CACHE", cache, 1);
    struct error error;
    assert_true(softgpu_prepare(library, &error));
    int (*create_stream)(void **, unsigned) =
        must_find(dlopen(library, RTLD_NOW | RTLD_LOCAL), "hipStreamCreateWithFlags");
    if (create_stream(&(void *){NULL}, 1) != 0)
        _exit(NO_STREAM);
}

static void start_able_to_compile(void) {
    start_hip(scratch);
}

static void start_unable_to_compile(void) {
    start_hip("/dev/null/none");
}

static void start(void (*how)(void), int status) {
    rig_run(how, (struct rig_settings){0}, status);
}

static void begin_with(size_t release, const char *cache_name) {
    library = release_library(&releases[release]);
    TEXT_SET(cache, "%s/%s", scratch, cache_name);
}

TEST(a_second_start_compiles_nothing_on_any_release) {
    for (size_t i = 0; i < RELEASE_COUNT_TESTED; i++) {
        begin_with(i, "all");
        start(start_unable_to_compile, NO_STREAM);
        start(start_able_to_compile, 0);
        start(start_unable_to_compile, 0);
    }
}

static void start_cold_and_unable_to_compile(void) {
    setenv("AMD_COMGR_CACHE", "0", 1);
    start_unable_to_compile();
}

TEST(a_cold_start_does_without_the_cache) {
    begin_with(RELEASE_6_3, "all");
    start(start_able_to_compile, 0);
    start(start_cold_and_unable_to_compile, NO_STREAM);
}

static void damage(const char *path, bool cut_short) {
    struct text bytes = {0};
    struct error error;
    assert_true(file_read(path, GIB, &bytes, &error));
    bytes.bytes[bytes.length / 2] ^= 1;
    assert_true(file_write(path, bytes.bytes, cut_short ? 5 : bytes.length, &error));
    text_free(&bytes);
}

TEST(damaged_entries_are_ignored_and_rewritten) {
    begin_with(RELEASE_6_3, "damaged");
    start(start_able_to_compile, 0);
    char pattern[PATH_MAX];
    TEXT_SET(pattern, "%s/comgr/*", cache);
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (int cut_short = 0; cut_short < 2; cut_short++) {
        for (size_t i = 0; i < files.gl_pathc; i++)
            damage(files.gl_pathv[i], cut_short);
        start(start_unable_to_compile, NO_STREAM);
        start(start_able_to_compile, 0);
        start(start_unable_to_compile, 0);
    }
    globfree(&files);
}

TEST(eight_cold_starts_at_once_leave_a_cache_that_works) {
    begin_with(RELEASE_6_3, "crowded");
    static struct rig_child children[8];
    for (size_t i = 0; i < COUNT_OF(children); i++)
        children[i] = rig_start(start_able_to_compile, (struct rig_settings){0});
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        rig_wait(&children[i]);
        assert_int_equal(children[i].status, 0);
    }
    start(start_unable_to_compile, 0);
}

TEST(hip_starts_when_the_cache_cannot_be_written) {
    begin_with(RELEASE_6_3, "");
    TEXT_SET(cache, "/dev/null/none");
    start(start_able_to_compile, 0);
}

static int make_scratch(void **state) {
    (void)state;
    TEXT_SET(scratch, TEST_BUILD_DIR "/cache-test-XXXXXX");
    return !mkdtemp(scratch);
}

static int remove_scratch(void **state) {
    (void)state;
    file_remove_tree(scratch);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_start_compiles_nothing_on_any_release),
        cmocka_unit_test(a_cold_start_does_without_the_cache),
        cmocka_unit_test(damaged_entries_are_ignored_and_rewritten),
        cmocka_unit_test(eight_cold_starts_at_once_leave_a_cache_that_works),
        cmocka_unit_test(hip_starts_when_the_cache_cannot_be_written),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
