/* Two processes that share memory, events and pools through the IPC calls. Both draw the same plan from one seed. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

enum ending { BOTH_LIVE, IMPORTER_DIES, EXPORTER_DIES, EXPORTER_DIES_FIRST };

struct round {
    unsigned name, size, peer;
    bool is_from_pool, has_event;
    enum ending ending;
};

static void meet(struct generator *generator) {
    generator_line(generator, "barrier %s", generator->request->pairing->barrier);
}

static void fill(struct generator *generator, const struct round *round, bool waits) {
    generator_script(generator, round->name, "fill addr=$d size=%u seed=%u;%s", round->size, ++generator->seeds,
                     waits ? "stream_sync;" : "");
}

static void check(struct generator *generator, const struct round *round) {
    generator_script(generator, round->name, "check addr=$d size=%u;stream_sync;", round->size);
}

static void write_exporter(struct generator *generator, const struct round *round) {
    if (round->is_from_pool)
        generator_script(generator, round->name,
                         "$o = pool_create device=@ shareable=fd;$p = pool_export pool=$o;send fd=$p to=%u;"
                         "$d = malloc_async size=%u pool=$o;",
                         round->peer, round->size);
    else
        generator_script(generator, round->name, "$d = malloc size=%u;", round->size);
    fill(generator, round, true);
    generator_script(generator, round->name, "$f = %s addr=$d;send fd=$f to=%u;close fd=$f;",
                     round->is_from_pool ? "pool_export_pointer" : "ipc_export", round->peer);
    if (round->has_event)
        generator_script(generator, round->name,
                         "$e = event_create flags=untimed+interprocess;$g = ipc_event_export event=$e;"
                         "send fd=$g to=%u;close fd=$g;",
                         round->peer);
    if (round->ending == EXPORTER_DIES_FIRST)
        generator_line(generator, "kill");
    meet(generator);
    if (round->has_event) {
        generator_line(generator, "spin time=2ms");
        fill(generator, round, false);
        generator_script(generator, round->name, "event_record event=$e;");
        meet(generator);
    }
    if (round->ending == EXPORTER_DIES)
        generator_script(generator, 0, "stream_sync;kill;");
    meet(generator);
    generator_line(generator, "stream_sync");
    meet(generator);
    meet(generator);
    check(generator, round);
    generator_script(generator, round->name, "%s%s", round->has_event ? "event_destroy event=$e;" : "",
                     round->is_from_pool ? "free_async addr=$d;stream_sync;close fd=$p;pool_destroy pool=$o;"
                                         : "free addr=$d;");
}

/* A barrier that the exporter never reaches opens once it is dead. */
static void write_importer(struct generator *generator, const struct round *round) {
    if (round->is_from_pool)
        generator_script(generator, round->name, "$p = receive from=%u;$o = pool_import fd=$p;", round->peer);
    generator_script(generator, round->name, "$f = receive from=%u;", round->peer);
    if (round->ending == EXPORTER_DIES_FIRST)
        meet(generator);
    generator_script(generator, round->name, "$d = %s;close fd=$f;",
                     round->is_from_pool ? "pool_import_pointer fd=$f pool=$o" : "ipc_open fd=$f");
    if (round->has_event)
        generator_script(generator, round->name, "$g = receive from=%u;$e = ipc_event_open fd=$g;close fd=$g;",
                         round->peer);
    check(generator, round);
    meet(generator);
    if (round->has_event) {
        meet(generator);
        generator_script(generator, round->name,
                         generator_chance(generator, 0.5) ? "event_query event=$e;event_sync event=$e;"
                                                          : "stream_wait event=$e;");
        check(generator, round);
        generator_script(generator, round->name, "event_destroy event=$e;");
    }
    meet(generator);
    meet(generator);
    check(generator, round);
    fill(generator, round, true);
    if (round->ending == IMPORTER_DIES)
        generator_line(generator, "kill");
    generator_script(generator, round->name,
                     round->is_from_pool ? "free addr=$d;pool_destroy pool=$o;close fd=$p;" : "ipc_close addr=$d;");
    meet(generator);
}

void generator_exchange_by_ipc(struct generator *generator, void (*between)(struct generator *, const void *),
                               const void *context) {
    static const unsigned sizes[] = {1, 4099, 65536, (2 << 20) - 1, (2 << 20) + 1};
    const struct generator_request *request = generator->request;
    bool exports = request->process == request->pairing->exporter;
    struct random joint = {request->pairing->seed};
    for (uint64_t left = random_between(&joint, 1, 4); left > 0; left--) {
        struct round round = {++generator->names,
                              sizes[random_below(&joint, request->memory_budget >> 24 ? COUNT_OF(sizes) : 2)],
                              exports ? request->pairing->importer : request->pairing->exporter};
        round.is_from_pool = random_chance(&joint, 0.2) && request->features & FEATURE_POOLS &&
                             generator_has_family(request, FAMILY_POOL);
        round.has_event = random_chance(&joint, 0.4) && request->avoided[RULE_EVENT_IPC] < AVOID_ALWAYS;
        /* CUDA promises nothing once the exporter is dead, and HIP nothing of a handle that is opened after that. */
        enum ending last = request->vendor == VENDOR_CUDA  ? IMPORTER_DIES
                           : request->class == CLASS_VALID ? EXPORTER_DIES
                                                           : EXPORTER_DIES_FIRST;
        if (left == 1 && !round.is_from_pool && random_chance(&joint, 0.5))
            round.ending = (enum ending)random_between(&joint, IMPORTER_DIES, last);
        round.has_event &= round.ending < EXPORTER_DIES;
        (exports ? write_exporter : write_importer)(generator, &round);
        between(generator, context);
        generator_tear_down(generator);
    }
}
