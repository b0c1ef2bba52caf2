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

/* A node of a graph, as the call that would do its work on a stream. */
struct node {
    enum operation_id op;    /* OP_NONE for an empty node, and for a child graph */
    enum operation_id maker; /* OP_NONE if a capture took it */
    bool is_removed, is_disabled, is_changed;
    bool is_of_driver_api; /* a function of HIP's whose name starts with hipDrv added it */
    int priority;          /* or 0 */
    uint64_t tag;
    uint64_t values[MAX_ARGUMENTS];        /* in the order of the operation's parameters */
    struct object *objects[MAX_ARGUMENTS]; /* linked, or null */
    struct object *child;                  /* linked: a copy of a graph, which never changes; or null */
    struct object *memory;                 /* linked: what it allocates, or null */
};

struct edge {
    uint32_t from, to;
};

/* A node keeps its index for good, and has the same one in each copy of its graph. */
struct nodes {
    ARRAY(struct node) list;
    ARRAY(struct edge) edges;
    uint64_t source; /* the serial number of the graph that these were copied from */
    bool is_opaque;  /* a runtime may have made several nodes of one captured call, or added its own */
    bool was_instantiated;
    bool was_pruned;      /* of a node or an edge */
    bool has_memory;      /* a node allocates or frees */
    bool ran_in_part;     /* it was launched while a node was disabled */
    enum rule_id suspect; /* of an earlier call whose fault would only show in a launch; or RULE_NONE */
    size_t copied;        /* how many came from the source */
    unsigned nesting;     /* of its child graphs */
};

struct indices {
    ARRAY(uint32_t) list;
};

struct keyed_value {
    uint64_t key, value;
};

/* What a call has set, and a later one should read back. */
struct settings {
    ARRAY(struct keyed_value) list;
};

struct pool {
    uint64_t threshold, used, most_used;
    bool is_trimmed; /* while it was idle and empty, to `kept` bytes */
    uint64_t kept;
};

/* What a descriptor stands for. */
enum cargo { CARGO_VMM, CARGO_MEMORY, CARGO_EVENT, CARGO_POOL, CARGO_POINTER, CARGO_RANGE };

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

    uint64_t flags; /* that it was made with */
    struct settings settings;

    /* Some objects end with another, as a graph's nodes do. */
    struct object *parent;             /* null once it has ended */
    ARRAY(struct object *) dependents; /* linked */

    /* A descriptor. */
    enum cargo cargo;
    unsigned exporter; /* its process */

    /* A handle or a user object. It is live while it has references. */
    unsigned references, mapped;
    unsigned handle_type;
    enum operation_id retainer; /* that took a further reference, if any did */
    bool imported;
    bool imported_elsewhere; /* while another device than the memory's was current */

    /* Pageable memory. Its size is 0 unless a part is registered. */
    struct {
        uint64_t start, size;
    } registered;

    /* A pool, and memory from one. */
    struct pool pool;
    struct object *own_pool; /* linked; null for the default one */
    /* Memory that a graph allocates. It has an address for as long as a graph has its node, or it is backed. */
    unsigned graphs;
    bool is_backed;
    bool awaits_free_node; /* the function for just such nodes added its node, and no node frees it yet */

    /* A reservation. */
    bool used;                      /* by a kernel or a copy */
    ARRAY(struct mapping) mappings; /* in order */
    size_t size_changes;            /* how many of them differ in size from the one before */
    uint64_t unmapped_granules;     /* a bit, modulo 64, for each granule at which a mapping once started */
    /* A stream, or the one on which pool memory was allocated; the order owns it. */
    struct timeline *timeline;
    uint64_t tick; /* of that allocation */
    /* An event: what its last record followed. An executable graph: its launches. A pool: its frees. Owned. */
    struct clock *recorded;
    const struct timeline *recorded_on;
    uint64_t last_capture;   /* of an event: as `capture`, but a record outside that leaves it */
    unsigned records;        /* of an event: how many it has had */
    bool on_legacy_stream;   /* an event that was last recorded there */
    bool pending;            /* an event that wasn't waited for since its last record */
    bool is_of_graph;        /* an event that a node recorded last */
    uint64_t capture;        /* an event that was last recorded in a capture: the serial number of its graph */
    struct indices frontier; /* the nodes that such a record followed */
    /* A graph, executable or not. */
    struct nodes nodes;
    uint32_t index; /* of a node, in its parent; of a captured event's stream, in the capture */
};

struct object *object_link(struct object *object);
void object_unlink(struct object *object); /* null is fine */
void node_free(struct node *node);
void nodes_free(struct nodes *nodes);
bool object_has_address(const struct object *object);
bool object_is_host_memory(const struct object *object);

void settings_put(struct settings *settings, uint64_t key, uint64_t value);
/* Null if nothing is known of it. */
const uint64_t *settings_find(const struct settings *settings, uint64_t key);

/* The reservation takes over the mapping's link, and the caller those of the mappings that are removed. */
void object_add_mapping(struct object *reservation, struct mapping mapping);
void object_remove_mappings(struct object *reservation, size_t first, size_t count);
/* The index of the first mapping that ends after `offset`. */
size_t object_mapping_index(const struct object *reservation, uint64_t offset);
/* The mapping that holds `offset`, or null. */
struct mapping *object_mapping_at(const struct object *reservation, uint64_t offset);
