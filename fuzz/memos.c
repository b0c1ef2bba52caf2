#include "fuzz/memos.h"

#include "fuzz/harness.h"

enum { PROBES = 16 };

bool memos_recall(const struct fuzz_state *state, uint64_t hash, unsigned char *counters) {
    for (unsigned probe = 0; probe < PROBES; probe++) {
        const struct fuzz_memo *memo = &state->memos[(hash + probe) % FUZZ_MEMOS];
        uint32_t count = memo->hash == hash ? memo->count : 0;
        for (uint32_t i = 0; i < count; i++)
            counters[state->memo_counters[memo->first + i]] = 1;
        if (count)
            return true;
    }
    return false;
}

/* Other jobs may read it meanwhile, so the count comes last. */
void memos_keep(struct fuzz_state *state, uint64_t hash, const unsigned char *counters) {
    uint32_t count = 0;
    for (unsigned i = 0; i < HARNESS_COUNTERS; i++)
        count += counters[i] != 0;
    uint32_t first = state->memo_counter_count;
    do {
        if (first + count > FUZZ_MEMO_COUNTERS)
            return;
    } while (!atomic_compare_exchange_weak(&state->memo_counter_count, &first, first + count));
    for (unsigned i = 0, at = first; i < HARNESS_COUNTERS; i++)
        if (counters[i])
            state->memo_counters[at++] = (uint16_t)i;
    for (unsigned probe = 0; probe < PROBES; probe++) {
        struct fuzz_memo *memo = &state->memos[(hash + probe) % FUZZ_MEMOS];
        if (atomic_compare_exchange_strong(&memo->hash, &(uint64_t){0}, hash)) {
            memo->first = first;
            memo->count = count;
            return;
        }
    }
}
