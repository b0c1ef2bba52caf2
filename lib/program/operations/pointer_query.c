/* Asking what an address points to. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(POINTER_OK) = {"pointer.allocated", "an address in memory that the runtime has allocated", OK(TESTS), OK(CUDA),
                    .distinct = true};
RULE(POINTER_HUGE) = {"pointer.huge", "an allocation whose size needs more than 32 bits", OK(TESTS), OK(CUDA),
                      .distinct = true};
RULE(POINTER_PAGEABLE) = {"pointer.pageable", "an address in memory that the runtime doesn't know",
                          OK(TESTS),          ANY,
                          .distinct = true,   .keeps_objects = true};
RULE(POINTER_OTHER) = {"pointer.other", "another address, or an attribute that it may lack", ANY, ANY,
                       .keeps_objects = true};

enum { MEMORY_UNKNOWN, MEMORY_HOST, MEMORY_DEVICE, MEMORY_MANAGED };
enum { TYPE_OF_MEMORY = 2, DEVICE_POINTER, HOST_POINTER, BUFFER_ID = 7, IS_MANAGED, ORDINAL, START = 11, SIZE };

#define BOTH_NAMES(name) "HIP_POINTER_ATTRIBUTE_" name, "CU_POINTER_ATTRIBUTE_" name

PARAMETER(POINTER_ATTRIBUTE) = {
    "attribute", TYPE_NUMBER, .narrow = true,
    KEYWORDS({"type", TYPE_OF_MEMORY, {BOTH_NAMES("MEMORY_TYPE")}},
             {"device_pointer", DEVICE_POINTER, {BOTH_NAMES("DEVICE_POINTER")}},
             {"host_pointer", HOST_POINTER, {BOTH_NAMES("HOST_POINTER")}},
             {"buffer", BUFFER_ID, {BOTH_NAMES("BUFFER_ID")}}, {"managed", IS_MANAGED, {BOTH_NAMES("IS_MANAGED")}},
             {"device", ORDINAL, {BOTH_NAMES("DEVICE_ORDINAL")}}, {"start", START, {BOTH_NAMES("RANGE_START_ADDR")}},
             {"size", SIZE, {BOTH_NAMES("RANGE_SIZE")}})};

static unsigned type_of(const struct object *memory) {
    if (!memory)
        return MEMORY_UNKNOWN;
    if (memory->kind == OBJECT_DEVICE_MEMORY || memory->kind == OBJECT_MANAGED_MEMORY)
        return memory->kind == OBJECT_DEVICE_MEMORY ? MEMORY_DEVICE : MEMORY_MANAGED;
    return memory->kind == OBJECT_PINNED_MEMORY ? MEMORY_HOST : MEMORY_UNKNOWN;
}

static bool is_keyword(uint64_t attribute) {
    const struct keyword *word = parameter_get(ARG_POINTER_ATTRIBUTE)->keywords;
    while (word->name && (uint64_t)word->value != attribute)
        word++;
    return word->name;
}

static bool is_promised(const struct call *call, const struct object *memory, uint64_t offset) {
    uint64_t attribute = call_value(call, ARG_POINTER_ATTRIBUTE);
    if (call->op == OP_HOST_FLAGS)
        return type_of(memory) == MEMORY_HOST && !offset;
    if (call->op == OP_ALLOCATION_SIZE || call->op == OP_POINTER_SYNC)
        return type_of(memory) == MEMORY_DEVICE && !offset;
    return type_of(memory) && (attribute != HOST_POINTER || type_of(memory) == MEMORY_HOST);
}

/* Some attributes fill a structure, for which there is no room. */
static void judge_pointer(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    if (!memory && call_value(call, ARG_ADDR))
        model_require_vacant(model, call, call_value(call, ARG_ADDR), 1);
    if (operation_takes(call->op, ARG_POINTER_ATTRIBUTE) && !is_keyword(call_value(call, ARG_POINTER_ATTRIBUTE)))
        call->skip = SKIP_UNBOUND;
    if (call->null_output)
        return;
    if (call->op == OP_POINTER_ATTRIBUTES && memory && memory->kind == OBJECT_PAGEABLE_MEMORY &&
        !memory->registered.size && !memory->used)
        call->rule = RULE_POINTER_PAGEABLE;
    else
        call->rule = is_promised(call, memory, offset) ? RULE_POINTER_OK : RULE_POINTER_OTHER;
    if (memory && memory->size > UINT32_MAX && call->rule == RULE_POINTER_OK &&
        call_value(call, ARG_POINTER_ATTRIBUTE) == SIZE)
        call->rule = RULE_POINTER_HUGE;
}

static void expect_address(struct call *call, unsigned output, bool of_start) {
    const struct object *memory = call_object(call, ARG_ADDR);
    call_expect(call,
                (struct expectation){"the address", IS_EQUAL, of_start ? 0 : call_value(call, ARG_ADDR) - memory->value,
                                     output, .object = memory});
}

static void expect_size(const struct model *model, struct call *call) {
    (void)model;
    const struct object *memory = call_object(call, ARG_ADDR);
    call_expect(call, (struct expectation){"the size", IS_EQUAL, memory->size,
                                           .needs_model = operation_get(memory->maker)->is_pitched});
}

static void expect_attributes(const struct model *model, struct call *call) {
    (void)model;
    const struct object *memory = call_object(call, ARG_ADDR);
    call_expect(call, (struct expectation){"the type", IS_EQUAL, type_of(memory), 1});
    if (type_of(memory) != MEMORY_DEVICE)
        return;
    call_expect(call, (struct expectation){"the device", IS_EQUAL, (uint64_t)memory->device, 2});
    expect_address(call, 3, false);
}

static void expect_attribute(const struct model *model, struct call *call) {
    const struct object *memory = call_object(call, ARG_ADDR);
    uint64_t attribute = call_value(call, ARG_POINTER_ATTRIBUTE);
    bool is_device = type_of(memory) == MEMORY_DEVICE;
    if (attribute == TYPE_OF_MEMORY && type_of(memory) != MEMORY_MANAGED)
        call_expect(call, (struct expectation){"the type", IS_EQUAL, type_of(memory)});
    else if (attribute == IS_MANAGED)
        call_expect(call, (struct expectation){"the answer", IS_EQUAL, type_of(memory) == MEMORY_MANAGED});
    else if (attribute == ORDINAL && is_device)
        call_expect(call, (struct expectation){"the device", IS_EQUAL, (uint64_t)memory->device});
    else if (attribute == HOST_POINTER || (is_device && (attribute == DEVICE_POINTER || attribute == START)))
        expect_address(call, 0, attribute == START);
    else if (attribute == SIZE && is_device)
        expect_size(model, call);
}

/* CUDA adds the flags that it sets by itself. */
static void expect_host_flags(const struct model *model, struct call *call) {
    if (model->target.vendor == VENDOR_HIP)
        call_expect(call, (struct expectation){"the flags", IS_EQUAL, call_object(call, ARG_ADDR)->flags});
}

/* clang-format off */
#define ASKS(...) FAMILY_ALLOCATION, {__VA_ARGS__}, FEATURE_RECENT, .judge = judge_pointer
#define ALLOCATED (1 << OBJECT_DEVICE_MEMORY | 1 << OBJECT_PINNED_MEMORY)

OPERATION(POINTER_ATTRIBUTES) = {
    "pointer_attributes", ASKS(ARG_ADDR), .result = TYPE_PROPERTIES, .result_types = {"hipPointerAttribute_t"},
    .fields = {{"type", {"type"}}, {"device", {"device"}}, {"device_pointer", {"devicePointer"}}},
    HIP("hipPointerGetAttributes(&@out, $addr)"),
    MOVES({2, RULE_POINTER_OK, .memory = ALLOCATED},
          {1, RULE_POINTER_PAGEABLE, .script = "$m = pageable_alloc size=#;pointer_attributes addr=$m;pageable_free addr=$m;"}),
    .expect = expect_attributes,
};

#define ASKED(rest) "pointer_attribute addr=$d+#-1 attribute=<type|device_pointer|buffer|managed|device|start|size" rest ">;"

OPERATION(POINTER_ATTRIBUTE) = {
    "pointer_attribute", ASKS(ARG_ADDR, ARG_POINTER_ATTRIBUTE), .result = TYPE_NUMBER, .result_types = {"uint64_t", "uint64_t"},
    HIP_FORMS({"hipPointerGetAttribute(&@out, $attribute, $addr)"},
              {"hipDrvPointerGetAttributes(1, &(hipPointer_attribute){$attribute}, &(hipDeviceptr_t){&@out}, $addr)"}),
    CUDA("cuPointerGetAttribute(&@out, $attribute, $addr)"),
    MOVES({2, RULE_POINTER_OK, .script = "<$d = malloc size=#;<allocation_size addr=$d;|pointer_sync addr=$d;|>" ASKED("") ASKED("") "free addr=$d;|"
           "$d = host_alloc size=#;" ASKED("|host_pointer") "host_free addr=$d;>"}),
    .expect = expect_attribute,
};

/* From then on a copy of this memory waits for more, which the model need not know. */
OPERATION(POINTER_SYNC) = {
    "pointer_sync", ASKS(ARG_ADDR), .changes = ARG_ADDR,
    HIP("hipPointerSetAttribute(&(int){1}, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, $addr)"),
    CUDA("cuPointerSetAttribute(&(int){1}, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, $addr)"),
};

OPERATION(ALLOCATION_SIZE) = {
    "allocation_size", ASKS(ARG_ADDR), .result = TYPE_NUMBER, .result_types = {"size_t"},
    HIP("hipMemPtrGetInfo($addr, &@out)"),
    .expect = expect_size,
};

OPERATION(HOST_FLAGS) = {
    "host_flags", ASKS(ARG_ADDR), .result = TYPE_NUMBER, .result_types = {"unsigned", "unsigned"},
    HIP("hipHostGetFlags(&@out, $addr)"), CUDA("cuMemHostGetFlags(&@out, (void *)$addr)"),
    .expect = expect_host_flags,
};
