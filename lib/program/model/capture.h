/* What an open capture means for every other call. */
#pragma once

#include "lib/program/model/model.h"

/* Null if that stream isn't capturing. */
struct capture *capture_find(const struct model *model, const struct timeline *stream);
/* The open capture whose graph has that serial number, or null. */
struct capture *capture_of_graph(const struct model *model, uint64_t serial);
/* The nodes that the stream's next one will follow. The stream must be in the capture. */
struct indices *capture_frontier(const struct capture *capture, const struct timeline *stream);
/* Whether the stream that began it follows all of its nodes. */
bool capture_is_joined(const struct capture *capture);
void capture_remove(struct model *model, struct capture *capture);

/* For a call that has its stream, and as far as its own thread's mode goes. */
enum capture_safety capture_safety_of(const struct model *model, const struct call *call);
/* After the operation's own judgement: marks the call as captured, or changes its rule if it could break a capture. */
void capture_judge(struct model *model, struct call *call);
/* In place of the `finish` of a captured call. */
void capture_take(struct model *model, struct call *call);
/* Makes the call's result the memory that a node allocates. */
void capture_make_memory(struct model *model, struct call *call, struct node *node);
/* For an event that is being destroyed. */
void capture_note_destroyed(struct model *model, const struct object *event);
