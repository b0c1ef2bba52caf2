/* A trace doesn't print the address that hipMemAddressReserve gives, but the call that frees a reservation shows its
 * place and its size. So each such call is matched with an earlier one that could have made the reservation. */
#include "lib/program/import/draft.h"

enum { LOOK_BACK = 4096 }; /* in calls of VMM's */

/* Its maker is among the calls of VMM's from `first` on, and before `first_use`. */
struct freed_range {
    uint64_t address, size;
    size_t first, first_use;
};

struct vmm_calls {
    ARRAY(struct observed_call *) list;
};

static bool frees_reservation(const struct observed_call *call) {
    return observed_operation(call) == kind_get(OBJECT_RESERVATION)->destroyer && !call->status;
}

/* The range can't have been reserved until the last reservation that overlaps it was freed. */
static struct freed_range follow_back(const struct vmm_calls *calls, size_t index) {
    const struct observed_call *last = calls->list.items[index];
    struct freed_range range = {observed_value(last, ARG_ADDR), observed_value(last, ARG_SIZE), index, index};
    for (; range.first && index - range.first < LOOK_BACK; range.first--) {
        const struct observed_call *call = calls->list.items[range.first - 1];
        uint64_t address = observed_value(call, ARG_ADDR);
        bool is_inside = address - range.address < range.size;
        if (frees_reservation(call) && (is_inside || range.address - address < observed_value(call, ARG_SIZE)))
            break;
        if (is_inside && !call->status)
            range.first_use = range.first - 1;
    }
    return range;
}

static void find_maker(const struct vmm_calls *calls, const struct freed_range *range, struct import_report *report) {
    uint64_t result;
    for (size_t i = range->first_use; i-- > range->first;) {
        struct observed_call *call = calls->list.items[i];
        if (operation_get(observed_operation(call))->makes != OBJECT_RESERVATION || !observed_succeeded(call) ||
            call->ended > calls->list.items[range->first_use]->began || observed_value(call, ARG_SIZE) != range->size ||
            observed_get(call, OBSERVED_OUTPUT, 0, &result))
            continue;
        observed_set(call, OBSERVED_OUTPUT, 0, range->address);
        report->guesses[GUESS_RESULT]++;
        return;
    }
}

static bool lacks_an_address(const struct observed_call *call) {
    uint64_t result;
    return operation_get(observed_operation(call))->makes == OBJECT_RESERVATION && observed_succeeded(call) &&
           !observed_get(call, OBSERVED_OUTPUT, 0, &result);
}

static int by_first_backwards(const void *left, const void *right) {
    const struct freed_range *one = left, *other = right;
    if (one->first != other->first)
        return one->first < other->first ? 1 : -1;
    return (one->first_use < other->first_use) - (one->first_use > other->first_use);
}

/* The range that can have begun latest takes the latest maker, which leaves the earlier ones to the others. */
void reservations_infer(struct observed_process *process, struct import_report *report) {
    struct vmm_calls calls = {0};
    ARRAY(struct freed_range) ranges = {0};
    bool is_needed = false;
    ARRAY_EACH (call, process->calls) {
        if (operation_get(observed_operation(call))->family != FAMILY_VMM)
            continue;
        *ARRAY_PUSH(calls.list) = call;
        is_needed |= lacks_an_address(call);
        if (is_needed && frees_reservation(call))
            *ARRAY_PUSH(ranges) = follow_back(&calls, calls.list.count - 1);
    }
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof *ranges.items, by_first_backwards);
    ARRAY_EACH (range, ranges)
        find_maker(&calls, range, report);
    ARRAY_FREE(ranges);
    ARRAY_FREE(calls.list);
}
