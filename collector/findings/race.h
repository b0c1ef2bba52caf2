/* A failure that a stall brings about is a finding of the kind `race`, and the failure is one of its consequences. */
#pragma once

#include "collector/findings/incident.h"

#define RACE_KIND "race"

/* What reruns have shown. */
struct race_facts {
    uint32_t function;                    /* in which its window lies, or 0 */
    const char *identity, *rocr_identity; /* of the builds of HIP and ROCr, as in a site */
    uint32_t line;                        /* of the stall, in the program that `evidence` is of */
    unsigned stalls;                      /* how many the failure needs */
    bool keeps_signature;
};

/* The stall of that line, if the worker reached it; or null. */
const struct schedule_stall *race_find_stall(const struct journal *journal, uint32_t line);
/* Turns the incident, which is the judgement of that evidence, into the race's. */
void race_describe(const struct evidence *evidence, const struct race_facts *facts, struct incident *incident);
/* The same for a crash in the function of a known race, where no rerun has shown its stall. */
void race_claim(const struct race_facts *facts, struct incident *incident);
/* The function that a race's site names, or 0 if it is of another build. */
uint32_t race_function_at(const char *site, const char *identity);
/* For a failure in a user's command: adds a sentence about the stall that ended last, if there was one. */
void race_print_last_stall(const struct evidence *evidence, struct text *detail);
