#include "supervisor/campaign/race_other_side.h"

#include "collector/coverage/symbols.h"

#include <string.h>

/* A crash further beneath a race's function may well be another defect. */
enum { INNERMOST_FRAMES = 3 };

bool race_functions_have(const struct race_functions *races, uint32_t function) {
    ARRAY_EACH (race, races->list)
        if (*race == function)
            return true;
    return false;
}

static uint32_t race_around(const struct race_functions *races, const struct code_functions *functions,
                            uint64_t offset) {
    uint32_t start = 0;
    ARRAY_EACH (function, functions->list)
        start = function->offset <= offset ? function->offset : start;
    return race_functions_have(races, start) ? start : 0;
}

uint32_t race_other_side_of(const struct child *failed, const struct race_functions *races, const char *library,
                            const char *identity) {
    const struct journal *journal = failed->journal_copy;
    bool was_blocked = journal->schedule.blocked_tid == journal->report.tid;
    bool is_after_free = signature_has(&failed->incident.signature, FIELD_REASON, HEAP_REASON);
    if (!races->list.count || !(was_blocked || is_after_free) || !journal->report.signal || !failed->evidence.backtrace)
        return 0;
    struct symbols *symbols = symbols_open(library, &(struct error){""});
    if (!symbols)
        return 0;
    struct code_functions functions = symbols_functions(symbols);
    uint32_t race = 0;
    ARRAY_EACH (stack, failed->evidence.backtrace->stacks) {
        unsigned depth = 0;
        if (stack->tid != journal->report.tid && stack->tid != BACKTRACE_DELETION)
            continue;
        ARRAY_EACH (frame, stack->frames)
            if (!race && strcmp(frame->identity, identity) == 0 && depth++ < INNERMOST_FRAMES)
                race = race_around(races, &functions, frame->offset - !frame->was_running);
    }
    ARRAY_FREE(functions.list);
    symbols_close(symbols);
    return race;
}
