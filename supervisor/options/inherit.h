/* Takes a finding's options from its `replay_flags`, so that it is run again as it was found. The finding may be
 * anyone's, so an option that could do harm is only named on stderr. */
#pragma once

#include "supervisor/options/options.h"

/* `holder` is the finding, summary or minimised file's header that has the `replay_flags` and the `backend`. `summary`
 * is that of the run or bundle, or null for a file. */
bool inherit_replay_flags(struct options *options, const json_t *holder, const json_t *summary, struct error *error);
/* Says on stderr that the options which `program` failed with are not used, and why. */
void inherit_say_unused(const char *program, const char *flags, const char *reason);
