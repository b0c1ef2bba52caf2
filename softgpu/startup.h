/* Reads softgpu's settings from the environment, when they are first needed. A process that never looks for a GPU, such
 * as a shell that starts the one that will, reads nothing. */
#pragma once

/* Ends the process if they are bad. */
void startup_configure(void);
