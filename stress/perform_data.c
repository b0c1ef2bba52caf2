/* Each copy, memset and fill as a call of the runtime's. */
#include "stress/worker.h"

static enum runtime_direction direction(const struct call *call) {
    bool from_host = object_is_host_memory(call_object(call, ARG_SRC));
    if (call_value(call, ARG_KIND))
        return RUNTIME_ANY_DIRECTION;
    if (object_is_host_memory(call_object(call, ARG_DST)))
        return from_host ? RUNTIME_HOST_TO_HOST : RUNTIME_DEVICE_TO_HOST;
    return from_host ? RUNTIME_HOST_TO_DEVICE : RUNTIME_DEVICE_TO_DEVICE;
}

static const uint64_t *stream_of(const struct call *call) {
    return operation_takes(call->op, ARG_STREAM) ? &call->arguments[ARG_STREAM].value : NULL;
}

static struct runtime_surface surface_of(const struct call *call, enum parameter_id side) {
    struct shape shape = call_shape(call, side);
    return (struct runtime_surface){call_value(call, side), shape.pitch, shape.rows};
}

static int perform_box(struct runtime *runtime, const struct call *call) {
    enum parameter_id side = operation_takes(call->op, ARG_DST) ? ARG_DST : ARG_ADDR;
    struct shape shape = call_shape(call, side);
    struct runtime_box box = {surface_of(call, side),
                              surface_of(call, ARG_SRC),
                              shape.width,
                              shape.height,
                              shape.depth,
                              operation_takes(call->op, ARG_DEPTH),
                              stream_of(call)};
    return side == ARG_DST ? runtime->calls->copy_box(runtime, &box, direction(call))
                           : runtime->calls->set_box(runtime, &box, (uint8_t)call_value(call, ARG_VALUE));
}

int perform_copy(struct runtime *runtime, const struct call *call) {
    const struct runtime_calls *calls = runtime->calls;
    struct runtime_peer_copy copy = {call_value(call, ARG_DST),
                                     call_value(call, ARG_SRC),
                                     call_value(call, ARG_SIZE),
                                     (int)call_value(call, ARG_DST_DEVICE),
                                     (int)call_value(call, ARG_SRC_DEVICE),
                                     stream_of(call)};
    uint64_t address = call_value(call, ARG_ADDR);
    uint8_t value = (uint8_t)call_value(call, ARG_VALUE);
    if (operation_takes(call->op, ARG_WIDTH))
        return perform_box(runtime, call);
    if (operation_takes(call->op, ARG_DST_DEVICE))
        return calls->copy_peer(runtime, &copy);
    if (operation_takes(call->op, ARG_ADDR))
        return copy.stream ? calls->set_bytes_async(runtime, address, value, copy.size, *copy.stream)
                           : calls->set_bytes(runtime, address, value, copy.size);
    return copy.stream ? calls->copy_async(runtime, copy.to, copy.from, copy.size, direction(call), *copy.stream)
                       : calls->copy(runtime, copy.to, copy.from, copy.size, direction(call));
}

int perform_fill(struct runtime *runtime, const struct call *call) {
    struct runtime_launch launch = {call_value(call, ARG_ADDR), call_value(call, ARG_SIZE), call->tag,
                                    .stream = call_value(call, ARG_STREAM)};
    if (!launch.size)
        return RUNTIME_OK;
    if (!call_is_on_host(call))
        return (call->op == OP_FILL ? runtime->calls->fill : runtime->calls->call_back)(runtime, &launch);
    kernel_fill_share((unsigned char *)launch.address, launch.size, launch.tag, 0, 0, 1);
    return RUNTIME_OK;
}
