/* Writes one process's calls to the recording that lib/ipc/recording.h describes. */
#pragma once

#include "lib/ipc/recording.h"

/* Whether this process has a recording. It attaches to it the first time. */
bool recorder_start(void);
/* Takes a seat for a call of this thread's, which the caller fills in. Returns null if all are taken. */
struct recording_slot *recorder_take_seat(void);
/* Call it once the call's arguments are there, just before the call is made. */
void recorder_begin(struct recording_slot *seat);
/* Moves the call to a ring, and frees its seat. */
void recorder_end(struct recording_slot *seat, enum recording_ring ring, bool shows_progress);
