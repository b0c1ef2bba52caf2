#include "lib/kernels/images.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "tests/test.h"

#include <elf.h>

/* From LLVM's description of AMDGPU code objects. A feature is unsupported (0), any (1), off (2) or on (3). */
enum { OS_ABI_HSA = 64, CODE_OBJECT_4 = 2, XNACK_BIT = 8, SRAMECC_BIT = 10 };

static bool holds(const struct image *image, const char *string) {
    return memmem(image->bytes, image->size, string, strlen(string));
}

TEST(amd_images_are_version_4_for_any_feature_setting) {
    assert_non_null(images_amd[0].processor);
    for (const struct image *image = images_amd; image->processor; image++) {
        Elf64_Ehdr header;
        memcpy(&header, image->bytes, sizeof header);
        assert_memory_equal(header.e_ident, ELFMAG, SELFMAG);
        assert_int_equal(header.e_type, ET_DYN);
        assert_int_equal(header.e_machine, EM_AMDGPU);
        assert_int_equal(header.e_ident[EI_OSABI], OS_ABI_HSA);
        assert_int_equal(header.e_ident[EI_ABIVERSION], CODE_OBJECT_4);
        assert_in_range(header.e_flags >> XNACK_BIT & 3, 0, 1);
        assert_in_range(header.e_flags >> SRAMECC_BIT & 3, 0, 1);
        assert_true(header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize <= image->size);
        assert_true(holds(image, image->processor));
        assert_true(holds(image, "hipshake_fill.kd") && holds(image, "hipshake_check.kd"));
    }
}

TEST(a_target_finds_its_processor_whatever_its_features) {
    assert_string_equal(images_find_amd("gfx90a:sramecc+:xnack-")->processor, "gfx90a");
    assert_string_equal(images_find_amd("gfx900")->processor, "gfx900");
    assert_string_equal(images_find_amd("gfx1030")->processor, "gfx1030");
    assert_null(images_find_amd("gfx103"));
    assert_null(images_find_amd("gfx10300"));
    assert_null(images_find_amd("gfx803"));
    assert_null(images_find_amd(""));
}

TEST(the_ptx_suits_old_drivers_and_needs_no_library) {
    assert_contains(images_ptx, "\n.version 4.");
    assert_contains(images_ptx, "\n.target sm_50");
    assert_contains(images_ptx, ".entry hipshake_fill(");
    assert_contains(images_ptx, ".entry hipshake_check(");
    assert_null(strstr(images_ptx, ".extern"));
}

TEST(the_embedded_source_is_the_file) {
    struct text source = {0};
    struct error error;
    assert_true(file_read(TEST_SOURCE_DIR "/lib/kernels/source.h", MIB, &source, &error));
    assert_string_equal(images_source, text_string(&source));
    text_free(&source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amd_images_are_version_4_for_any_feature_setting),
        cmocka_unit_test(a_target_finds_its_processor_whatever_its_features),
        cmocka_unit_test(the_ptx_suits_old_drivers_and_needs_no_library),
        cmocka_unit_test(the_embedded_source_is_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
