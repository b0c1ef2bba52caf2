/* One thread's section while it is being written, and the moves that extend it.
 *
 * The generator keeps its own account of what exists, apart from the model, so that tests can hold each against the
 * other. Its sizes are symbolic, so a program is valid at any granularity. */
#pragma once

#include "lib/base/random.h"
#include "lib/program/generator/generator.h"

struct extent {
    int64_t grans, bytes;
};

/* Returned by value, so that it can be a printf argument. */
struct snippet {
    char text[48];
};

enum { IDLE = -1, NULL_STREAM = 0 };
enum {
    GENERATOR_STREAMS = 10,
    GENERATOR_EVENTS = 4,
    GENERATOR_BUFFERS = 12,
    GENERATOR_REGIONS = 5,
    GENERATOR_HANDLES = 10,
    REGION_GRANS = 8
};

/* In each of these, `name` 0 marks a free slot. What is `kept` was made outside the loop, and must outlast it. */
struct generator_stream {
    unsigned name;
    bool kept, blocking, per_thread;
};

struct generator_event {
    unsigned name;
};

enum memory_kind { DEVICE_MEMORY, PINNED_MEMORY, PAGEABLE_MEMORY };

struct generator_buffer {
    unsigned name;
    bool kept;
    enum memory_kind kind;
    struct extent size;
    int user;             /* the stream that may still be using it, or IDLE */
    unsigned pool_stream; /* for memory from a pool: the name of the stream that allocated it */
};

struct generator_handle {
    unsigned name;
    int grans, mappings;
    bool held, shareable, retained, written;
    int user;
};

struct generator_region {
    unsigned name;
    bool kept;
    int grans;
    int piece; /* the granules of each of its mappings; or 0, for any number */
    struct generator_slot {
        struct generator_handle *handle; /* of the mapping that starts at this granule, or null */
        int access;
    } slots[REGION_GRANS];
};

struct generator {
    const struct generator_request *request;
    struct text *text;
    struct random random;
    bool steering;
    bool is_in_long_loop; /* so it makes no move that takes long by itself */
    bool has_gone_deep;
    bool says_legacy; /* it sometimes calls the null stream by that name */
    unsigned thread, depth, lines, names, seeds;
    int device;
    uint64_t budget;                                    /* bytes left */
    struct generator_stream streams[GENERATOR_STREAMS]; /* the first is the null stream */
    struct generator_event events[GENERATOR_EVENTS];
    struct generator_buffer buffers[GENERATOR_BUFFERS];
    struct generator_handle handles[GENERATOR_HANDLES];
    struct generator_region regions[GENERATOR_REGIONS];
    unsigned window; /* a kept reservation's name, or 0 */
};

/* Memory that a call can use: a buffer, or a run of adjacent mappings. */
struct area {
    struct snippet name;
    enum memory_kind kind;
    struct extent start, size;
    int *users[REGION_GRANS];
    unsigned user_count;
    bool needs_explicit_order; /* the null stream's waiting won't do */
    enum object_kind object;   /* OBJECT_NONE for a run of mappings */
};

/* What profiles weigh. */
enum category {
    CATEGORY_DEVICE,
    CATEGORY_STREAM,
    CATEGORY_EVENT,
    CATEGORY_ALLOCATION,
    CATEGORY_VMM,
    CATEGORY_COPY,
    CATEGORY_KERNEL,
    CATEGORY_SHAPE,
    CATEGORY_PEER,
    CATEGORY_POOL,
    CATEGORY_GRAPH,
    CATEGORY_PRESSURE,
    CATEGORY_MODULE,
    CATEGORY_MANAGED,
    CATEGORY_IPC,
    CATEGORY_DEPTH,
    CATEGORIES,
};

struct move {
    bool (*make)(struct generator *); /* false, with nothing written, if it can't be made now */
    enum category category;
    unsigned weight;
    enum rule_id rule; /* if it is there for one rule: the move is dropped while that rule is avoided */
    unsigned needs;    /* enum feature */
};

/* Each ends with an empty move. */
extern const struct move stream_moves[], memory_moves[], data_moves[], vmm_moves[], shape_moves[], peer_moves[],
    graph_moves[], dag_moves[], pressure_moves[], depth_moves[], large_moves[];
/* Writes one call that must or may be refused, or that is undefined, with what it needs around it. */
bool generator_misuse(struct generator *generator);

/* rows.c: the moves that the operations' rows describe. */
enum { LARGEST_SCRIPT_SIZE = 1 << 17 };
enum category generator_category_of(enum operation_id op, const struct row_move *move);
/* Writes a script that may also have these, nested in any way:
 *
 *     <a|b|c>    one of the parts
 *     {a|b|c}    all of them, in any order
 *     #          a size of up to LARGEST_SCRIPT_SIZE, the same throughout
 *     ~          a stream argument, the same throughout
 *     !          a new seed
 *
 * It returns false, with nothing written, unless the budget has room for four of its size. */
bool generator_expand_script(struct generator *generator, const char *script);
bool generator_make_row_move(struct generator *generator, enum operation_id op, const struct row_move *move);

/* extent.c */
struct snippet extent_snippet(struct extent extent);
bool extent_fits(struct extent part, struct extent whole);
uint64_t extent_bytes(const struct generator *generator, struct extent extent);
struct extent generator_allocation_size(struct generator *generator);
/* A size that fits both, and an offset at which it fits in a whole. Both favour edges. */
struct extent generator_size_within(struct generator *generator, struct extent first, struct extent second);
struct extent generator_offset_within(struct generator *generator, struct extent size, struct extent whole);

/* state.c */
void generator_line(struct generator *generator, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Writes several lines. In them, ';' ends a line, @ is the thread's device, and $ and a letter is the name with that
 * letter and the number `name`. */
void generator_write_script(struct generator *generator, unsigned name, const char *script);
void generator_script(struct generator *generator, unsigned name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
struct snippet generator_name(const struct generator *generator, char letter, unsigned name);
struct snippet generator_address(struct snippet name, struct extent offset);
struct snippet generator_device_argument(const struct generator *generator);
bool generator_chance(struct generator *generator, double probability);
unsigned generator_below(struct generator *generator, unsigned limit);
bool generator_avoids(const struct generator *generator, enum rule_id rule);
/* Whether the request leaves out none of its operations. */
bool generator_has_family(const struct generator_request *request, enum family family);
/* A capture restricts what every thread may call, so most moves that capture ask for this. */
bool generator_has_one_thread(const struct generator *generator);
/* Destroys all that isn't kept. */
void generator_tear_down(struct generator *generator);
/* Takes bytes from the budget, if it has them. */
bool generator_spend(struct generator *generator, uint64_t bytes);
/* The index of a random slot that is in use, or that is free; -1 if there is none. Each slot starts with its name. */
int generator_pick_slot(struct generator *generator, const void *slots, size_t count, size_t size, bool used);
#define GENERATOR_PICK(generator, slots, used)                                                                         \
    generator_pick_slot(generator, slots, sizeof(slots) / sizeof *(slots), sizeof *(slots), used)

/* streams.c */
void generator_choose_special_streams(struct generator *generator);
bool generator_create_stream(struct generator *generator);
int generator_pick_stream(struct generator *generator);
/* Empty for IDLE. */
struct snippet generator_stream_argument(const struct generator *generator, int stream);
/* Orders what comes next on `stream`, or on the host if that is IDLE, after the area's last user. */
void generator_order(struct generator *generator, const struct area *area, int stream);
void generator_sync_kept(struct generator *generator);
void generator_destroy_streams(struct generator *generator);
void generator_destroy_events(struct generator *generator);

/* memory.c */
bool generator_allocate(struct generator *generator);
/* A buffer, or a run of mappings. */
bool generator_pick_area(struct generator *generator, bool writable, struct area *area);
void generator_free_buffers(struct generator *generator);

/* data.c */
bool areas_share_memory(const struct area *a, const struct area *b);
void area_set_user(const struct area *area, int stream);
/* For a memset, and for a copy. Each returns the stream argument, which is empty unless `async`. */
struct snippet generator_take_for_memset(struct generator *generator, const struct area *area, bool async);
struct snippet generator_take_for_copy(struct generator *generator, struct area from, const struct area *to,
                                       bool async);
struct area generator_part_of_size(struct generator *generator, struct area area, struct extent size);
const char *generator_kind_argument(struct generator *generator);
/* A fill and its check on that stream, if there is memory for them. */
void generator_add_checked_work(struct generator *generator, int stream);
void generator_fill_all(struct generator *generator, const struct area *area);
void generator_check_all(struct generator *generator, const struct area *area);

/* shapes.c */
struct box {
    unsigned width, height, depth; /* a depth of 0 means two dimensions */
};

/* One side of a call: where its first row starts, the pitch, and the rows of a slice. */
struct surface {
    struct snippet address, pitch;
    unsigned rows;
    bool pinned;
};

void generator_copy_box(struct generator *generator, struct box box, struct surface to, struct surface from,
                        const char *stream);

/* vmm.c */
void generator_keep_regions(struct generator *generator);
bool generator_pick_mapped_area(struct generator *generator, bool writable, struct area *area);
/* An empty reservation for one move's own use, of at most REGION_GRANS. */
struct snippet generator_open_window(struct generator *generator, int grans);
void generator_close_window(struct generator *generator, struct snippet window, int grans);
void generator_free_regions(struct generator *generator);

/* sharing.c: this process's side of request->pairing. `between` writes other calls, with `context`. */
int generator_pair_device(const struct generator_request *request);
void generator_exchange(struct generator *generator, void (*between)(struct generator *, const void *),
                        const void *context);
/* ipc.c: the same, through the IPC calls. */
void generator_exchange_by_ipc(struct generator *generator, void (*between)(struct generator *, const void *),
                               const void *context);
void generator_end_pairing(struct generator *generator);

/* allocators.c: whole sections, of about that many lines. */
void generator_expandable_segments(struct generator *generator, unsigned lines);
void generator_growing_pool(struct generator *generator, unsigned lines);
/* captures.c, for each of several threads; and queues.c */
void generator_capture_in_threads(struct generator *generator, unsigned lines);
void generator_hold_queues(struct generator *generator, unsigned lines);
