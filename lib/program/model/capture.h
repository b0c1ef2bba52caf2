/* What an open capture means for every other call. */
#pragma once

#include "lib/program/model/model.h"

/* Null if that stream isn't capturing. */
struct capture *capture_find(const struct model *model, const struct timeline *stream);
void capture_remove(struct model *model, struct capture *capture);

/* After the operation's own judgement: marks the call as captured, or changes its rule if it could break a capture. */
void capture_judge(struct model *model, struct call *call);
/* In place of the `finish` of a captured call. */
void capture_take(struct model *model, const struct call *call);
