/* Our declarations against the headers of one release of HIP. It is built for the oldest and for the newest. */
#include "tests/runtime/signatures.h"

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

_Static_assert(HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR == RELEASE, "these are another release's headers");

#if HIP_VERSION_MAJOR < 6
#define NEWER_FUNCTIONS(X)
#define DEVICE struct abi_hip_device
#else
#define NEWER_FUNCTIONS ABI_HIP_6_FUNCTIONS
#define DEVICE struct abi_hip_device_r0600
/* The header gives this name to the R0600 call. The symbol of that name is bound only on releases without that call. */
#undef hipGetDeviceProperties
hipError_t hipGetDeviceProperties(struct abi_hip_device *properties, int device);
#endif

#define ALL_FUNCTIONS(X)                                                                                               \
    ABI_SHARED_FUNCTIONS(X##_SHARED)                                                                                   \
    ABI_HIP_FUNCTIONS(X##_HIP) NEWER_FUNCTIONS(X##_HIP) ABI_HIPRTC_FUNCTIONS(X##_HIPRTC)
#define OUR_SHARED ABI_SHARED_MEMBER
#define OUR_HIP ABI_MEMBER
#define OUR_HIPRTC(name, ...) ABI_MEMBER(hiprtc_##name, __VA_ARGS__)
#define THEIR_SHARED THEIR_MEMBER
#define THEIR_HIP THEIR_MEMBER
#define THEIR_HIPRTC(name, ...) THEIR_MEMBER(hiprtc_##name, __VA_ARGS__)

struct our_functions {
    ALL_FUNCTIONS(OUR)
} our_functions;

struct their_functions {
    ALL_FUNCTIONS(THEIR)
} their_functions;

TEST(functions_take_what_the_header_says) {
    assert_int_equal(signatures_compare(), sizeof our_functions / sizeof(void *));
}

TEST(structures_have_the_headers_layout) {
#if HIP_VERSION_MAJOR >= 6
    assert_same_field(struct abi_allocation, type, hipMemAllocationProp, type);
    assert_same_field(struct abi_allocation, handle_types, hipMemAllocationProp, requestedHandleType);
    assert_same_field(struct abi_allocation, location, hipMemAllocationProp, location);
#endif
    assert_same_field(struct abi_access, location.type, hipMemAccessDesc, location.type);
    assert_same_field(struct abi_access, location.id, hipMemAccessDesc, location.id);
    assert_same_field(struct abi_access, flags, hipMemAccessDesc, flags);
    assert_same_field(DEVICE, name, hipDeviceProp_t, name);
    assert_same_field(DEVICE, memory, hipDeviceProp_t, totalGlobalMem);
    assert_same_field(DEVICE, target, hipDeviceProp_t, gcnArchName);
    assert_int_equal(sizeof(DEVICE), sizeof(hipDeviceProp_t));
    assert_true(sizeof(struct abi_allocation) >= sizeof(hipMemAllocationProp));
}

TEST(constants_have_the_headers_values) {
    assert_int_equal(ABI_ALLOCATION_PINNED, hipMemAllocationTypePinned);
    assert_int_equal(ABI_LOCATION_DEVICE, hipMemLocationTypeDevice);
    assert_int_equal(ABI_HANDLE_DESCRIPTOR, hipMemHandleTypePosixFileDescriptor);
    assert_int_equal(ABI_GRANULARITY_MINIMUM, hipMemAllocationGranularityMinimum);
    assert_int_equal(ABI_HOST_PORTABLE, hipHostMallocPortable);
    assert_int_equal(ABI_HOST_MAPPED, hipHostMallocMapped);
    assert_int_equal(ABI_HIP_HAS_POOLS, hipDeviceAttributeMemoryPoolsSupported);
    assert_int_equal(RUNTIME_INVALID_VALUE, hipErrorInvalidValue);
    assert_int_equal(RUNTIME_OUT_OF_MEMORY, hipErrorOutOfMemory);
    assert_int_equal(RUNTIME_NO_DEVICE, hipErrorNoDevice);
    assert_int_equal(RUNTIME_NOT_READY, hipErrorNotReady);
    assert_int_equal(RUNTIME_NOT_SUPPORTED, hipErrorNotSupported);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_take_what_the_header_says),
        cmocka_unit_test(structures_have_the_headers_layout),
        cmocka_unit_test(constants_have_the_headers_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
