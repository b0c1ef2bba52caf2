#include "lib/program/operations/shapes.h"

#include "lib/program/operations/row.h"

RULE(SHAPE_OK) = {"shape.ok", "rows that fit their memory", OK(HEADER), OK(CUDA), .distinct = true};
RULE(SHAPE_SLICES) = {"shape.slices", "slices that have more rows than it takes", OK(HEADER), OK(CUDA),
                      .distinct = true};
RULE(SHAPE_SPAN) = {"shape.span", "rows across adjacent mappings", OK(CUDA), OK(CUDA), .distinct = true};
RULE(SHAPE_DEFAULT_PINNED) = {"shape.default-pinned", "the default kind, and rows inside pinned memory", OK(HEADER),
                              OK(CUDA), .distinct = true};
RULE(SHAPE_PINNED_MEMSET) = {"shape.pinned-memset", "rows to set in pinned memory", OK(HEADER), OK(CUDA),
                             .distinct = true};
RULE(SHAPE_PAGEABLE_STREAM) = {"shape.pageable-stream",
                               "rows for pageable memory, and a stream that isn't the null one",
                               OK(HEADER),
                               OK(CUDA),
                               .distinct = true,
                               .formerly = {RULE_SHAPE_OK, RULE_SHAPE_SLICES}};
RULE(SHAPE_PEER) = {"shape.peer", "rows on a device that it can reach", OK(HEADER), OK(CUDA), .distinct = true};
RULE(SHAPE_NO_PEER) = {"shape.no-peer", "rows on devices with no peer access", OK(HEADER), OK(CUDA), .distinct = true};
RULE(SHAPE_SYMBOL) = {"shape.symbol", "rows of a variable in device code", OK(HEADER), OK(CUDA), .distinct = true};
RULE(SHAPE_OVERSIZED) = {"shape.oversized", "a pitch and rows that describe more memory than there is", UB, UB};
RULE(SHAPE_BAD_PITCH) = {"shape.bad-pitch", "a pitch below the width", FAIL(TESTS, 0), FAIL(CUDA, 0)};

bool shape_start_judging(struct model *model, struct call *call, enum parameter_id side) {
    struct shape shape = call_shape(call, side);
    bool empty = !shape.width || !shape.height || !shape.depth;
    spans_clear(call);
    call->rule = empty ? RULE_ZERO_SIZE : RULE_DATA;
    call->stream = model_stream(model, call);
    return !empty;
}

bool shape_has_rows(const struct call *call) {
    return operation_takes(call->op, ARG_WIDTH);
}

bool shape_overlaps_itself(struct shape shape) {
    return shape.pitch < shape.width || shape.rows < shape.height;
}

bool shape_skips_rows(const struct call *call, enum parameter_id side) {
    struct shape shape = call_shape(call, side);
    return shape.depth > 1 && shape.rows > shape.height;
}

/* A 3D call describes a whole surface, as does a graph's memset. A runtime may hold that against the allocation. */
bool shape_is_oversized(const struct model *model, const struct call *call, struct reach reach) {
    bool has_surface = operation_takes(call->op, ARG_DEPTH) ||
                       (call->op == OP_MEMSET_2D_ASYNC && (model->captures.count || call->is_node));
    return has_surface && reach.overhangs && !reach.several_mappings;
}
