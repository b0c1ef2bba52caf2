/* Threads that wait for each other's locks are a race with a signature of its own, whichever of them was held. */
#pragma once

#include "collector/findings/incident.h"

/* For a worker that hung. Returns false if its journal and stacks show no circle of locks. */
bool deadlock_judge(const struct evidence *evidence, struct incident *incident, struct text *detail);
bool deadlock_is_signature(const struct signature *signature);
