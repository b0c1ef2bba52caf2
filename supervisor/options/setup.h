/* A summary's `setup`: the options of a soak or a fuzzing campaign, stored so that --resume tests the same thing. */
#pragma once

#include "supervisor/options/options.h"

/* Returns a new reference to an object that has each option's name and value. */
json_t *setup_describe(const struct options *options);
/* Takes from the summary of the run to resume those options that the user didn't give, and the time that is left. */
bool setup_inherit(struct options *options, const json_t *summary, struct error *error);
/* Whether a run with the summary `now` tests what `former` did. The runtime is compared only once both have one. */
bool setup_check(const json_t *former, const json_t *now, struct error *error);
