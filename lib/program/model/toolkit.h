/* What the operations' own judge, begin and finish functions work with. */
#pragma once

#include "lib/program/model/model.h"

/* Makes the call's result a live object, of the kind that its row names. An address must be new and not null, or the
 * call is in breach. */
struct object *model_make(struct model *model, struct call *call, uint64_t size);
/* The same, for an object that ends with its parent. */
struct object *model_make_dependent(struct model *model, struct call *call, struct object *parent, uint64_t size);
/* The same, of another kind than the row's. */
struct object *model_make_as(struct model *model, struct call *call, enum object_kind kind, uint64_t size);
/* An object that isn't live, and has one link. */
struct object *model_new_object(struct model *model, const struct call *call, enum object_kind kind);
void model_revive(struct model *model, struct object *object);
void model_destroy(struct model *model, struct object *object);
void model_end_dependents(struct model *model, struct object *parent);
/* For nodes that are going: the memory that they allocate goes too, unless it is backed or another graph has it. */
void model_release_graph_memory(struct model *model, const struct nodes *nodes);
/* Frees a graph's memory, which keeps its address for the next launch. */
void model_unback(struct model *model, struct object *memory);
/* With no object it is that device's default pool. */
struct pool *model_pool_of(struct model *model, struct object *pool, int device);
/* The runtime may hand an address out again before the call that frees it has returned. */
void model_begin_freeing(struct model *model, struct call *call);
/* Destroys memory that isn't VMM's, and gives its bytes back to the budget. */
void model_free_memory(struct model *model, struct object *memory);
/* Removes mappings, and with them any allocation that nothing else holds. */
void model_unmap(struct model *model, struct object *reservation, size_t first, size_t count);
void model_drop_allocation_if_unused(struct model *model, const struct object *handle);

/* The live object that an address argument points into, and where; else null. */
struct object *model_locate(const struct call *call, enum parameter_id parameter, uint64_t *offset);
/* The mapping that holds the address argument, or null. A stray address must be vacant. */
const struct mapping *model_locate_mapping(const struct model *model, struct call *call);
/* For a range that belongs to nothing, as far as the program knows: skips the call unless that is so. */
void model_require_vacant(const struct model *model, struct call *call, uint64_t address, uint64_t size);
/* Skips a call of the program's if it would take the process over its budget. */
void model_require_memory(const struct model *model, struct call *call, uint64_t used, uint64_t size);
bool model_has_device(const struct model *model, int64_t device);
/* Whether peer access is possible, enabled or not. */
bool model_can_reach(const struct model *model, int device, int64_t peer);

enum patience {
    WAITS_FOR_NOTHING,
    WAITS_FOR_BLOCKING_STREAMS,
    WAITS_FOR_DEVICE,
};

/* For a call that takes memory away from the work that uses it. Asks for a wait first, unless the runtime promises
 * one. A promise holds only for work on the memory's `device`, and while that is the current one. Returns whether the
 * call relies on it. */
bool model_require_idle(const struct model *model, struct call *call, const struct storage *storage, enum patience,
                        int device);
/* Asks for a wait unless `before` holds the allocation of this memory. Only stream-ordered memory can need one. */
void model_require_allocated(struct call *call, const struct object *memory, const struct clock *before);
/* Asks for a wait unless the call's stream follows the allocation of this memory, and all work on it. */
void model_require_uses_before(const struct model *model, struct call *call, const struct object *memory);
/* Adds the work that touches a storage to a clock. */
void model_add_work(const struct storage *storage, struct clock *clock);

/* The stream argument's timeline. Null, with the rule set, if the call may not use that stream. */
struct timeline *model_stream(struct model *model, struct call *call);

/* False, with the rule set, if the argument is null or was destroyed. */
bool call_may_use(struct call *call, enum parameter_id parameter);

/* The default `judge`. */
void model_judge_by_roles(struct model *model, struct call *call);
/* Whether the call's rule so far says that it must succeed. */
bool model_finds_valid(const struct model *model, const struct call *call);
/* The default `judge`, which gives a valid call that rule. Returns whether it is valid. */
bool model_judge_as(struct model *model, struct call *call, enum rule_id rule);
/* Expects the setting's value, if it is known and no other thread can have changed it. */
void model_expect_setting(const struct model *model, struct call *call, const struct settings *settings, uint64_t key);

/* The `finish` of a call that returns once all in its clock has finished. */
void model_finish_wait(struct model *model, struct call *call);

/* Whether the name of the vendor's function that makes the call starts so. */
bool model_calls_function(const struct model *model, const struct call *call, const char *start);
