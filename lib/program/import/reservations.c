/* A trace doesn't print the address that hipMemAddressReserve gives, but the call that frees a reservation shows its
 * place and its size. So each such call is matched with an earlier one that could have made the reservation. */
#include "lib/program/import/draft.h"

/* The searches share this many steps back, so that a long trace takes bounded time. */
enum { MOST_STEPS = 1 << 27 };

/* Its maker is among the calls from `first` on, and before `first_use`. */
struct freed_range {
    uint64_t address, size;
    size_t first, first_use;
};

/* What the search needs of a call that didn't fail. Any other has only zeros. */
struct call_places {
    uint64_t addresses[3], size;
    bool is_of_vmm, frees, lacks_address;
};

static struct call_places places_of(const struct observed_call *call) {
    enum operation_id op = observed_operation(call);
    uint64_t result;
    if (call->status)
        return (struct call_places){0};
    return (struct call_places){
        {observed_value(call, ARG_ADDR), observed_value(call, ARG_SRC), observed_value(call, ARG_DST)},
        observed_value(call, ARG_SIZE),
        operation_get(op)->family == FAMILY_VMM,
        op == kind_get(OBJECT_RESERVATION)->destroyer,
        operation_get(op)->makes == OBJECT_RESERVATION && call->ended &&
            !observed_get(call, OBSERVED_OUTPUT, 0, &result)};
}

static bool is_inside(const struct call_places *call, const struct freed_range *range) {
    for (size_t i = 0; i < COUNT_OF(call->addresses); i++)
        if (call->addresses[i] && call->addresses[i] - range->address < range->size)
            return true;
    return false;
}

/* The range was reserved after the last reservation that overlaps it was freed. It was also reserved after any other
 * call that used it before VMM's first did, since that call had other memory there. */
static struct freed_range follow_back(const struct call_places *places, size_t index, size_t steps) {
    struct freed_range range = {places[index].addresses[0], places[index].size, .first_use = index};
    size_t start = index;
    for (; start && index - start < steps; start--) {
        const struct call_places *call = &places[start - 1];
        bool is_its = is_inside(call, &range);
        if (call->frees && (is_its || range.address - call->addresses[0] < call->size))
            break;
        if (is_its && call->is_of_vmm) {
            range.first_use = start - 1;
            range.first = 0;
        } else if (is_its && !range.first) {
            range.first = start;
        }
    }
    range.first = range.first ?: start;
    return range;
}

static bool find_maker(struct observed_call *calls, struct call_places *places, const struct freed_range *range) {
    for (size_t i = range->first_use; i-- > range->first;) {
        if (!places[i].lacks_address || places[i].size != range->size || calls[i].ended > calls[range->first_use].began)
            continue;
        observed_set(&calls[i], OBSERVED_OUTPUT, 0, range->address);
        places[i].lacks_address = false;
        return true;
    }
    return false;
}

static int by_latest_start(const void *left, const void *right) {
    const struct freed_range *one = left, *other = right;
    if (one->first != other->first)
        return one->first < other->first ? 1 : -1;
    return (one->first_use > other->first_use) - (one->first_use < other->first_use);
}

/* The range that can have begun latest takes the latest maker, which leaves the earlier ones to the others. */
void reservations_infer(struct observed_process *process, struct import_report *report) {
    struct call_places *places = memory_new(process->calls.count, sizeof *places);
    ARRAY(struct freed_range) ranges = {0};
    size_t frees = 0;
    bool is_needed = false;
    for (size_t i = 0; i < process->calls.count; i++) {
        places[i] = places_of(&process->calls.items[i]);
        frees += places[i].frees;
        is_needed |= places[i].lacks_address;
    }
    for (size_t i = 0; is_needed && frees && i < process->calls.count; i++)
        if (places[i].frees)
            *ARRAY_PUSH(ranges) = follow_back(places, i, MOST_STEPS / frees);
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof *ranges.items, by_latest_start);
    ARRAY_EACH (range, ranges)
        report->guesses[GUESS_RESULT] += find_maker(process->calls.items, places, range);
    ARRAY_FREE(ranges);
    free(places);
}
