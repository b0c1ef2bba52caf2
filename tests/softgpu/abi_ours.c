#include "softgpu/comgr.h"
#include "softgpu/hsa.h"

#include "tests/softgpu/abi_facts.h"

const struct abi_fact *abi_our_facts(void) {
    return abi_facts;
}
