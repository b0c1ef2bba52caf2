/* Ordinary allocations: on the device, pinned on the host, and pageable. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

#include <inttypes.h>

RULE(MFREE_NULL) = {"mfree.null", "a null address", ANY, ANY};
RULE(MFREE_FOREIGN) = {"mfree.foreign", "an address that its allocator didn't give, or took back", UB, UB};
RULE(MFREE_DRAINS) = {"mfree.drains", "memory that running work is using", OK(HEADER), UB};

RULE(MALLOC_SPECIAL) = {"malloc.special", "a kind of memory that not every device has", ANY, ANY, .takes_effect = true};
RULE(HOST_ALLOC_SPECIAL) = {"host-alloc.special", "flags that say how it is cached", OK(TESTS), OK(CUDA),
                            .distinct = true};

enum { HOST_COHERENT = 0x40000000 };

PARAMETER(DEVICE_FLAGS) = {
    "flags", TYPE_NUMBER, .optional = true, .narrow = true,
    KEYWORDS({"default", 0}, {"fine_grained", 1}, {"signal", 2}, {"uncached", 3}, {"contiguous", 4})};
PARAMETER(HOST_FLAGS) = {
    "flags",
    TYPE_NUMBER,
    .optional = true,
    .narrow = true,
    .is_flags = true,
    .fallback = 3,
    KEYWORDS({"default", 0, {"hipHostMallocDefault"}},
             {"portable", 1, {"hipHostMallocPortable", "CU_MEMHOSTALLOC_PORTABLE"}},
             {"mapped", 2, {"hipHostMallocMapped", "CU_MEMHOSTALLOC_DEVICEMAP"}},
             {"write_combined", 4, {"hipHostMallocWriteCombined", "CU_MEMHOSTALLOC_WRITECOMBINED"}},
             {"coherent", HOST_COHERENT, {"hipHostMallocCoherent"}})};

/* hipHostAlloc's header lists fewer flags than hipHostMalloc's. */
static uint64_t has_common_flags(const struct call *call) {
    return !(call_value(call, ARG_HOST_FLAGS) & HOST_COHERENT);
}

PARAMETER(COMMON_FLAGS) = {"common_flags", TYPE_NUMBER, .derive = has_common_flags};

static uint64_t *usage_of(struct model *model, const struct call *call) {
    return kind_get(operation_get(call->op)->makes)->is_on_host ? &model->host_bytes : &model->device_bytes;
}

static void judge_allocate(struct model *model, struct call *call) {
    if (!call_value(call, ARG_SIZE) && !call->null_output)
        call->rule = RULE_ZERO_SIZE;
    else if (call_value(call, ARG_HOST_FLAGS) &
                 ~(model->target.vendor == VENDOR_HIP ? UINT64_C(7) | HOST_COHERENT : 7) ||
             call_value(call, ARG_DEVICE_FLAGS) > 4)
        call->rule = RULE_BAD_FLAGS;
    else if (call_value(call, ARG_HOST_FLAGS) > 3 && !call->null_output)
        call->rule = RULE_HOST_ALLOC_SPECIAL;
    else if (call_value(call, ARG_DEVICE_FLAGS) && !call->null_output)
        call->rule = RULE_MALLOC_SPECIAL;
    else if (call->op == OP_MANAGED_ALLOC && !call->null_output)
        call->rule = RULE_MANAGED_OK;
    model_require_memory(model, call, *usage_of(model, call), call_value(call, ARG_SIZE));
}

static void finish_allocate(struct model *model, struct call *call) {
    uint64_t size = call_made_size(call);
    model_make(model, call, size)->storage = storage_new(size);
    call->made->flags = call_value(call, ARG_HOST_FLAGS);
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
    if (memory && memory->registered.size && call->op == OP_PAGEABLE_FREE)
        call->skip = SKIP_OCCUPIED;
    bool pooled = memory && (memory->kind == OBJECT_POOL_MEMORY || memory->is_backed) && call->op == OP_FREE;
    if (memory && !offset && (kind_get(memory->kind)->destroyer == call->op || pooled)) {
        /* hipFree's header promises to wait for the device, but not for pool memory. CUDA says only that it may. */
        bool waits = call->op == OP_FREE && model->target.vendor == VENDOR_HIP && !pooled && !memory->imported;
        if (pooled) {
            call->rule = memory->is_backed ? RULE_GRAPH_MEMORY_FREE : RULE_POOL_FREE_SYNC;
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
    (memory->is_backed ? model_unback : model_free_memory)(model, memory);
}

#define ALLOCATES(kind)                                                                                                \
    .result = TYPE_ADDRESS, .makes = (kind), .safety = SAFE_IF_ALLOWED, .judge = judge_allocate,                       \
    .finish = finish_allocate
#define FREES .destroys = ARG_ADDR, .judge = judge_free, .begin = model_begin_freeing, .finish = finish_free

/* clang-format off */

OPERATION(MALLOC) = {
    "malloc", FAMILY_ALLOCATION, {ARG_SIZE, ARG_DEVICE_FLAGS},
    ALLOCATES(OBJECT_DEVICE_MEMORY), .in_vmm_target = true,
    HIP_FORMS({"hipMalloc((void **)&@out, $size)"}, {"hipExtMallocWithFlags((void **)&@out, $size, $flags)"}),
    CUDA("cuMemAlloc_v2(&@out, $size)"),
    MOVES({0, RULE_MALLOC_SPECIAL, .script = "$d = malloc size=<8|#> flags=<fine_grained|signal|uncached|contiguous>;"}),
};

/* Every device and the host reach it at this one address. */
OPERATION(MANAGED_ALLOC) = {
    "managed_alloc", FAMILY_MANAGED, {ARG_SIZE}, FEATURE_RECENT | FEATURE_MANAGED,
    ALLOCATES(OBJECT_MANAGED_MEMORY),
    HIP_FORMS({"hipMallocManaged((void **)&@out, $size, hipMemAttachGlobal)"}, READ("hipMallocManaged(&@out, $size, _)")),
    CUDA("cuMemAllocManaged(&@out, $size, CU_MEM_ATTACH_GLOBAL)"),
};

OPERATION(MALLOC_PITCH) = {
    "malloc_pitch", FAMILY_ALLOCATION, {ARG_WIDTH, ARG_HEIGHT},
    .result = TYPE_ADDRESS, .fields = {{"pitch"}, {"size"}}, .makes = OBJECT_DEVICE_MEMORY, .is_pitched = true,
    HIP_FORMS({"hipMallocPitch((void **)&@out, &@pitch, $width, $height)"},
              {"hipMemAllocPitch((void **)&@out, &@pitch, $width, $height, 8)"},
              {"hipMalloc3D(&@pitched_pointer, (hipExtent){.width = $width, .height = $height, .depth = 1}) ?: "
               "@out = (char *)@pitched_pointer.ptr ?: @pitch = @pitched_pointer.pitch"},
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
    HIP_FORMS({"hipHostMalloc((void **)&@out, $size, $flags)"},
              {"hipHostAlloc((void **)&@out, $size, $flags)", ARG_COMMON_FLAGS, true},
              {"hipMallocHost((void **)&@out, $size)", ARG_HOST_FLAGS, 0},
              {"hipMemAllocHost((void **)&@out, $size)", ARG_HOST_FLAGS, 0}),
    CUDA("cuMemHostAlloc((void **)&@out, $size, $flags)"),
    MOVES({1, RULE_HOST_ALLOC_SPECIAL, .script = "$b = host_alloc size=# flags=<mapped+write_combined|mapped+coherent>;"
           "host_flags addr=$b;$d = malloc size=#;fill addr=$b size=# seed=!~;copy_async dst=$d src=$b size=#~;"
           "check addr=$d size=#~;stream_sync~;{free addr=$d;|host_free addr=$b;}"},
          {1, RULE_OK, .script = "$b = host_alloc size=# flags=<default|portable|mapped>;host_flags addr=$b;host_free addr=$b;"}),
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
