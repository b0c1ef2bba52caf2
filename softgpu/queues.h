/* AQL queues. Each has a thread, started when first needed, that takes its packets in order. */
#pragma once

/* A forked child has lost the threads. A packet that one was running is run again. */
void queues_after_fork(void);
