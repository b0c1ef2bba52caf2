/* Learns where the runtime takes two mutexes in opposite orders. A stall just there is the way to a deadlock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The calling thread has got the mutex, or has let go of it. */
void lock_order_note_taken(const void *mutex);
void lock_order_note_released(const void *mutex);
/* The calling thread is about to take the mutex at that place. Returns whether this process has ever held that mutex
 * while it took one that the thread now holds. `opposite` is then the place where it did. */
bool lock_order_is_inverted(const void *mutex, uint16_t place, uint16_t *opposite);
