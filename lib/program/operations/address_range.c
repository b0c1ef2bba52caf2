/* Asking which allocation an address lies in. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(RANGE_OK) = {"range.ok", "an address in memory from malloc", OK(TESTS), OK(CUDA)};
RULE(RANGE_OTHER) = {"range.other-memory", "an address in other memory, or in none that the program holds", ANY, ANY,
                     .keeps_objects = true};
RULE(RANGE_NULL) = {"range.null", "a null address", FAIL(TESTS, 0), FAIL(CUDA, 0)};

static void judge_range(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    bool is_null = !call_value(call, ARG_ADDR);
    /* A runtime may keep freed memory for a while, and has allocations of its own anywhere. */
    if (!memory && !is_null)
        model_require_vacant(model, call, call_value(call, ARG_ADDR), 1);
    if (call->null_output)
        return;
    if (is_null)
        call->rule = RULE_RANGE_NULL;
    else
        call->rule = memory && memory->kind == OBJECT_DEVICE_MEMORY ? RULE_RANGE_OK : RULE_RANGE_OTHER;
}

static void expect_range(const struct model *model, struct call *call) {
    (void)model;
    const struct object *memory = call_object(call, ARG_ADDR);
    /* A C file doesn't know the size that follows from a pitch. */
    bool is_pitched = operation_get(memory->maker)->is_pitched;
    call_expect(call, (struct expectation){"the base", IS_EQUAL, .output = 1, .object = memory});
    call_expect(call, (struct expectation){"the size", IS_EQUAL, memory->size, 2, .needs_model = is_pitched});
}

/* clang-format off */

OPERATION(ADDRESS_RANGE) = {
    "address_range", FAMILY_ALLOCATION, {ARG_ADDR},
    .result = TYPE_PROPERTIES, .fields = {{"base"}, {"size"}}, .in_vmm_target = true,
    HIP("hipMemGetAddressRange((hipDeviceptr_t *)&@base, &@size, $addr)"),
    CUDA("cuMemGetAddressRange_v2((CUdeviceptr *)&@base, &@size, $addr)"),
    MOVES({2, RULE_RANGE_OK, .memory = 1 << OBJECT_DEVICE_MEMORY},
          {0, RULE_RANGE_NULL, .script = "address_range addr=null;"}),
    .judge = judge_range, .expect = expect_range,
};
