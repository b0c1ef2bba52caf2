/* One pass of a program through the model, with no runtime: each call gets the answer that the model asks for. */
#pragma once

#include "lib/program/cursor.h"
#include "repro/emit/plan.h"

/* A process. */
struct troupe {
    unsigned process, playing; /* its sections that haven't ended */
    struct model model;
    struct bindings bindings;
    struct actor *first;
    bool is_killed;
};

/* A check that was launched, and that no wait has covered yet. */
struct open_check {
    uint32_t place;
    struct counters counters;
    unsigned timeline;
    uint64_t tick, epoch;
    ARRAY(struct step_key) pieces;
};

/* A section. */
struct actor {
    struct rehearsal *rehearsal;
    struct troupe *troupe;
    uint32_t section;
    struct cursor cursor;
    struct counters counters;
    struct place *place; /* where it is */
    struct call call, wait;
    bool is_at_barrier, has_ended;
    uint64_t devices_with_kernels;
    uint32_t *seen; /* a vector clock: how far each section is known to have come, by barriers and descriptors */
    ARRAY(struct open_check) open_checks;
    uint64_t waits_seen;
};

struct rehearsal {
    struct plan *plan;
    uint64_t next_address, spun;
    uint32_t *open_counts; /* for each place, its open checks */
    void *sightings;       /* a search tree */
};

/* actor.c: takes the actor's evaluated call through the model, and notes what came of it. */
void actor_play(struct actor *actor);
void actor_end_captures(struct actor *actor);
void actor_clean_up(struct actor *actor, bool is_last);

/* answers.c: sets the status and result of a call that has begun. */
void answers_give(struct actor *actor, struct call *call);
/* Whether the model holds the result against something that the file can too, which it puts in the key. */
bool answers_expect(const struct actor *actor, const struct call *call, struct step_key *key);
/* An object remembers the call that made it. */
void answers_mark(const struct actor *actor, const struct call *call);
/* Sets the key's subject to the object's maker. False if it has none. */
bool answers_name(const struct actor *actor, const struct object *object, struct step_key *key);

/* verdicts.c: a check's pieces count only if the model still stands by them once a wait has covered it. */
uint64_t verdicts_tag(const struct actor *actor);
void verdicts_open(struct actor *actor, const struct call *call);
void verdicts_review(struct actor *actor);
/* At the end of its process. */
void verdicts_close(struct actor *actor);

/* races.c: marks the processes in which two sections touch one thing, with no barrier between them. */
void races_note_call(struct actor *actor, const struct call *call);
void races_note_channel(struct actor *actor, const void *end);
void races_free(struct rehearsal *rehearsal);
