/* The things that calls make, as the model knows them. An object outlives its destruction for as long as a name or a
 * call links to it, so that a stale use is seen for what it is, even when the runtime has reused its address. */
#pragma once

#include "lib/program/model/storage.h"

struct mapping {
    uint64_t offset, size;
    struct object *handle;     /* linked */
    uint64_t readers, writers; /* a bit for each device */
    enum operation_id maker;
    bool access_unknown; /* an unspecified call may have changed those */
    bool peer_copied;    /* a copy ran on another device than that of this mapping, or of one just below it */
};

/* A call that a capture took. */
struct node {
    enum operation_id op;
    uint64_t tag;
    uint64_t values[MAX_ARGUMENTS];        /* in the order of the operation's parameters */
    struct object *objects[MAX_ARGUMENTS]; /* linked, or null */
};

struct nodes {
    ARRAY(struct node) list;
};

struct object {
    enum object_kind kind;
    enum operation_id maker;
    unsigned links;
    bool live;
    bool tainted;                   /* an unspecified call touched it, so it goes unchecked */
    struct object *previous, *next; /* among the live ones of its kind */
    uint64_t value;                 /* the address, handle or descriptor */
    uint64_t serial;                /* it differs from that of any other object of the process, dead or alive */
    uint64_t driver_id;             /* the worker's: what stands for it in the layer under the runtime, or 0 */
    uint32_t last_step;             /* a fuzz target's: the last call that succeeded on it */
    uint32_t maker_index, round;    /* the emitter's: the statement that made it, from 1, and in which round */
    bool is_workers;                /* no name has it, and it stays until the program ends */
    uint64_t size;
    int device;
    struct storage *storage; /* linked; of memory, a handle or a descriptor */

    /* A handle. It is live while it has references. */
    unsigned references, mapped;
    unsigned handle_type;
    enum operation_id retainer; /* that took a further reference, if any did */
    bool imported;
    bool imported_elsewhere; /* while another device than the memory's was current */
    bool registered;         /* pageable memory, as a whole */

    /* A reservation. */
    bool used;                      /* by a kernel or a copy */
    ARRAY(struct mapping) mappings; /* in order */
    size_t size_changes;            /* how many of them differ in size from the one before */
    uint64_t unmapped_granules;     /* a bit, modulo 64, for each granule at which a mapping once started */
    /* A stream, or the one on which pool memory was allocated; the order owns it. */
    struct timeline *timeline;
    uint64_t tick; /* of that allocation */
    /* An event: what its last record followed. An executable graph: its launches. Owned. */
    struct clock *recorded;
    bool on_legacy_stream; /* an event that was last recorded there */
    bool pending;          /* an event that wasn't waited for since its last record */
    /* A graph, executable or not. */
    struct nodes nodes;
};

struct object *object_link(struct object *object);
void object_unlink(struct object *object); /* null is fine */
void nodes_free(struct nodes *nodes);
bool object_has_address(const struct object *object);
bool object_is_host_memory(const struct object *object);

/* The reservation takes over the mapping's link, and the caller those of the mappings that are removed. */
void object_add_mapping(struct object *reservation, struct mapping mapping);
void object_remove_mappings(struct object *reservation, size_t first, size_t count);
/* The index of the first mapping that ends after `offset`. */
size_t object_mapping_index(const struct object *reservation, uint64_t offset);
/* The mapping that holds `offset`, or null. */
struct mapping *object_mapping_at(const struct object *reservation, uint64_t offset);
