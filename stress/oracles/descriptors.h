/* The leak oracle that works on a shared GPU: descriptors, unlike free memory, are this process's alone. */
#pragma once

struct worker;

unsigned descriptors_count(void);
/* After the clean-up. */
void descriptors_review_leak(const struct worker *worker);
/* After a call has failed, with the lock held. If descriptors have run out, for which a runtime has no status, it ends
 * the worker: with a leak, unless the program's own objects account for them. */
void descriptors_review_shortage(const struct worker *worker, const char *call);
