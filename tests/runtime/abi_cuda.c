/* Our declarations against cuda.h. */
#include "tests/runtime/signatures.h"

#include <cuda.h>

#define THEIR_SHARED_MEMBER(name, hip, cuda, ...) THEIR_MEMBER(name, cuda)

struct our_functions {
    ABI_SHARED_FUNCTIONS(ABI_SHARED_MEMBER)
    ABI_CUDA_FUNCTIONS(ABI_MEMBER)
} our_functions;

struct their_functions {
    ABI_SHARED_FUNCTIONS(THEIR_SHARED_MEMBER)
    ABI_CUDA_FUNCTIONS(THEIR_MEMBER)
} their_functions;

TEST(the_driver_functions_take_what_the_header_says) {
    assert_int_equal(signatures_compare(), sizeof their_functions / sizeof(void *));
}

/* The header renames a function that has a newer form, and the library keeps the old one under the plain name. */
#define EXPANDED(symbol) #symbol
#define ASSERT_CURRENT(name, symbol, ...) assert_string_equal(#symbol, EXPANDED(symbol));
#define ASSERT_SHARED_CURRENT(name, hip, cuda, ...) assert_string_equal(#cuda, EXPANDED(cuda));

TEST(symbols_are_the_forms_that_the_header_picks){ABI_SHARED_FUNCTIONS(ASSERT_SHARED_CURRENT)
                                                      ABI_CUDA_FUNCTIONS(ASSERT_CURRENT)}

TEST(the_driver_structures_have_the_headers_layout) {
    assert_same_field(struct abi_allocation, type, CUmemAllocationProp, type);
    assert_same_field(struct abi_allocation, handle_types, CUmemAllocationProp, requestedHandleTypes);
    assert_same_field(struct abi_allocation, location, CUmemAllocationProp, location);
    assert_same_field(struct abi_access, location.type, CUmemAccessDesc, location.type);
    assert_same_field(struct abi_access, location.id, CUmemAccessDesc, location.id);
    assert_same_field(struct abi_access, flags, CUmemAccessDesc, flags);
}

TEST(the_driver_constants_have_the_headers_values) {
    assert_int_equal(ABI_ALLOCATION_PINNED, CU_MEM_ALLOCATION_TYPE_PINNED);
    assert_int_equal(ABI_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
    assert_int_equal(ABI_HANDLE_DESCRIPTOR, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
    assert_int_equal(ABI_GRANULARITY_MINIMUM, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    assert_int_equal(ABI_HOST_PORTABLE, CU_MEMHOSTALLOC_PORTABLE);
    assert_int_equal(ABI_HOST_MAPPED, CU_MEMHOSTALLOC_DEVICEMAP);
    assert_int_equal(ABI_INVALID_DEVICE, CUDA_ERROR_INVALID_DEVICE);
    assert_int_equal(ABI_CUDA_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    assert_int_equal(ABI_CUDA_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    assert_int_equal(ABI_CUDA_HAS_POOLS, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED);
    assert_int_equal(RUNTIME_INVALID_VALUE, CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(RUNTIME_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
    assert_int_equal(RUNTIME_NO_DEVICE, CUDA_ERROR_NO_DEVICE);
    assert_int_equal(RUNTIME_NOT_READY, CUDA_ERROR_NOT_READY);
    assert_int_equal(RUNTIME_NOT_SUPPORTED, CUDA_ERROR_NOT_SUPPORTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_driver_functions_take_what_the_header_says),
        cmocka_unit_test(symbols_are_the_forms_that_the_header_picks),
        cmocka_unit_test(the_driver_structures_have_the_headers_layout),
        cmocka_unit_test(the_driver_constants_have_the_headers_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
