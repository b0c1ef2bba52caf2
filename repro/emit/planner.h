/* Makes a plan, by listening to simulations of the program. */
#pragma once

#include "lib/program/simulation.h"
#include "repro/emit/plan.h"

/* A check that was launched, and that no wait has covered yet. */
struct open_check {
    uint32_t statement;
    struct counters counters;
    unsigned timeline;
    uint64_t tick, epoch;
    ARRAY(struct step_key) pieces;
};

struct planned_thread {
    ARRAY(struct open_check) open_checks;
    uint64_t waits_seen;
    uint64_t restores; /* how many calls have put settings back in this clean-up */

    /* What was known of its call before that was made. */
    struct step_key key;
    uint64_t subject_round;
    bool is_named, strays;
};

/* The context of one simulation. */
struct planner {
    struct plan *plan;
    struct error *error;
    struct planned_thread *threads; /* for each section */
    uint64_t spun;
    uint32_t *open_counts; /* for each statement, its open checks */
    void *uses;            /* a search tree */
};

static inline struct planner *planner_of(const struct sim_thread *thread) {
    return thread->simulation->context;
}

static inline struct statement_info *planner_statement(const struct sim_thread *thread) {
    return plan_statement(planner_of(thread)->plan, thread->section, thread->position);
}

/* Counts one more taking of a step, where the thread is. */
static inline struct step *planner_note(const struct sim_thread *thread, const struct step_key *key,
                                        enum rule_id rule) {
    return plan_note(planner_of(thread)->plan, planner_statement(thread), &thread->base.cursor.counters, key, rule);
}

/* planner_calls.c */
extern const struct simulation_hooks planner_hooks;

/* verdicts.c: a check's pieces count only if the model still stands by them once a wait has covered it. */
uint64_t verdicts_tag(const struct sim_thread *thread);
void verdicts_open(struct sim_thread *thread, const struct call *call);
void verdicts_review(struct sim_thread *thread);
/* At the end of its process. */
void verdicts_close(struct sim_thread *thread);

/* races.c: marks the processes in which two sections use one thing, with no barrier between them. */
void races_note_call(struct sim_thread *thread, const struct call *call);
void races_note_channel(struct sim_thread *thread, const void *end);
void races_free(struct planner *planner);
