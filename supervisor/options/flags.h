/* A campaign's options as they are recorded, so that what it finds can be run again. */
#pragma once

#include "lib/ipc/trial_shm.h"
#include "supervisor/options/campaign_options.h"

/* Those that `replay` takes, quoted for a shell. `library` is the runtime's path. */
void flags_print(const struct campaign_options *options, const char *library, struct text *flags);
/* Adds the user's variables, wrapper, jitter and command to a summary that has its environment. */
void flags_note(const struct campaign_options *options, json_t *summary);
/* Adds --env to the `environment` that the summary has by then. */
void flags_note_variables(const struct campaign_options *options, const struct worker_config *config, json_t *summary);
