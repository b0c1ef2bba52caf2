/* pytest keeps the name of the running test in a variable. This copies it to the journal, where it outlives a crash. */
#pragma once

#include "lib/ipc/launch.h"

void current_test_watch(struct launch *launch);
