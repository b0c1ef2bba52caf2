#include "lib/program/model/capture.h"

enum { MAX_NODES = 1024 };

struct capture *capture_find(const struct model *model, const struct timeline *stream) {
    ARRAY_EACH (capture, model->captures)
        if (capture->stream == stream)
            return capture;
    return NULL;
}

void capture_remove(struct model *model, struct capture *capture) {
    object_unlink(capture->argument.object);
    nodes_free(&capture->nodes);
    ARRAY_REMOVE(model->captures, (size_t)(capture - model->captures.items), 1);
}

static bool is_harmless(const struct call *call) {
    const struct operation *operation = operation_get(call->op);
    return operation->family == FAMILY_CONTROL || operation->begins_capture || operation->ends_capture ||
           operation->is_safe_in_capture || call_is_on_host(call);
}

/* Work that the runtime may do at once, or on the null stream, could wait for the capturing stream. */
static bool is_only_queued(const struct call *call) {
    ARRAY_EACH (span, call->spans)
        if (span->host_ordered)
            return false;
    return operation_get(call->op)->queued && call->stream && !call->stream->is_null;
}

/* From 6.4, HIP makes a memset's packet once, when the graph is instantiated, which is another path than any other. */
static bool is_prepared_memset(const struct target *target, const struct call *call) {
    return target->vendor == VENDOR_HIP && target->version >= 604 && operation_takes(call->op, ARG_VALUE) &&
           rule_ruling(call->rule, target->vendor, target->version).outcome == MUST_SUCCEED;
}

void capture_judge(struct model *model, struct call *call) {
    const struct capture *capture = capture_find(model, call->stream);
    if (operation_get(call->op)->family == FAMILY_VMM) {
        call->rule = rule_is_ordinary(call->rule) ? RULE_CAPTURE_VMM : call->rule;
    } else if ((capture && capture->thread != call->thread) || (!is_only_queued(call) && !is_harmless(call))) {
        call->rule = RULE_CAPTURE_UNSAFE;
        call->wait_for_device = NO_DEVICE;
    } else if (is_only_queued(call) && capture) {
        call->captured = true;
        call->rule = is_prepared_memset(&model->target, call) ? RULE_CAPTURE_MEMSET : call->rule;
        call->wait_for_device = NO_DEVICE; /* that is for each launch to judge */
        /* What a check should find is fixed when it is made, and a graph's would differ from launch to launch. */
        call->skip = operation_get(call->op)->checks          ? SKIP_UNSUPPORTED
                     : capture->nodes.list.count == MAX_NODES ? SKIP_LIMIT
                                                              : SKIP_NONE;
    }
    /* The worker's own wait would break the capture. */
    if (call->wait_for_device != NO_DEVICE)
        call->skip = SKIP_OCCUPIED;
}

void capture_take(struct model *model, const struct call *call) {
    struct capture *capture = capture_find(model, call->stream);
    if (!capture)
        return; /* another thread raced with it */
    const enum parameter_id *parameters = operation_get(call->op)->parameters;
    struct node *node = ARRAY_PUSH(capture->nodes.list);
    *node = (struct node){call->op, call->tag};
    for (size_t i = 0; parameters[i] && parameters[i] != ARG_STREAM; i++) {
        node->values[i] = call_value(call, parameters[i]);
        node->objects[i] = object_link(call_object(call, parameters[i]));
        if (node->objects[i])
            node->objects[i]->used = true;
    }
}
