/* What a call's spans do to the bytes and the order, once it is made. */
#pragma once

#include "lib/program/model/toolkit.h"

/* Whether a span may meet a write, or a write span a read, unless it follows more than `before`. */
bool work_races(const struct call *call, const struct clock *before);

/* The `begin` and `finish` of a call that puts its spans on its stream. */
void work_begin(struct model *model, struct call *call);
void work_finish(struct model *model, struct call *call);
/* Like work_begin, for a call that has set `clock` to all that its work follows. */
void work_begin_ordered(struct model *model, struct call *call);
