/* What the worker processes know of each other: who is alive, the GPU memory that each holds, and when each was last
 * at each injection point.
 *
 * But for a reset, a process writes only its own slot of the shared file, and owns it by a POSIX record lock, which the
 * kernel drops however the process ends. So no death can wedge the others or leave memory charged. Closing any
 * descriptor of that file would drop the lock too: the host program must leave it open. */
#pragma once

#include "softgpu/settings.h"

/* With a negative descriptor the process is alone. */
bool ledger_join(int descriptor, struct error *error);

/* False, with nothing charged, if all live processes together would exceed that GPU's memory. */
bool ledger_charge(unsigned gpu, uint64_t bytes);
void ledger_refund(unsigned gpu, uint64_t bytes);
uint64_t ledger_free_memory(unsigned gpu);

unsigned ledger_live_processes(void);
void ledger_note_visit(enum softgpu_inject_point point);
/* Whether another process was at that point a moment ago. */
bool ledger_neighbour_was_at(enum softgpu_inject_point point);

/* Records the address of this process's latest device allocation or reservation. */
void ledger_note_address(uint64_t address);
/* The address that another process has recorded, a live one if there is any; or 0. */
uint64_t ledger_neighbours_address(void);

/* Resets a GPU under every process that is alive now. */
void ledger_reset(unsigned gpu, enum softgpu_inject_point point);
/* The point at which that GPU was reset since this process joined; or SOFTGPU_NOWHERE. */
enum softgpu_inject_point ledger_reset_point(unsigned gpu);
