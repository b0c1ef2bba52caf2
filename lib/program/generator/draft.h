/* One thread's section while it is being written, and the moves that extend it.
 *
 * The draft keeps its own account of what exists, apart from the model, so that tests can hold each against the other.
 * Its sizes are symbolic, so a program is valid at any granularity. */
#pragma once

#include "lib/base/random.h"
#include "lib/program/generator/generator.h"

struct extent {
    int64_t grans, bytes;
};

/* Returned by value, so that it can be a printf argument. */
struct phrase {
    char text[48];
};

enum { IDLE = -1, NULL_STREAM = 0 };
enum {
    DRAFT_STREAMS = 10,
    DRAFT_EVENTS = 4,
    DRAFT_BUFFERS = 12,
    DRAFT_REGIONS = 5,
    DRAFT_HANDLES = 10,
    REGION_GRANS = 8
};

/* In each of these, `name` 0 marks a free slot. What is `kept` was made outside the loop, and must outlast it. */
struct draft_stream {
    unsigned name;
    bool kept, blocking, per_thread;
};

struct draft_event {
    unsigned name;
};

enum memory_kind { DEVICE_MEMORY, PINNED_MEMORY, PAGEABLE_MEMORY };

struct draft_buffer {
    unsigned name;
    bool kept;
    enum memory_kind kind;
    struct extent size;
    int user;             /* the stream that may still be using it, or IDLE */
    unsigned pool_stream; /* for memory from a pool: the name of the stream that allocated it */
};

struct draft_handle {
    unsigned name;
    int grans, mappings;
    bool held, shareable, retained, written;
    int user;
};

struct draft_region {
    unsigned name;
    bool kept;
    int grans;
    int piece; /* the granules of each of its mappings; or 0, for any number */
    struct draft_slot {
        struct draft_handle *handle; /* of the mapping that starts at this granule, or null */
        int access;
    } slots[REGION_GRANS];
};

struct draft {
    const struct generator_request *request;
    struct text *text;
    struct random random;
    bool steering;
    bool says_legacy; /* it sometimes calls the null stream by that name */
    unsigned thread, depth, lines, names, seeds;
    int device;
    uint64_t budget;                            /* bytes left */
    struct draft_stream streams[DRAFT_STREAMS]; /* the first is the null stream */
    struct draft_event events[DRAFT_EVENTS];
    struct draft_buffer buffers[DRAFT_BUFFERS];
    struct draft_handle handles[DRAFT_HANDLES];
    struct draft_region regions[DRAFT_REGIONS];
    unsigned window; /* a kept reservation's name, or 0 */
};

/* Memory that a call can use: a buffer, or a run of adjacent mappings. */
struct area {
    struct phrase name;
    enum memory_kind kind;
    struct extent start, size;
    int *users[REGION_GRANS];
    unsigned user_count;
    bool needs_explicit_order; /* the null stream's waiting won't do */
};

/* What profiles weigh. */
enum theme {
    THEME_DEVICE,
    THEME_STREAM,
    THEME_EVENT,
    THEME_ALLOCATION,
    THEME_VMM,
    THEME_COPY,
    THEME_KERNEL,
    THEME_SHAPE,
    THEME_PEER,
    THEME_POOL,
    THEME_GRAPH,
    THEME_PRESSURE,
    THEMES,
};

struct move {
    bool (*make)(struct draft *); /* false, with nothing written, if it can't be made now */
    enum theme theme;
    unsigned weight;
    enum rule_id rule; /* if it is there for one rule: the move is dropped while that rule is avoided */
    unsigned needs;    /* enum feature */
};

/* Each ends with an empty move. */
extern const struct move stream_moves[], memory_moves[], data_moves[], vmm_moves[], shape_moves[], peer_moves[],
    graph_moves[], pressure_moves[];
/* Writes one call that must or may be refused, or that is undefined, with what it needs around it. */
bool draft_misuse(struct draft *draft);

/* extent.c */
struct phrase extent_phrase(struct extent extent);
bool extent_fits(struct extent part, struct extent whole);
uint64_t extent_bytes(const struct draft *draft, struct extent extent);
struct extent draft_allocation_size(struct draft *draft);
/* A size that fits both, and an offset at which it fits in a whole. Both favour edges. */
struct extent draft_size_within(struct draft *draft, struct extent first, struct extent second);
struct extent draft_offset_within(struct draft *draft, struct extent size, struct extent whole);

/* draft.c */
void draft_line(struct draft *draft, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Writes several lines. In them, ';' ends a line, @ is the thread's device, and $ and a letter is the name with that
 * letter and the number `name`. */
void draft_script(struct draft *draft, unsigned name, const char *format, ...) __attribute__((format(printf, 3, 4)));
struct phrase draft_name(const struct draft *draft, char letter, unsigned name);
struct phrase draft_address(struct phrase name, struct extent offset);
struct phrase draft_device_argument(const struct draft *draft);
bool draft_chance(struct draft *draft, double probability);
unsigned draft_below(struct draft *draft, unsigned limit);
bool draft_avoids(const struct draft *draft, enum rule_id rule);
/* Destroys all that isn't kept. */
void draft_tear_down(struct draft *draft);
/* Takes bytes from the budget, if it has them. */
bool draft_spend(struct draft *draft, uint64_t bytes);
/* The index of a random slot that is in use, or that is free; -1 if there is none. Each slot starts with its name. */
int draft_pick_slot(struct draft *draft, const void *slots, size_t count, size_t size, bool used);
#define DRAFT_PICK(draft, slots, used)                                                                                 \
    draft_pick_slot(draft, slots, sizeof(slots) / sizeof *(slots), sizeof *(slots), used)

/* streams.c */
void draft_choose_special_streams(struct draft *draft);
bool draft_create_stream(struct draft *draft);
int draft_pick_stream(struct draft *draft);
/* Empty for IDLE. */
struct phrase draft_stream_argument(const struct draft *draft, int stream);
/* Orders what comes next on `stream`, or on the host if that is IDLE, after the area's last user. */
void draft_order(struct draft *draft, const struct area *area, int stream);
void draft_sync_kept(struct draft *draft);
void draft_destroy_streams(struct draft *draft);
void draft_destroy_events(struct draft *draft);

/* memory.c */
bool draft_allocate(struct draft *draft);
/* A buffer, or a run of mappings. */
bool draft_pick_area(struct draft *draft, bool writable, struct area *area);
void draft_free_buffers(struct draft *draft);

/* data.c */
bool areas_share_memory(const struct area *a, const struct area *b);
void area_set_user(const struct area *area, int stream);
/* For a memset, and for a copy. Each returns the stream argument, which is empty unless `async`. */
struct phrase draft_take_for_memset(struct draft *draft, const struct area *area, bool async);
struct phrase draft_take_for_copy(struct draft *draft, struct area from, const struct area *to, bool async);
struct area draft_part_of_size(struct draft *draft, struct area area, struct extent size);
const char *draft_kind_argument(struct draft *draft);
void draft_fill_all(struct draft *draft, const struct area *area);
void draft_check_all(struct draft *draft, const struct area *area);

/* shapes.c */
struct box {
    unsigned width, height, depth; /* a depth of 0 means two dimensions */
};

/* One side of a call: where its first row starts, the pitch, and the rows of a slice. */
struct surface {
    struct phrase address, pitch;
    unsigned rows;
    bool pinned;
};

void draft_copy_box(struct draft *draft, struct box box, struct surface to, struct surface from, const char *stream);

/* vmm.c */
void draft_keep_regions(struct draft *draft);
bool draft_pick_mapped_area(struct draft *draft, bool writable, struct area *area);
/* An empty reservation for one move's own use, of at most REGION_GRANS. */
struct phrase draft_open_window(struct draft *draft, int grans);
void draft_close_window(struct draft *draft, struct phrase window, int grans);
void draft_free_regions(struct draft *draft);

/* sharing.c: this process's side of request->pairing. `between` writes other calls, with `context`. */
int draft_pair_device(const struct generator_request *request);
void draft_exchange(struct draft *draft, void (*between)(struct draft *, const void *), const void *context);
void draft_end_pairing(struct draft *draft);

/* allocators.c: whole sections, of about that many lines. */
void draft_expandable_segments(struct draft *draft, unsigned lines);
void draft_growing_pool(struct draft *draft, unsigned lines);
