/* Runs a campaign's hits again in fresh processes, and steers its engines around what is found. */
#pragma once

#include "lib/ipc/fuzz_state.h"
#include "supervisor/campaign/campaign.h"
#include "supervisor/fuzz/suspects.h"

/* Set the first five, and leave the rest zero. */
struct fuzz_triage {
    struct campaign *campaign;
    struct fuzz_state *state;
    bool never_steers;
    void (*meanwhile)(void *context); /* is called often while a hit's run takes long; or null */
    void *context;
    ARRAY(struct dedup_key {
        char name[24];
        unsigned tries;
    })
    seen;
    uint64_t confirmed, unconfirmed, own_errors;
    bool is_paused[RULE_COUNT]; /* its calls are skipped until its turn comes */
    enum rule_id last_resumed;
    uint64_t resume_at, run_began;
    struct suspects suspects;
    struct guess {
        unsigned times;
        uint64_t ends_at; /* or 0, if the rule isn't paused on a guess */
    } guesses[RULE_COUNT];
};

/* Has the engines skip what the known lists avoid, and at first those of their defects that the shipped lists have. */
void fuzz_triage_begin(struct fuzz_triage *triage);
/* Every few seconds, lets the engines make the calls of one more rule again. It also ends the guesses that are due. */
void fuzz_triage_resume_rule(struct fuzz_triage *triage);
/* For an input that was slow, or failed in an ordinary call: pauses the likeliest of the rules that it had, and
 * returns that, or RULE_NONE if it paused none. */
enum rule_id fuzz_triage_blame(struct fuzz_triage *triage, const bool rules[RULE_COUNT]);
/* Takes that back, for an input that was only slow. */
void fuzz_triage_acquit(struct fuzz_triage *triage, enum rule_id rule);
/* Takes every hit that is waiting. */
void fuzz_triage_step(struct fuzz_triage *triage);
void fuzz_triage_free(struct fuzz_triage *triage);
