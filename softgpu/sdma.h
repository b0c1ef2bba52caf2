/* The packets of a copy engine's queue: those that ROCr writes, for gfx9 to gfx12. */
#pragma once

#include "softgpu/queues.h"

/* Needs the lock. False if the next packet can't finish yet. */
bool sdma_run_packet(struct queue *queue);
