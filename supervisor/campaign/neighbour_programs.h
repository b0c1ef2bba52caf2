/* Generated programs that run beside other work, on the same GPU. */
#pragma once

#include "supervisor/campaign/campaign.h"

/* Narrows the request to what a probed runtime can do, and the known lists allow. */
void neighbour_programs_fit(struct generator_request *request, const struct campaign_options *options,
                            const struct worker_config *config);
/* Plans the --neighbours of a given program, and shares --vram among them all. */
bool neighbour_programs_plan(struct generator_request *request, struct campaign *campaign, const struct program *given,
                             struct error *error);
/* Puts into an emptied `text` the given program, and a process for each of `count` neighbours. They are a function of
 * `seed`. */
void neighbour_programs_add(struct generator_request request, uint64_t seed, unsigned count, const struct text *given,
                            struct text *text);
