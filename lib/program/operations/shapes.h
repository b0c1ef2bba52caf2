/* What memsets and copies have in common, in one, two or three dimensions. */
#pragma once

#include "lib/program/model/spans.h"

/* Sets the call's stream, and its plainest rule. Returns whether there are bytes to judge on that side. */
bool shape_start_judging(struct model *model, struct call *call, enum parameter_id side);

bool shape_has_rows(const struct call *call);
bool shape_overlaps_itself(struct shape shape);
/* Whether the slices on that side have more rows than the call takes. */
bool shape_skips_rows(const struct call *call, enum parameter_id side);
bool shape_is_oversized(const struct model *model, const struct call *call, struct reach reach);
