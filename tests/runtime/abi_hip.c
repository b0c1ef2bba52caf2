/* Our declarations against the headers of HIP 5.2. The layouts of HIP 6 are tested by calling its libraries. */
#include "tests/runtime/signatures.h"

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

_Static_assert(HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR == 2, "this test needs the headers of HIP 5.2");

#define ALL_FUNCTIONS(X) ABI_SHARED_FUNCTIONS(X##_SHARED) ABI_HIP_FUNCTIONS(X##_HIP) ABI_HIPRTC_FUNCTIONS(X##_HIPRTC)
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
    assert_same_field(union abi_allocation, hip_5_2.type, hipMemAllocationProp, type);
    assert_same_field(union abi_allocation, hip_5_2.handle_types, hipMemAllocationProp, requestedHandleType);
    assert_same_field(union abi_allocation, hip_5_2.location, hipMemAllocationProp, location);
    assert_same_field(struct abi_access, location.type, hipMemAccessDesc, location.type);
    assert_same_field(struct abi_access, location.id, hipMemAccessDesc, location.id);
    assert_same_field(struct abi_access, flags, hipMemAccessDesc, flags);
    assert_same_field(struct abi_hip_copy_3d, from.surface.address, hipMemcpy3DParms, srcPtr.ptr);
    assert_same_field(struct abi_hip_copy_3d, to.surface.pitch, hipMemcpy3DParms, dstPtr.pitch);
    assert_same_field(struct abi_hip_copy_3d, to.surface.rows, hipMemcpy3DParms, dstPtr.ysize);
    assert_same_field(struct abi_hip_copy_3d, extent.depth, hipMemcpy3DParms, extent.depth);
    assert_same_field(struct abi_hip_copy_3d, kind, hipMemcpy3DParms, kind);
    assert_same_field(struct abi_hip_device, name, hipDeviceProp_t, name);
    assert_same_field(struct abi_hip_device, memory, hipDeviceProp_t, totalGlobalMem);
    assert_same_field(struct abi_hip_device, target, hipDeviceProp_t, gcnArchName);
}

TEST(constants_have_the_headers_values) {
    assert_int_equal(ABI_ALLOCATION_PINNED, hipMemAllocationTypePinned);
    assert_int_equal(ABI_LOCATION_DEVICE, hipMemLocationTypeDevice);
    assert_int_equal(ABI_HANDLE_DESCRIPTOR, hipMemHandleTypePosixFileDescriptor);
    assert_int_equal(ABI_GRANULARITY_MINIMUM, hipMemAllocationGranularityMinimum);
    assert_int_equal(ABI_HOST_PORTABLE, hipHostMallocPortable);
    assert_int_equal(ABI_HOST_MAPPED, hipHostMallocMapped);
    assert_int_equal(ABI_HIP_HOST_TO_HOST, hipMemcpyHostToHost);
    assert_int_equal(ABI_HIP_HOST_TO_DEVICE, hipMemcpyHostToDevice);
    assert_int_equal(ABI_HIP_DEVICE_TO_HOST, hipMemcpyDeviceToHost);
    assert_int_equal(ABI_HIP_DEVICE_TO_DEVICE, hipMemcpyDeviceToDevice);
    assert_int_equal(ABI_HIP_DEFAULT, hipMemcpyDefault);
    assert_int_equal(ABI_HIP_HAS_POOLS, hipDeviceAttributeMemoryPoolsSupported);
    assert_true(hipMemPoolAttrReleaseThreshold == 4 && hipMemPoolAttrReservedMemCurrent == 5 &&
                hipMemPoolAttrUsedMemCurrent == 7);
    assert_true(hipStreamCaptureModeThreadLocal == 1 && hipStreamCaptureModeRelaxed == 2 &&
                (uint64_t)hipStreamPerThread == 2);
    assert_int_equal(RUNTIME_INVALID_VALUE, hipErrorInvalidValue);
    assert_int_equal(RUNTIME_OUT_OF_MEMORY, hipErrorOutOfMemory);
    assert_int_equal(RUNTIME_NO_DEVICE, hipErrorNoDevice);
    assert_int_equal(RUNTIME_NOT_READY, hipErrorNotReady);
    assert_int_equal(RUNTIME_NOT_SUPPORTED, hipErrorNotSupported);
    assert_true(hipStreamNonBlocking == 1 && hipEventBlockingSync == 1 && hipEventDisableTiming == 2);
    assert_true(hipMemAccessFlagsProtRead == 1 && hipMemAccessFlagsProtReadWrite == 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_take_what_the_header_says),
        cmocka_unit_test(structures_have_the_headers_layout),
        cmocka_unit_test(constants_have_the_headers_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
