/* Keeps a fuzz target's last inputs. When the target fails, it saves them as a hit, which `hipshake fuzz` replays to
 * confirm the finding. */
#pragma once

#include "lib/ipc/fuzz_state.h"
#include "lib/ipc/journal.h"

/* From here on, a finding or a fatal signal leaves a hit for `hipshake fuzz`; or, under an engine's own command line,
 * is printed and ends in an abort, which the engine takes for a crash. */
void hits_install(struct fuzz_state *shared, struct journal *own);
/* Makes a call that takes too long a finding too. A forked child must ask again. */
void hits_watch_for_hangs(void);
/* Notes the input that is about to run. Null if it has failed before. */
struct fuzz_input *hits_begin_input(const void *bytes, size_t length);
/* A process that has stepped aside ends here. */
void hits_end_input(void);
/* Likewise for the warm-up's program, which never counts as having failed before. It may take any time, unless softgpu
 * has injected a failure. */
struct fuzz_input *hits_begin_warm_up(const void *bytes, size_t length);
void hits_end_warm_up(void);
