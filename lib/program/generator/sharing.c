/* Two processes that share allocations, and check each other's writes. Both draw the same plan from one seed. */
#include "lib/program/generator/draft.h"

enum { MAX_GRANS = 3 };

enum ending { BOTH_LIVE, DIES_BEFORE_IMPORT, DIES_AFTER_MAP };

struct round {
    unsigned name;
    int grans;
    enum ending ending;
    const char *window, *barrier;
    void (*between)(struct draft *, const void *);
    const void *context;
};

int draft_pair_device(const struct generator_request *request) {
    return (int)(random_derive(request->pairing->seed, 0) % (uint64_t)request->devices);
}

static void write_map(struct draft *draft, const struct round *round) {
    draft_script(draft, round->name,
                 "map addr=%s size=%dgran handle=$h;set_access addr=%s size=%dgran access=rw device=@;", round->window,
                 round->grans, round->window, round->grans);
}

static void write_check(struct draft *draft, const struct round *round) {
    draft_script(draft, round->name, "check addr=%s size=%dgran;stream_sync;", round->window, round->grans);
}

static void write_meeting(struct draft *draft, const struct round *round) {
    draft_line(draft, "barrier %s", round->barrier);
}

static void write_exporter(struct draft *draft, const struct round *round, bool releases_early) {
    draft_script(draft, round->name, "$h = create size=%dgran device=@ shareable=fd;", round->grans);
    write_map(draft, round);
    draft_script(draft, round->name,
                 "fill addr=%s size=%dgran seed=%u;stream_sync;$f = export handle=$h;send fd=$f to=%u;%s",
                 round->window, round->grans, ++draft->seeds, draft->request->pairing->importer,
                 releases_early ? "close fd=$f;release handle=$h;" : "");
    if (round->ending == DIES_AFTER_MAP)
        write_meeting(draft, round);
    if (round->ending != BOTH_LIVE)
        draft_line(draft, "kill");
    round->between(draft, round->context);
    write_check(draft, round);
    write_meeting(draft, round);
    write_meeting(draft, round);
}

/* A barrier that the exporter never reaches opens once it is dead. */
static void write_importer(struct draft *draft, const struct round *round, bool releases_early) {
    draft_script(draft, round->name, "$f = receive from=%u;", draft->request->pairing->exporter);
    if (round->ending == DIES_BEFORE_IMPORT)
        write_meeting(draft, round);
    draft_script(draft, round->name, "$h = import fd=$f;%s", releases_early ? "close fd=$f;" : "");
    write_map(draft, round);
    if (releases_early)
        draft_script(draft, round->name, "release handle=$h;");
    for (int meetings = round->ending == DIES_AFTER_MAP ? 2 : 0; meetings > 0; meetings--)
        write_meeting(draft, round);
    write_check(draft, round);
    round->between(draft, round->context);
    write_meeting(draft, round);
    unsigned offset = draft_below(draft, 2048);
    draft_script(draft, round->name, "fill addr=%s+%u size=%dgran-2048 seed=%u;stream_sync;", round->window, offset,
                 round->grans, ++draft->seeds);
    write_meeting(draft, round);
}

void draft_exchange(struct draft *draft, void (*between)(struct draft *, const void *), const void *context) {
    const struct pairing *pairing = draft->request->pairing;
    struct random joint = {pairing->seed};
    struct phrase window = draft_name(draft, 'w', ++draft->names);
    uint64_t cost = extent_bytes(draft, (struct extent){MAX_GRANS, 0});
    draft_spend(draft, cost);
    draft_line(draft, "%s = reserve size=%dgran", window.text, MAX_GRANS);
    for (uint64_t left = random_between(&joint, 1, 6); left > 0; left--) {
        struct round round = {++draft->names,   (int)random_between(&joint, 1, MAX_GRANS),
                              BOTH_LIVE,        window.text,
                              pairing->barrier, between,
                              context};
        if (left == 1 && random_chance(&joint, 0.4))
            round.ending = random_chance(&joint, 0.5) ? DIES_BEFORE_IMPORT : DIES_AFTER_MAP;
        bool releases_early = draft_chance(draft, 0.5) && !draft_avoids(draft, RULE_RELEASE_MAPPED);
        (draft->request->process == pairing->exporter ? write_exporter : write_importer)(draft, &round, releases_early);
        write_check(draft, &round);
        draft_script(draft, round.name, "unmap addr=%s size=%dgran;%s", window.text, round.grans,
                     releases_early ? "" : "release handle=$h;close fd=$f;");
    }
    draft->budget += cost;
    draft_tear_down(draft);
}

/* An importer can't leave its imports out, and where they are known to leak, every clean-up would end in that finding.
 * So half of the importers have their last checks judged, and then die with no clean-up. */
void draft_end_pairing(struct draft *draft) {
    bool imports = draft->request->process == draft->request->pairing->importer;
    if (imports && draft_avoids(draft, RULE_IMPORT_OK) && draft_chance(draft, 0.5))
        draft_script(draft, 0, "device_sync;kill;");
}
