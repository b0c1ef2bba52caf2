// Stands in for the header of that name in ROCm's hip-tests, with the few names that a case from emit-c uses.
#pragma once

#include <catch2/catch.hpp>
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>

#define HIP_CHECK_ERROR(call, expected) REQUIRE((call) == (expected))
#define HIP_CHECK(call) HIP_CHECK_ERROR(call, hipSuccess)
#define HIP_ASSERT(condition) REQUIRE((condition))
#define HIPASSERT(condition) ((condition) ? (void)0 : std::abort())
#define HIPCHECK(call) HIPASSERT((call) == hipSuccess)

namespace HipTest {
inline int getDeviceCount() {
    int count = 0;
    HIP_CHECK(hipGetDeviceCount(&count));
    return count;
}

inline void HIP_SKIP_TEST(const char *reason) { std::puts(reason); }
} // namespace HipTest
