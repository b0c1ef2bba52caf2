/* The options of a soak or a fuzzing campaign, as its summary keeps them for --resume. */
#pragma once

#include "supervisor/options/campaign_options.h"

/* A new reference: each option's name and value. `fuzz` is null for a soak. */
json_t *setup_describe(const struct campaign_options *options, const struct fuzz_options *fuzz);
/* Whether a resumed run takes this one from its summary, where the user gives none. */
bool setup_is_inherited(const char *name);
/* Whether a run with the summary `now` would test what `former` did. What is not yet known of either is passed over. */
bool setup_check(const json_t *former, const json_t *now, struct error *error);
/* Fails if a variable that hid GPUs from the run is now unset, so that it would move to another. */
bool setup_check_visibility(const json_t *former, const struct campaign_options *options, struct error *error);
