/* Opening a runtime and probing it, on each HIP release over softgpu. */
#include "stress/runtime/capabilities.h"
#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "lib/kernels/images.h"
#include "softgpu/observer.h"
#include "softgpu/settings.h"
#include "tests/runtime/tested_runtime.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct capabilities capabilities;
static struct error error;
static char scratch[PATH_MAX];

static struct runtime *capabilities_with(const char *shape) {
    setenv(SOFTGPU_SHAPE_VARIABLE, shape, 1);
    struct runtime *runtime = tested_runtime_open();
    capabilities_probe(runtime, &capabilities);
    return runtime;
}

static void assert_stops_at(enum capability_step step, const char *reason) {
    assert_contains(capabilities.why_not, reason);
    assert_int_equal(capabilities.step, step);
}

static void assert_complete(void) {
    assert_string_equal(capabilities.why_not, "");
    assert_int_equal(capabilities.step, CAPABILITY_STEPS);
}

static void assert_refused(const char *reason) {
    assert_null(runtime_open(&tested_runtime.options, &error));
    assert_contains(error.message, reason);
}

TEST(a_probe_finds_what_the_release_can_do) {
    struct runtime *runtime = capabilities_with("gpus=2,vram=3GiB,isa=gfx90a:sramecc+:xnack-");
    const struct release *release = tested_runtime.release;
    if (!release->vmm)
        assert_stops_at(CAPABILITY_VMM, "stub");
    else if (!release->sharing)
        assert_stops_at(CAPABILITY_SHARING, "hipErrorNotSupported");
    else
        assert_complete();
    assert_true(capabilities.major == release->major && capabilities.minor == release->minor);
    assert_true(capabilities.devices == 2 && capabilities.alike_devices == 2);
    assert_string_equal(capabilities.device.target, "gfx90a:sramecc+:xnack-");
    assert_int_equal(capabilities.device.memory, 3 * GIB);
    assert_int_equal(capabilities.granularity != 0, release->vmm);
    assert_int_equal(capabilities.import_by_value, release->major >= 7);
    const struct image *image = images_find_amd("gfx90a");
    assert_memory_equal(capabilities_kernel_image(BACKEND_SOFT, &capabilities, &error), image->bytes, image->size);
    struct softgpu_census census = runtime->observer->census();
    assert_int_equal(census.mappings, 0);
}

/* HIP reads this variable as it starts. */
TEST(opening_does_not_start_the_runtime_and_no_device_has_a_next_step) {
    struct runtime *runtime = tested_runtime_open();
    assert_string_equal(runtime_status_name(runtime, RUNTIME_NO_DEVICE), "hipErrorNoDevice");
    setenv("HIP_VISIBLE_DEVICES", "-1", 1);
    capabilities_probe(runtime, &capabilities);
    assert_stops_at(CAPABILITY_DEVICE, "finds no GPU");
    assert_contains(capabilities.why_not, "HIP_VISIBLE_DEVICES");
}

TEST(kernels_that_corrupt_data_fail_the_probe) {
    setenv(SOFTGPU_INJECT_VARIABLE, "corrupt,at=dispatch,rate=1", 1);
    capabilities_with("");
    assert_stops_at(CAPABILITY_KERNELS, "the kernels do not work on this device: a ");
}

TEST(a_missing_library_is_named) {
    tested_runtime.options.library = "/no/such/libamdhip64.so.6";
    assert_refused("cannot load the runtime: /no/such/libamdhip64.so.6");
}

TEST(a_library_of_another_kind_is_refused) {
    tested_runtime.options.library = "libm.so.6";
    assert_refused("libm.so.6 is not a libamdhip64");
    tested_runtime.options.backend = BACKEND_CUDA;
    assert_refused("libm.so.6 is not a libcuda");
}

/* A target with no prebuilt image: gfx1100 where the build's clang is too old for it, else gfx1201. */
static void capabilities_unbuilt_target(const char *cache) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", scratch, cache);
    setenv("HIPSHAKE_CACHE", path, 1);
    setenv("TMPDIR", scratch, 1);
    capabilities_with(images_find_amd("gfx1100") ? "isa=gfx1201" : "isa=gfx1100");
}

static ino_t inode_of(const char *path) {
    struct stat status = {0};
    assert_int_equal(stat(path, &status), 0);
    return status.st_ino;
}

/* A process probes once, so the first probe is a child's. */
static void probe_unbuilt_target_in_a_child(const char *cache, struct capabilities *result) {
    fflush(NULL);
    if (fork() == 0) {
        capabilities_unbuilt_target(cache);
        *result = capabilities;
        _exit(0);
    }
    int status = -1;
    assert_true(wait(&status) > 0 && status == 0);
}

TEST(an_unbuilt_target_is_compiled_once_into_the_cache) {
    struct capabilities *first = mmap(NULL, sizeof *first, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    probe_unbuilt_target_in_a_child("cache", first);
    ino_t compiled = inode_of(first->kernels_file);
    capabilities_unbuilt_target("cache");
    assert_complete();
    assert_contains(capabilities.kernels_file, "/cache/kernels/");
    assert_memory_equal(capabilities_kernel_image(BACKEND_SOFT, &capabilities, &error), "\177ELF", 4);
    assert_int_equal(inode_of(capabilities.kernels_file), compiled);
}

TEST(without_a_cache_compiled_kernels_go_to_tmpdir) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/file", scratch);
    assert_true(file_write(path, "", 0, &error));
    capabilities_unbuilt_target("file");
    assert_complete();
    TEXT_SET(path, "%s/hipshake-", scratch);
    assert_true(text_starts_with(capabilities.kernels_file, path));
    assert_int_equal(remove(capabilities.kernels_file), 0);
    assert_null(capabilities_kernel_image(BACKEND_SOFT, &capabilities, &error));
    assert_contains(error.message, capabilities.kernels_file);
}

int main(int count, char **arguments) {
    const struct CMUnitTest everywhere[] = {
        cmocka_unit_test(a_probe_finds_what_the_release_can_do),
        cmocka_unit_test(opening_does_not_start_the_runtime_and_no_device_has_a_next_step),
    };
    const struct CMUnitTest once[] = {
        cmocka_unit_test(kernels_that_corrupt_data_fail_the_probe),
        cmocka_unit_test(a_missing_library_is_named),
        cmocka_unit_test(a_library_of_another_kind_is_refused),
        cmocka_unit_test(without_a_cache_compiled_kernels_go_to_tmpdir),
    };
    const struct CMUnitTest compiling = cmocka_unit_test(an_unbuilt_target_is_compiled_once_into_the_cache);
    if (count != 2) {
        fprintf(stderr, "usage: %s HIP-VERSION\n", arguments[0]);
        return 2;
    }
    struct tested_runtime tested = tested_runtime_on_softgpu(arguments[1]);
    char folder[] = "probe-XXXXXX";
    if (!mkdtemp(folder) || !realpath(folder, scratch))
        return EXIT_FAILURE;
    int failures = tested_runtime_run(tested, everywhere, COUNT_OF(everywhere));
    if (strcmp(arguments[1], releases[RELEASE_6_3].version) == 0)
        failures += tested_runtime_run(tested, once, COUNT_OF(once));
    if (tested.release->is_root)
        failures += tested_runtime_run(tested, &compiling, 1);
    file_remove_tree(scratch);
    return failures != 0;
}
