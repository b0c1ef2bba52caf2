/* Finds out which test a command was in, where its framework doesn't print that as the test begins. */
#pragma once

#include "supervisor/process/supervisor.h"

/* Catch2 names its test when it gets SIGTERM, so a process that hangs inside Catch2 is sent one. Call this after the
 * backtrace is taken, and before the command is killed. */
void running_test_ask(struct child *child);
/* Adds the test that pytest was in to the output's suite. Call this once the command has ended. */
void running_test_note(struct child *child);
