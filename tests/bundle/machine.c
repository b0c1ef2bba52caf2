/* On a made-up /sys and ROCm, laid out as amdgpu and ROCm's packages do. */
#include "repro/bundle/machine.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "tests/test.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define GPU "sys/devices/pci0000:00/0000:03:00.0/"
#define LIBRARY "rocm/lib/libamdhip64.so.6"

static char scratch[PATH_MAX];
static struct text text;
static struct error error;

static void put(const char *path, const char *content) {
    char folder[PATH_MAX];
    TEXT_SET(folder, "%.*s", (int)(strrchr(path, '/') - path), path);
    assert_true(file_make_folder(folder, &error) && file_write(path, content, strlen(content), &error));
    assert_int_equal(chmod(path, 0755), 0);
}

static int set_up(void **state) {
    (void)state;
    TEXT_SET(scratch, "%s/tests/bundle/scratch-XXXXXX", TEST_BUILD_DIR);
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static int tear_down(void **state) {
    (void)state;
    text_free(&text);
    file_remove_tree(scratch);
    return 0;
}

TEST(versions_and_parameters_are_read_and_serial_numbers_are_not) {
    put("sys/module/ttm/parameters/pages_limit", "7\n");
    machine_print_driver(".", "hip", &text);
    assert_int_equal(text.length, 0);
    put("sys/module/amdgpu/version", "6.10.5\n");
    put("sys/module/amdgpu/parameters/noretry", "-1\n");
    put("sys/module/amdgpu/parameters/unreadable/x", "");
    put(GPU "vbios_version", "113-D4120100-100\n");
    put(GPU "fw_version/mec_fw_version", "0x00000074\n");
    put(GPU "unique_id", "5ec2e7\n");
    put(GPU "serial_number", "5ec2e7\n");
    put("sys/bus/pci/drivers/amdgpu/bind", "");
    assert_int_equal(symlink("../../../../../" GPU, "sys/bus/pci/drivers/amdgpu/0000:03:00.0"), 0);
    put("sys/class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 8\n");
    put("sys/class/kfd/kfd/topology/nodes/1/properties", "fw_version 116\nunique_id 5\nsdma_fw_version 83\n");
    machine_print_driver(".", "hip", &text);
    assert_string_equal(text.bytes,
                        "Driver\n/sys/module/amdgpu/version: 6.10.5\n\n"
                        "GPUs\n/sys/bus/pci/drivers/amdgpu/0000:03:00.0/vbios_version: 113-D4120100-100\n\n"
                        "Firmware\n/sys/bus/pci/drivers/amdgpu/0000:03:00.0/fw_version/mec_fw_version: 0x00000074\n\n"
                        "Compute nodes\n"
                        "/sys/class/kfd/kfd/topology/nodes/1/properties: fw_version 116, sdma_fw_version 83\n\n"
                        "Module parameters\n/sys/module/amdgpu/parameters/noretry: -1\n"
                        "/sys/module/amdgpu/parameters/unreadable: (not readable)\n"
                        "/sys/module/ttm/parameters/pages_limit: 7\n");
}

TEST(the_release_and_rocminfo_are_those_beside_the_library) {
    put(LIBRARY, "");
    put("rocm/.info/version", "6.3.3-74\n");
    put("rocm/bin/rocminfo", "#!/bin/sh\necho \" $1\"\n");
    machine_print_rocm_version(LIBRARY, &text);
    assert_true(machine_run_rocminfo(LIBRARY, 200 * SECOND, &text, &error));
    assert_string_equal(text.bytes, "6.3.3-74 --support\n");
}

TEST(a_rocminfo_that_fails_or_hangs_is_reported) {
    put(LIBRARY, "");
    put("rocm/bin/rocminfo", "#!/bin/sh\necho no module >&2; exit 1\n");
    assert_false(machine_run_rocminfo(LIBRARY, 200 * SECOND, &text, &error));
    assert_string_equal(text.bytes, "no module\n");
    put("rocm/bin/rocminfo", "#!/bin/sh\nexec sleep 1000\n");
    assert_false(machine_run_rocminfo(LIBRARY, 50 * MILLISECOND, &text, &error));
    assert_contains(error.message, "did not end");
}

#define FRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(versions_and_parameters_are_read_and_serial_numbers_are_not),
        FRESH(the_release_and_rocminfo_are_those_beside_the_library),
        FRESH(a_rocminfo_that_fails_or_hangs_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
