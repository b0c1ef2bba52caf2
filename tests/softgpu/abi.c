#include <amd_comgr/amd_comgr.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>

/* These declare the vendor's functions again, so a prototype that differs doesn't compile.
 * clang-tidy would object to the repetition, and to our names for the parameters. */
#ifndef __clang_analyzer__
#include "softgpu/comgr_calls.h"
#include "softgpu/hsa_calls.h"
#endif

#include "base/memory.h"
#include "tests/softgpu/abi_facts.h"
#include "tests/test.h"

TEST(our_constants_and_layouts_are_the_vendors) {
    assert_string_equal(abi_facts[0].name, "HSA_STATUS_SUCCESS");
    for (size_t i = 0; i < COUNT_OF(abi_facts); i++)
        if (abi_our_facts()[i].value != abi_facts[i].value)
            fail_msg("%s is %ju, but should be %ju", abi_facts[i].name, (uintmax_t)abi_our_facts()[i].value,
                     (uintmax_t)abi_facts[i].value);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_constants_and_layouts_are_the_vendors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
