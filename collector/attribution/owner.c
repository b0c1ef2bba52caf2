#include "collector/attribution/owner.h"

#include "collector/attribution/neighbours.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "lib/base/units.h"
#include "lib/program/operation.h"

#include <inttypes.h>
#include <math.h>

/* A fault gives only its page. */
#define PAGE (4 * KIB)
#define NEAR_NULL (64 * KIB)
#define JUST_PAST (64 * KIB)
/* Runtimes carve small buffers out of blocks of this size, so an overrun faults only at the block's end. */
#define BLOCK (2 * MIB)

/* x86-64 Linux puts the heap, mappings and the stack above this, each at one of at least 2^28 pages. */
#define LOWEST_RANDOM_ADDRESS (64 * TIB)
#define LEAST_SPREAD ((double)TIB)
#define MOST_CHANCE 0.05

static uint64_t page_of(struct fault fault) {
    return fault.address - fault.address % PAGE;
}

static bool covers(uint64_t address, uint64_t size, struct fault fault) {
    return address <= page_of(fault) + (PAGE - 1) && page_of(fault) < address + size;
}

static bool was_gone(const struct journal_range *range, struct fault fault) {
    return range->died && range->died <= fault.time;
}

enum state { LIVE, RESERVED, GONE, STATES };

static enum state state_of(const struct journal_range *range, struct fault fault) {
    return was_gone(range, fault) ? GONE : operation_get(range->made_by)->makes == OBJECT_RESERVATION ? RESERVED : LIVE;
}

/* The memory that one worker had at the fault's address. */
struct holdings {
    const struct journal_range *ranges[STATES]; /* of those that were gone, the last to go */
    const struct journal_range *before;         /* the nearest live buffer below it */
    const struct map_extent *extent;
};

static uint64_t end_of(const struct journal_range *range) {
    return range->address + range->size;
}

static struct holdings holdings_of(const struct worker_snapshot *snapshot, struct fault fault) {
    struct holdings found = {0};
    ARRAY_EACH (range, snapshot->ranges) {
        enum state state = state_of(range, fault);
        if (range->born > fault.time)
            continue;
        if (covers(range->address, range->size, fault) &&
            (!found.ranges[state] || range->died > found.ranges[state]->died))
            found.ranges[state] = range;
        if (state == LIVE && range->made_by && end_of(range) <= page_of(fault) &&
            (!found.before || end_of(range) > end_of(found.before)))
            found.before = range;
    }
    ARRAY_EACH (extent, snapshot->map)
        if (covers(extent->address, extent->size, fault))
            found.extent = extent;
    return found;
}

static const struct journal_range *best_range(const struct holdings *found) {
    return found->ranges[LIVE] ?: found->ranges[RESERVED] ?: found->ranges[GONE];
}

struct answer {
    json_t *json;
    struct text text;
};

static void name_range(struct answer *answer, const struct journal_range *range, struct fault fault) {
    json_set_address(answer->json, "start", range->address);
    json_set_count(answer->json, "size", range->size);
    json_set_text(answer->json, "made_by", operation_get(range->made_by)->name);
    if (range->made_by)
        text_print(&answer->text, "%s from %s at %#" PRIx64, units_size(range->size).text,
                   title_name_call(range->made_by, fault.vendor), range->address);
    else
        text_print(&answer->text, "%s at %#" PRIx64 " where it had many buffers", units_size(range->size).text,
                   range->address);
}

static void name_end(struct answer *answer, const char *lead, const struct journal_range *range, struct fault fault) {
    json_set_text(answer->json, "ended_by", operation_get(range->ended_by)->name);
    if (fault.is_of_log) {
        text_print(&answer->text, "%s%s had taken away", lead, operation_get(range->ended_by)->name);
        return;
    }
    json_set_count(answer->json, "earlier_us", (fault.time - range->died) / MICROSECOND);
    text_print(&answer->text, "%s%s took away %s earlier", lead,
               range->ended_by ? title_name_call(range->ended_by, fault.vendor) : "it",
               units_duration(fault.time - range->died).text);
}

static void name_holding(struct answer *answer, const struct holdings *found, struct fault fault) {
    const struct journal_range *range = best_range(found);
    const struct map_extent *extent = found->extent;
    if (!range && !extent)
        return;
    if (!range) {
        json_set_address(answer->json, "start", extent->address);
        json_set_count(answer->json, "size", extent->size);
        json_set_text(answer->json, "mapping", extent->name);
        text_print(&answer->text, "%s at %#" PRIx64 " in its memory map%s%s%s, for which no call is on record",
                   units_size(extent->size).text, extent->address, *extent->name ? " (" : "", extent->name,
                   *extent->name ? ")" : "");
        return;
    }
    name_range(answer, range, fault);
    if (range == found->ranges[GONE]) {
        name_end(answer, ", which ", range, fault);
    } else if (range == found->ranges[RESERVED]) {
        text_print(&answer->text, ", with nothing mapped there");
        if (found->ranges[GONE] && operation_get(found->ranges[GONE]->made_by)->maps &&
            found->ranges[GONE]->born >= range->born)
            name_end(answer, ": it was in a mapping that ", found->ranges[GONE], fault);
    } else if (range->made_by) {
        text_print(&answer->text, ", which was live");
    }
}

static const char *say_not_own(struct fault fault) {
    if (fault.lacks_map)
        return "This worker had ended before its memory map was read. The address is not in any memory that it is "
               "known to have held";
    if (fault.is_of_command)
        return "hipshake doesn't know what the command had freed. The address is not in any memory that it still held";
    if (fault.is_recorded)
        return "The address is not in any memory that the command still held, or that its recorded calls had made";
    return "The address is not in any memory that this worker held";
}

static json_t *finish(struct answer *answer, const char *class) {
    json_t *owner = json_object();
    json_set_text(owner, "class", class);
    json_set_text(owner, "text", text_string(&answer->text));
    json_object_update(owner, answer->json);
    json_decref(answer->json);
    text_free(&answer->text);
    return owner;
}

/* The memory map also lists guard pages. So a mapped address counts as an overrun only if it is close to the buffer. */
static bool is_just_past(const struct holdings *found, struct fault fault) {
    return found->before && page_of(fault) - end_of(found->before) < (found->extent ? JUST_PAST : BLOCK);
}

json_t *owner_within(struct fault fault, const struct worker_snapshot *failed) {
    static const char *const classes[STATES] = {"live", "reserved", "freed"};
    struct holdings found = holdings_of(failed, fault);
    const struct journal_range *range = best_range(&found);
    bool past = is_just_past(&found, fault);
    if (!range && !past && !found.extent && fault.address >= NEAR_NULL)
        return NULL;
    struct answer answer = {json_object()};
    if (!range && past) {
        json_set_count(answer.json, "distance", page_of(fault) - end_of(found.before));
        text_print(&answer.text, "The address is in the page %s past the end of ",
                   page_of(fault) > end_of(found.before) ? units_size(page_of(fault) - end_of(found.before)).text
                                                         : "just");
        name_range(&answer, found.before, fault);
        text_print(&answer.text, ".");
        return finish(&answer, "past-end");
    }
    if (!range && !found.extent) {
        text_print(&answer.text, "The address is a null pointer, or a small offset from one.");
        return finish(&answer, "null");
    }
    text_print(&answer.text, "The address is this %s's: it is in ", fault.is_of_log ? "process" : "worker");
    name_holding(&answer, &found, fault);
    text_print(&answer.text, ".");
    if (past && range != found.ranges[LIVE])
        text_print(&answer.text, " It is also just past a live buffer at %#" PRIx64 ".", found.before->address);
    return finish(&answer, !range ? "mapped" : range->made_by ? classes[state_of(range, fault)] : "among-buffers");
}

/* The kinds of match with another worker's memory, from the strongest evidence to the weakest. The memory of each tier
 * includes that of the tiers before it. */
enum tier { ALIVE_RANGES, RECENT_RANGES, ALIVE_MAPS, RECENT_MAPS, TIERS };

static enum tier tier_of(const struct worker_snapshot *snapshot, struct fault fault, bool in_map) {
    bool alive = worker_snapshot_was_alive(snapshot, fault.time);
    return in_map ? (alive ? ALIVE_MAPS : RECENT_MAPS) : (alive ? ALIVE_RANGES : RECENT_RANGES);
}

static int by_address(const void *left, const void *right) {
    uint64_t a = ((const struct journal_range *)left)->address;
    uint64_t b = ((const struct journal_range *)right)->address;
    return (a > b) - (a < b);
}

/* Counts whole pages, and each page once, since a worker uses the same addresses over and over. */
static double bytes_held(const struct worker_snapshot *snapshot, struct fault fault, enum tier tier) {
    ARRAY(struct journal_range) spans = {0};
    ARRAY_EACH (range, snapshot->ranges)
        if (tier_of(snapshot, fault, false) <= tier)
            *ARRAY_PUSH(spans) = *range;
    ARRAY_EACH (extent, snapshot->map)
        if (tier_of(snapshot, fault, true) <= tier)
            *ARRAY_PUSH(spans) = (struct journal_range){extent->address, extent->size};
    if (spans.count)
        qsort(spans.items, spans.count, sizeof *spans.items, by_address);
    uint64_t bytes = 0;
    uint64_t reached = LOWEST_RANDOM_ADDRESS;
    ARRAY_EACH (span, spans) {
        uint64_t start = span->address / PAGE * PAGE > reached ? span->address / PAGE * PAGE : reached;
        uint64_t end = (end_of(span) + PAGE - 1) / PAGE * PAGE;
        bytes += end > start ? end - start : 0;
        reached = end > reached ? end : reached;
    }
    ARRAY_FREE(spans);
    return (double)bytes;
}

/* Returns an upper bound on the chance that an unrelated address matches any neighbour's memory of this tier. */
static double chance_of_match(struct fault fault, const struct neighbours *neighbours, enum tier tier) {
    if (!fault.random_addresses || fault.address < LOWEST_RANDOM_ADDRESS)
        return 1;
    double bytes = 0;
    ARRAY_EACH (worker, neighbours->workers)
        bytes += bytes_held(*worker, fault, tier);
    return fmin(1, bytes / LEAST_SPREAD);
}

static const struct worker_snapshot *best_holder(struct fault fault, const struct neighbours *neighbours,
                                                 enum tier *tier) {
    const struct worker_snapshot *best = NULL;
    *tier = TIERS;
    ARRAY_EACH (worker, neighbours->workers) {
        struct holdings found = holdings_of(*worker, fault);
        enum tier weight = tier_of(*worker, fault, !best_range(&found));
        if ((best_range(&found) || found.extent) && weight < *tier) {
            best = *worker;
            *tier = weight;
        }
    }
    return best;
}

static void name_worker(struct text *text, const struct worker_snapshot *worker, struct fault fault) {
    text_print(text, "worker %" PRIu64 "%s%s (process %u, pid %d", worker->worker, *worker->run ? " of run " : "",
               worker->run, worker->process, worker->pid);
    if (!worker_snapshot_was_alive(worker, fault.time))
        text_print(text, ", which had ended %s earlier", units_duration(fault.time - worker->ended).text);
    text_print(text, ")");
}

json_t *owner_among_more(struct fault fault, const struct neighbours *neighbours, const json_t *unknown) {
    enum tier tier;
    const struct worker_snapshot *holder = best_holder(fault, neighbours, &tier);
    struct answer answer = {json_object()};
    size_t count = neighbours->workers.count + json_get_count(unknown, "workers_searched");
    json_set_count(answer.json, "workers_searched", count);
    if (!holder) {
        text_print(&answer.text, "%s", say_not_own(fault));
        if (count)
            text_print(&answer.text, ", nor in that of %zu other worker%s, running or just ended", count,
                       count == 1 ? "" : "s");
        text_print(&answer.text, ".");
        return finish(&answer, "unknown");
    }
    double chance = chance_of_match(fault, neighbours, tier);
    json_object_set_new(answer.json, "chance", json_real(chance));
    uint64_t matches = json_get_count(fault.owners, "other-worker") + 1;
    uint64_t tries = json_get_count(fault.owners, "unknown") + matches;
    if (chance * (double)tries > MOST_CHANCE * (double)matches) {
        text_print(&answer.text, "%s. It matches memory of ", say_not_own(fault));
        name_worker(&answer.text, holder, fault);
        text_print(&answer.text, ", but that says little: the chance of such a match%s is up to %.0f%%.",
                   tries > 1 ? " among this finding's hits" : "", 100 * fmin(1, chance * (double)tries));
        return finish(&answer, "unknown");
    }
    struct holdings found = holdings_of(holder, fault);
    text_print(&answer.text, fault.lacks_map || fault.is_of_command || fault.is_recorded
                                 ? "The address is not on record as this worker's, but "
                                 : "The address is not this worker's, but ");
    neighbours_identify(answer.json, holder);
    name_worker(&answer.text, holder, fault);
    text_print(&answer.text, " had it: it is in ");
    name_holding(&answer, &found, fault);
    text_print(&answer.text, ". Each process has its own addresses, so this could be chance, but at most 1 time in %s.",
               units_count((uint64_t)(1 / fmax(chance, PAGE / LEAST_SPREAD))).text);
    return finish(&answer, "other-worker");
}

json_t *owner_among(struct fault fault, const struct neighbours *neighbours) {
    return owner_among_more(fault, neighbours, NULL);
}

bool owner_is_named(const json_t *hit) {
    const json_t *owner = json_object_get(hit, "owner");
    return owner && !json_has_text(owner, "class", "unknown");
}
