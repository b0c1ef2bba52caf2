/* What the supervisor does with the recording of a command's calls. It copies them to the command's journal, so that
 * the code for workers finds them there. Each function does nothing for a child that has no recording. */
#pragma once

#include "lib/ipc/recording.h"

/* The threads that a command's journal has room for, over all of its processes. */
enum { RECORDED_THREADS = 16 };

struct child;

/* Copies the latest calls. */
void recorded_update_calls(struct child *child);
/* Copies the ranges of memory of all the command's processes. */
void recorded_update_ranges(struct child *child);
/* When the command was last seen to get on with its work, or 0. A call in flight holds that time back. */
uint64_t recorded_progress(const struct child *child);
/* Before a command that hangs is killed: notes which of its processes is stuck in a call. */
void recorded_note_stuck(struct child *child);

/* For a command that has ended: copies its last calls and its ranges. If it may have failed, this also reads the whole
 * recording into its evidence, and the ranges are then those of the process that failed. */
void recorded_take_evidence(struct child *child);
