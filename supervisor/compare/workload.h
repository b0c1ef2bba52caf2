/* What the arms of a comparison run. */
#pragma once

#include "supervisor/compare/arms.h"

/* What generated programs are like: fit for every arm, whose campaigns are open. False if a known list rules the
 * profile out. */
bool workload_plan(struct generator_request *request, const struct arms *arms, struct error *error);
/* Adds a program of `count` generated processes from `first` on. They start in step, and with `pairs` some of them
 * share memory. Each is a function of `seed` and of its number, which counts from `number`. */
void workload_generate(struct generator_request request, uint64_t seed, uint64_t number, unsigned first, unsigned count,
                       bool pairs, struct text *text);

/* The processes of a program that make a call or pass a descriptor. */
unsigned workload_count_processes(const struct text *given);
/* Adds that many copies of a program of one process, or the first processes of a larger one. */
void workload_resize(const struct text *given, unsigned workers, const struct target *target, struct text *text);
