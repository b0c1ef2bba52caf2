/* What became of a user's command, which keeps no journal of its calls. A part of incident_judge. */
#pragma once

#include "collector/findings/incident.h"

void incident_judge_command(const struct evidence *evidence, struct incident *incident, struct text *detail);
