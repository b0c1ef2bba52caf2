/* Records a campaign's options in its summary, with no secrets, so that what it finds can be run again. */
#pragma once

#include "lib/ipc/trial_shm.h"
#include "supervisor/options/campaign_options.h"

/* Adds the run's `replay_flags` to `flags`. `library` is the path of the runtime that was found. */
void flags_print(const struct campaign_options *options, const char *library, struct text *flags);
/* Adds the options that have a field of their own in a summary, such as --env, --wrap and the user's command. */
void flags_note(const struct campaign_options *options, json_t *summary);
/* Adds the variables that the user and hipshake set to the summary's `environment`, once that has been filled in. */
void flags_note_variables(const struct campaign_options *options, const struct worker_config *config, json_t *summary);
