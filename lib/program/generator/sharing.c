/* Two processes that share allocations, and check each other's writes. Both draw the same plan from one seed. */
#include "lib/program/generator/state.h"

enum { MAX_GRANS = 3 };

enum ending { BOTH_LIVE, DIES_BEFORE_IMPORT, DIES_AFTER_MAP };

struct round {
    unsigned name;
    int grans;
    enum ending ending;
    const char *window, *barrier;
    void (*between)(struct generator *, const void *);
    const void *context;
};

int generator_pair_device(const struct generator_request *request) {
    return (int)(random_derive(request->pairing->seed, 0) % (uint64_t)request->devices);
}

static void write_map(struct generator *generator, const struct round *round) {
    generator_script(generator, round->name,
                     "map addr=%s size=%dgran handle=$h;set_access addr=%s size=%dgran access=rw device=@;",
                     round->window, round->grans, round->window, round->grans);
}

static void write_check(struct generator *generator, const struct round *round) {
    generator_script(generator, round->name, "check addr=%s size=%dgran;stream_sync;", round->window, round->grans);
}

static void write_meeting(struct generator *generator, const struct round *round) {
    generator_line(generator, "barrier %s", round->barrier);
}

static void write_exporter(struct generator *generator, const struct round *round, bool releases_early) {
    generator_script(generator, round->name, "$h = create size=%dgran device=@ shareable=fd;", round->grans);
    write_map(generator, round);
    generator_script(generator, round->name,
                     "fill addr=%s size=%dgran seed=%u;stream_sync;$f = export handle=$h;send fd=$f to=%u;%s",
                     round->window, round->grans, ++generator->seeds, generator->request->pairing->importer,
                     releases_early ? "close fd=$f;release handle=$h;" : "");
    if (round->ending == DIES_AFTER_MAP)
        write_meeting(generator, round);
    if (round->ending != BOTH_LIVE)
        generator_line(generator, "kill");
    round->between(generator, round->context);
    write_check(generator, round);
    write_meeting(generator, round);
    write_meeting(generator, round);
}

/* A barrier that the exporter never reaches opens once it is dead. */
static void write_importer(struct generator *generator, const struct round *round, bool releases_early) {
    generator_script(generator, round->name, "$f = receive from=%u;", generator->request->pairing->exporter);
    if (round->ending == DIES_BEFORE_IMPORT)
        write_meeting(generator, round);
    generator_script(generator, round->name, "$h = import fd=$f;%s", releases_early ? "close fd=$f;" : "");
    write_map(generator, round);
    if (releases_early)
        generator_script(generator, round->name, "release handle=$h;");
    for (int meetings = round->ending == DIES_AFTER_MAP ? 2 : 0; meetings > 0; meetings--)
        write_meeting(generator, round);
    write_check(generator, round);
    round->between(generator, round->context);
    write_meeting(generator, round);
    unsigned offset = generator_below(generator, 2048);
    generator_script(generator, round->name, "fill addr=%s+%u size=%dgran-2048 seed=%u;stream_sync;", round->window,
                     offset, round->grans, ++generator->seeds);
    write_meeting(generator, round);
}

void generator_exchange(struct generator *generator, void (*between)(struct generator *, const void *),
                        const void *context) {
    const struct pairing *pairing = generator->request->pairing;
    struct random joint = {pairing->seed};
    struct snippet window = generator_name(generator, 'w', ++generator->names);
    uint64_t cost = extent_bytes(generator, (struct extent){MAX_GRANS, 0});
    generator_spend(generator, cost);
    generator_line(generator, "%s = reserve size=%dgran", window.text, MAX_GRANS);
    for (uint64_t left = random_between(&joint, 1, 6); left > 0; left--) {
        struct round round = {++generator->names,
                              (int)random_between(&joint, 1, MAX_GRANS),
                              BOTH_LIVE,
                              window.text,
                              pairing->barrier,
                              between,
                              context};
        if (left == 1 && random_chance(&joint, 0.4))
            round.ending = random_chance(&joint, 0.5) ? DIES_BEFORE_IMPORT : DIES_AFTER_MAP;
        bool releases_early = generator_chance(generator, 0.5) && !generator_avoids(generator, RULE_RELEASE_MAPPED);
        (generator->request->process == pairing->exporter ? write_exporter : write_importer)(generator, &round,
                                                                                             releases_early);
        write_check(generator, &round);
        generator_script(generator, round.name, "unmap addr=%s size=%dgran;%s", window.text, round.grans,
                         releases_early ? "" : "release handle=$h;close fd=$f;");
    }
    generator->budget += cost;
    generator_tear_down(generator);
}

/* An importer can't leave its imports out, and where they are known to leak, every clean-up would end in that finding.
 * So half of the importers have their last checks judged, and then die with no clean-up. */
void generator_end_pairing(struct generator *generator) {
    bool imports = generator->request->process == generator->request->pairing->importer;
    if (imports && generator_avoids(generator, RULE_IMPORT_OK) && generator_chance(generator, 0.5))
        generator_script(generator, 0, "device_sync;kill;");
}
