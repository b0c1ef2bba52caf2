/* What the worker processes know of each other: who is alive, the GPU memory that each holds, and where each has been.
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
void ledger_note_visit(enum softgpu_place place);
/* Whether another process was at that place a moment ago. */
bool ledger_neighbour_was_at(enum softgpu_place place);

/* This process's latest device allocation or reservation. */
void ledger_note_address(uint64_t address);
/* Another process's, a live one's if there is any; or 0. */
uint64_t ledger_neighbours_address(void);

/* Resets a GPU under every process that is alive now. */
void ledger_reset(unsigned gpu, enum softgpu_place place);
/* Where that GPU was reset since this process joined; or SOFTGPU_NOWHERE. */
enum softgpu_place ledger_reset_place(unsigned gpu);
