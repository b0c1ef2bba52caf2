/* From the address arguments of a call that moves bytes to the spans of storage behind them. */
#pragma once

#include "lib/program/model/toolkit.h"

/* What was found on one side of a call. */
struct reach {
    bool allowed; /* false if any byte is unmapped, freed or closed to the call */
    bool several_mappings;
    bool mapped;
    uint64_t closed_to; /* a bit for each device that lacks access to some mapping */
    bool overhangs;     /* its pitch and rows describe more memory than there is */
    int device;         /* that owns the memory, if it is another than the current one; else NO_DEVICE */
};

void spans_clear(struct call *call);
/* Adds the spans of ARG_ADDR, ARG_DST or ARG_SRC, each like `like`. It may ask for a wait, or skip the call. */
struct reach spans_add(struct model *model, struct call *call, enum parameter_id side, struct span like);
/* Adds one span of storage that no address argument names. */
void spans_add_storage(struct model *model, struct call *call, struct span span);
/* Whether a kernel on the current device may touch what spans_add found on that side. */
bool spans_are_for_kernel(const struct model *model, const struct call *call, enum parameter_id side,
                          struct reach reach);
/* Whether the call reads bytes that it also writes. */
bool spans_overlap(const struct call *call);
