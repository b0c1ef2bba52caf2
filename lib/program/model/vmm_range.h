/* How the range of a VMM call, its `addr` and `size`, lies on a reservation and its mappings. */
#pragma once

#include "lib/program/model/toolkit.h"

enum fit {
    FIT_NULL,
    FIT_EMPTY,
    FIT_FOREIGN,
    FIT_UNMAPPED,
    FIT_INTERIOR,
    FIT_HOLE,
    FIT_PARTIAL,
    FIT_ONE,
    FIT_SEVERAL,
    FITS
};

struct vmm_range {
    enum fit fit;
    struct object *reservation;
    uint64_t offset;
    size_t first, count; /* the mappings */
};

struct vmm_range vmm_range_find(const struct model *model, struct call *call);
/* Null if the address is in none. A stray address must be vacant. */
struct object *vmm_range_locate_reservation(const struct model *model, struct call *call, uint64_t *offset);
/* Returns whether the range runs past the reservation, where nothing else may be. */
bool vmm_range_overruns(const struct model *model, struct call *call, const struct object *reservation,
                        uint64_t offset);
bool vmm_range_meets_mapping(const struct object *reservation, uint64_t offset, uint64_t size);
/* Covers every mapping that the range touches, since a runtime may act on them even where it should refuse. */
bool vmm_range_require_idle(const struct model *model, struct call *call, const struct vmm_range *range,
                            enum patience patience);
