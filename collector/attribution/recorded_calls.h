/* What the recorded calls of a user's command add to its finding. They never change its signature. Pure. */
#pragma once

#include "collector/findings/incident.h"

/* Gives a finding the call that was in flight, or for a GPU failure the last one, and says so in `detail`. */
void recorded_calls_name(const struct evidence *evidence, struct incident *incident, struct text *detail);
