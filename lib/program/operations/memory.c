/* Ordinary allocations: on the device, pinned on the host, and pageable. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

#include <inttypes.h>

RULE(MFREE_NULL) = {"mfree.null", "a null address", ANY, ANY};
RULE(MFREE_FOREIGN) = {"mfree.foreign", "an address that its allocator didn't give, or took back", UB, UB};
RULE(MFREE_DRAINS) = {"mfree.drains", "memory that running work is using", OK(HEADER), UB};

PARAMETER(HOST_FLAGS) = {"flags",
                         TYPE_NUMBER,
                         .optional = true,
                         .narrow = true,
                         .is_flags = true,
                         .fallback = 3,
                         KEYWORDS({"default", 0, {"hipHostMallocDefault"}},
                                  {"portable", 1, {"hipHostMallocPortable", "CU_MEMHOSTALLOC_PORTABLE"}},
                                  {"mapped", 2, {"hipHostMallocMapped", "CU_MEMHOSTALLOC_DEVICEMAP"}})};

static uint64_t *usage_of(struct model *model, const struct call *call) {
    return kind_get(operation_get(call->op)->makes)->is_on_host ? &model->host_bytes : &model->device_bytes;
}

static void judge_allocate(struct model *model, struct call *call) {
    if (!call_value(call, ARG_SIZE) && !call->null_output)
        call->rule = RULE_ZERO_SIZE;
    else if (call_value(call, ARG_HOST_FLAGS) > 3)
        call->rule = RULE_BAD_FLAGS;
    model_require_memory(model, call, *usage_of(model, call), call_value(call, ARG_SIZE));
}

static void finish_allocate(struct model *model, struct call *call) {
    uint64_t size = call_made_size(call);
    model_make(model, call, size)->storage = storage_new(size);
    *usage_of(model, call) += size;
}

/* The pitch isn't known before the call, so the budget is asked for the most that runtimes add. */
static void judge_pitched(struct model *model, struct call *call) {
    enum { PADDING = 512 };
    uint64_t width = call_value(call, ARG_WIDTH);
    uint64_t most = model->target.device_memory;
    uint64_t size = 0;
    bool overflows = width > UINT32_MAX || __builtin_mul_overflow(width + PADDING, call_value(call, ARG_HEIGHT), &size);
    /* Where only the padding takes it past the device's memory, it might fit or be refused. */
    if (overflows || (size > most && width * call_value(call, ARG_HEIGHT) <= most))
        call->skip = SKIP_LIMIT;
    else
        model_require_memory(model, call, model->device_bytes, size);
    if ((!width || !call_value(call, ARG_HEIGHT)) && !call->null_output)
        call->rule = RULE_ZERO_SIZE;
}

static void expect_pitch(const struct model *model, struct call *call) {
    uint64_t width = call_value(call, ARG_WIDTH);
    uint64_t unit = model->target.vendor == VENDOR_CUDA ? 512 : 256;
    uint64_t usual = (width + unit - 1) / unit * unit;
    call_expect(call, (struct expectation){"", IS_USUALLY, usual, 1, .small = width, .large = usual + 4096});
    call_expect(call, (struct expectation){"the pitch", IS_AT_LEAST, .output = 1, .argument = ARG_WIDTH});
}

static void finish_pitched(struct model *model, struct call *call) {
    call->fields[1] = call_made_size(call);
    finish_allocate(model, call);
}

static void judge_free(struct model *model, struct call *call) {
    uint64_t offset;
    const struct object *memory = model_locate(call, ARG_ADDR, &offset);
    /* The C library would hand its pages out again while the runtime still has them. */
    if (memory && memory->registered && call->op == OP_PAGEABLE_FREE)
        call->skip = SKIP_OCCUPIED;
    bool pooled = memory && memory->kind == OBJECT_POOL_MEMORY && call->op == OP_FREE;
    if (memory && !offset && (kind_get(memory->kind)->destroyer == call->op || pooled)) {
        /* hipFree's header promises to wait for the device, but not for pool memory. CUDA says only that it may. */
        bool waits = call->op == OP_FREE && model->target.vendor == VENDOR_HIP && !pooled;
        if (pooled) {
            call->rule = RULE_POOL_FREE_SYNC;
            model_require_allocated(call, memory, &model->order.finished);
        }
        if (model_require_idle(model, call, memory->storage, waits ? WAITS_FOR_DEVICE : WAITS_FOR_NOTHING,
                               memory->device))
            call->rule = RULE_MFREE_DRAINS;
        call->clock.width = 0;
        model_add_work(memory->storage, &call->clock);
        return;
    }
    call->rule = call_value(call, ARG_ADDR) ? RULE_MFREE_FOREIGN : RULE_MFREE_NULL;
    /* The worker itself frees pageable memory, so a bad address there would test nothing but the worker. */
    if (call->op == OP_PAGEABLE_FREE)
        call->skip = SKIP_UNBOUND;
    else if (!memory && call_value(call, ARG_ADDR))
        model_require_vacant(model, call, call_value(call, ARG_ADDR), 1);
}

static void finish_free(struct model *model, struct call *call) {
    struct object *memory = call_object(call, ARG_ADDR);
    model_finish_wait(model, call);
    model_free_memory(model, memory);
}

#define ALLOCATES(kind) .result = TYPE_ADDRESS, .makes = (kind), .judge = judge_allocate, .finish = finish_allocate
#define FREES .destroys = ARG_ADDR, .judge = judge_free, .begin = model_begin_freeing, .finish = finish_free

/* clang-format off */

OPERATION(MALLOC) = {
    "malloc", FAMILY_ALLOCATION, {ARG_SIZE},
    ALLOCATES(OBJECT_DEVICE_MEMORY), .in_vmm_target = true,
    HIP_FORMS({"hipMalloc((void **)&@out, $size)"}, READ("hipExtMallocWithFlags(&@out, $size, _)")),
    CUDA("cuMemAlloc_v2(&@out, $size)"),
};

OPERATION(MALLOC_PITCH) = {
    "malloc_pitch", FAMILY_ALLOCATION, {ARG_WIDTH, ARG_HEIGHT},
    .result = TYPE_ADDRESS, .fields = {{"pitch"}, {"size"}}, .makes = OBJECT_DEVICE_MEMORY, .is_pitched = true,
    HIP_FORMS({"hipMallocPitch((void **)&@out, &@pitch, $width, $height)"},
              READ("hipMemAllocPitch(&@out, &@pitch, $width, $height, _)")),
    CUDA("cuMemAllocPitch_v2(&@out, &@pitch, $width, $height, 8)"),
    .judge = judge_pitched, .expect = expect_pitch, .finish = finish_pitched,
};

OPERATION(FREE) = {
    "free", FAMILY_ALLOCATION, {ARG_ADDR, ARG_WAIT},
    FREES, .in_vmm_target = true,
    HIP("hipFree($addr)"),
    CUDA("cuMemFree_v2($addr)"),
};

/* The host and every device's kernels reach it at this one address. */
OPERATION(HOST_ALLOC) = {
    "host_alloc", FAMILY_ALLOCATION, {ARG_SIZE, ARG_HOST_FLAGS}, ALLOCATES(OBJECT_PINNED_MEMORY), .in_vmm_target = true,
    HIP_FORMS({"hipHostMalloc((void **)&@out, $size, $flags)"}, {"hipHostAlloc((void **)&@out, $size, $flags)"},
              {"hipMallocHost((void **)&@out, $size)", ARG_HOST_FLAGS, 0},
              {"hipMemAllocHost((void **)&@out, $size)", ARG_HOST_FLAGS, 0}),
    CUDA("cuMemHostAlloc((void **)&@out, $size, $flags)"),
};

OPERATION(HOST_FREE) = {
    "host_free", FAMILY_ALLOCATION, {ARG_ADDR, ARG_WAIT},
    FREES,
    HIP_FORMS({"hipHostFree($addr)"}, {"hipFreeHost($addr)"}),
    CUDA("cuMemFreeHost((void *)$addr)"),
};

OPERATION(PAGEABLE_ALLOC) = {
    "pageable_alloc", FAMILY_ALLOCATION, {ARG_SIZE},
    ALLOCATES(OBJECT_PAGEABLE_MEMORY), .host_only = true,
    BOTH("pageable_alloc(&@out, $size)"),
};

OPERATION(PAGEABLE_FREE) = {
    "pageable_free", FAMILY_ALLOCATION, {ARG_ADDR, ARG_WAIT},
    FREES, .host_only = true,
    BOTH("pageable_free($addr)"),
};
