#include "stress/oracles/growth.h"

#include "lib/base/units.h"
#include "stress/oracles/imports.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>

/* A cache fills early, and what is freed late was made late. So blocks must be left from each of the first quarters. */
enum { BUCKETS = 1 << 14, QUARTER = STEADY_ROUNDS / 4, JUDGED_QUARTERS = 3 };

struct live_block {
    struct live_block *next;
    void *bytes;
    size_t size;
    uint16_t op, quarter;
};

static void *(*their_new)(size_t);
static void (*their_delete)(void *);

static struct {
    _Atomic bool is_on;
    _Atomic uint16_t op;
    pthread_mutex_t lock; /* guards the rest */
    unsigned round;
    uint64_t objects; /* that were alive after the first round */
    struct live_block *buckets[BUCKETS];
    struct live_block *spare; /* a list of records to use again */
} watch = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct live_block **link_to(const void *bytes) {
    struct live_block **link = &watch.buckets[(uint64_t)bytes / 16 % BUCKETS];
    while (*link && (*link)->bytes != bytes)
        link = &(*link)->next;
    return link;
}

static struct live_block *take_spare(void) {
    struct live_block *block = watch.spare ?: memory_new(1, sizeof *block);
    watch.spare = block->next;
    block->next = NULL;
    return block;
}

static void *counting_new(size_t size) {
    if (!watch.is_on)
        return their_new(size);
    void *bytes = their_new(size);
    pthread_mutex_lock(&watch.lock);
    struct live_block **link = link_to(bytes);
    *link = *link ?: take_spare();
    **link = (struct live_block){(*link)->next, bytes, size, watch.op, (uint16_t)(watch.round / QUARTER)};
    pthread_mutex_unlock(&watch.lock);
    return bytes;
}

static void remove_block(struct live_block **link) {
    struct live_block *block = *link;
    *link = block->next;
    block->next = watch.spare;
    watch.spare = block;
}

static void counting_delete(void *bytes) {
    if (watch.is_on) {
        pthread_mutex_lock(&watch.lock);
        struct live_block **link = link_to(bytes);
        if (*link)
            remove_block(link);
        pthread_mutex_unlock(&watch.lock);
    }
    their_delete(bytes);
}

/* The C++ library deletes some of what the runtime has made, such as a string's bytes. */
static bool install(const char *library) {
    static const struct redirection deletes[] = {{"_ZdlPv", counting_delete}, {"_ZdlPvm", counting_delete}};
    static const struct redirection new = {"_Znwm", counting_new};
    void *handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    their_new = dlsym(RTLD_DEFAULT, "_Znwm") ?: dlsym(handle, "_Znwm");
    their_delete = dlsym(RTLD_DEFAULT, "_ZdlPv") ?: dlsym(handle, "_ZdlPv");
    if (!their_new || !their_delete)
        return false;
    imports_redirect("", deletes, COUNT_OF(deletes));
    imports_redirect(IMPORTS_ROCR, &new, 1);
    return imports_redirect(library, &new, 1);
}

static void stop(void) {
    watch.is_on = false;
    watch.round = 0;
    for (size_t i = 0; i < BUCKETS; i++)
        while (watch.buckets[i])
            remove_block(&watch.buckets[i]);
}

void growth_enter_loop(const char *library, uint64_t rounds) {
    if (rounds < STEADY_ROUNDS || (!their_delete && !install(library)))
        return;
    pthread_mutex_lock(&watch.lock);
    stop();
    watch.is_on = true;
    pthread_mutex_unlock(&watch.lock);
}

void growth_note_call(enum operation_id op) {
    atomic_store_explicit(&watch.op, (uint16_t)op, memory_order_relaxed);
}

static uint64_t count_objects(const struct model *model) {
    uint64_t count = 0;
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        for (const struct object *object = model->live[kind]; object; object = object->next)
            count += 1 + object->nodes.list.count + object->mappings.count;
    return count;
}

struct remains {
    enum operation_id op;
    uint64_t blocks[JUDGED_QUARTERS], bytes;
};

/* Of the operations that left a block in at least every other round, the first in the table; or none. */
static struct remains find_remains(void) {
    static struct remains all[OP_COUNT];
    memset(all, 0, sizeof all);
    for (size_t i = 0; i < BUCKETS; i++)
        for (const struct live_block *block = watch.buckets[i]; block; block = block->next)
            if (block->quarter < JUDGED_QUARTERS) {
                all[block->op].op = block->op;
                all[block->op].blocks[block->quarter]++;
                all[block->op].bytes += block->size;
            }
    for (const struct remains *remains = all + 1; remains < all + OP_COUNT; remains++) {
        size_t quarter = 0;
        while (quarter < JUDGED_QUARTERS && remains->blocks[quarter] >= QUARTER / 2)
            quarter++;
        if (quarter == JUDGED_QUARTERS)
            return *remains;
    }
    return (struct remains){0};
}

void growth_end_round(const struct model *model) {
    if (!watch.is_on)
        return;
    uint64_t objects = count_objects(model);
    struct remains remains = {0};
    pthread_mutex_lock(&watch.lock);
    watch.objects = watch.round++ ? watch.objects : objects;
    bool is_steady = objects == watch.objects && model_busy_device(model) == NO_DEVICE && !model->captures.count &&
                     !model->tainted && !model->undefined && !model->diverged;
    if (is_steady && watch.round == STEADY_ROUNDS)
        remains = find_remains();
    if (!is_steady || watch.round == STEADY_ROUNDS)
        stop();
    pthread_mutex_unlock(&watch.lock);
    if (remains.op)
        worker_exit_with_finding(
            (struct finding_claim){"leak", "host-memory", remains.op, RULE_STEADY},
            "%s left about %" PRIu64 " bytes of host memory in each of a loop's first %d rounds, and %d "
            "rounds later they were still held. Each round had waited for its work, and destroyed its objects",
            worker_name_call(model, remains.op), remains.bytes / ((uint64_t)JUDGED_QUARTERS * QUARTER),
            JUDGED_QUARTERS * QUARTER, QUARTER);
}
