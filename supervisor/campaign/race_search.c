#include "supervisor/campaign/race_search.h"

#include "collector/findings/deadlock.h"
#include "collector/findings/race.h"
#include "collector/findings/shipped.h"
#include "lib/program/edit.h"
#include "supervisor/campaign/drawn_schedule.h"
#include "supervisor/campaign/race_window.h"
#include "supervisor/campaign/trial.h"
#include "supervisor/process/unwind.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { RUNS_TO_NARROW = 40, SEARCHES_OF_PLAIN_FAILURE = 2, LATEST_STALLS = 4 };

static bool fails_with(struct stall_search *search, const uint32_t *lines, size_t count) {
    return stall_search_run(search, &(struct stall_variant){lines, count});
}

static bool keep_part(struct stall_search *search, size_t from, size_t count) {
    uint32_t *lines = search->needed.list.items;
    if (!fails_with(search, lines + from, count))
        return false;
    memmove(lines, lines + from, count * sizeof *lines);
    search->needed.list.count = count;
    return true;
}

static bool drop_part(struct stall_search *search, size_t from, size_t count, enum stall_fate fate) {
    struct stall_lines rest = {0};
    ARRAY_EACH (line, search->needed.list)
        if ((size_t)(line - search->needed.list.items) - from >= count)
            *ARRAY_PUSH(rest.list) = *line;
    bool fails =
        rest.list.count && stall_search_run(search, &(struct stall_variant){rest.list.items, rest.list.count, fate});
    if (fails)
        ARRAY_REMOVE(search->needed.list, from, count);
    ARRAY_FREE(rest.list);
    return fails;
}

/* Most failures come at once, and need one stall. */
static void narrow(struct stall_search *search) {
    size_t *count = &search->needed.list.count;
    uint64_t most_runs =
        search->rerun->supervisor.trials + (uint64_t)RUNS_TO_NARROW * (search->is_unsteady ? STALL_SEARCH_TRIES : 1);
    for (size_t latest = LATEST_STALLS; latest < *count && !keep_part(search, *count - latest, latest);)
        latest *= 3;
    while (*count > 1 && (keep_part(search, *count / 2, *count - *count / 2) || keep_part(search, 0, *count / 2)))
        ;
    for (size_t length = (*count + 3) / 4; *count > 1 && !search->is_over; length = (length + 1) / 2) {
        for (size_t from = 0; from < *count && search->rerun->supervisor.trials < most_runs;)
            from += drop_part(search, from, MIN(length, *count - from), STALL_WAITS_AFTER_CALL) ? 0 : length;
        if (length == 1)
            break;
    }
}

static int compare_ends(const void *left, const void *right) {
    uint64_t a = ((const struct schedule_stall *)left)->ended - 1,
             b = ((const struct schedule_stall *)right)->ended - 1;
    return (a > b) - (a < b);
}

/* Those that the worker reached, each once. */
static void list_stalls(struct stall_search *search, const struct journal *journal) {
    struct schedule_stall *stalls = memory_new(SCHEDULE_STALLS, sizeof *stalls);
    memcpy(stalls, journal->schedule.stalls, sizeof journal->schedule.stalls);
    qsort(stalls, journal->schedule.stall_count, sizeof *stalls, compare_ends);
    search->needed.list.count = 0;
    for (uint32_t i = 0; i < journal->schedule.stall_count; i++) {
        bool is_listed = false;
        ARRAY_EACH (line, search->needed.list)
            is_listed |= *line == stalls[i].line;
        if (!is_listed)
            *ARRAY_PUSH(search->needed.list) = stalls[i].line;
    }
    free(stalls);
}

static bool is_unrelated(const struct stall_search *search, const struct incident *incident) {
    return stall_search_includes(search->unrelated.items, search->unrelated.count, &incident->signature);
}

static bool confirm(struct stall_search *search, const struct stall_place *place, uint32_t function) {
    struct stall_variant variant = stall_search_with_needed(search, place, function);
    for (unsigned tries = 0; tries < STALL_SEARCH_TRIES; tries++)
        if (stall_search_run(search, &variant))
            return true;
    return false;
}

/* From here on the program is the last that failed, so a control differs from it only in the stalls that it needs. */
static void adopt_variant(struct stall_search *search) {
    const struct text *failed = &search->rerun->child->trial->text;
    text_clear(&search->program);
    text_add(&search->program, failed->bytes, failed->length);
    list_stalls(search, search->rerun->child->journal_copy);
}

/* A stall may only have been needed to make its call late. */
static void try_waits_before_calls(struct stall_search *search) {
    for (size_t i = 0; i < search->needed.list.count && search->needed.list.count > 1;) {
        if (drop_part(search, i, 1, STALL_WAITS_BEFORE_CALL))
            adopt_variant(search);
        else
            i++;
    }
}

static const char *identity_of(const struct race_request *request) {
    if (!*request->memory->identity)
        unwind_name_build(request->running->settings.config.library, request->memory->identity);
    return request->memory->identity;
}

/* Returns whether it is a race. The rerun then holds a worker that shows it. */
static bool find_race(struct stall_search *search, const struct child *failed, uint32_t *function) {
    stall_search_control(search, STALL_WAITS_AFTER_CALL);
    if (is_unrelated(search, &failed->incident) || !stall_search_repeat(search))
        return false;
    stall_search_test_steadiness(search);
    list_stalls(search, search->rerun->child->journal_copy);
    narrow(search);
    adopt_variant(search);
    /* A stall may have been kept only because a run without it passed by chance. */
    bool was_unsteady = search->is_unsteady;
    stall_search_test_steadiness(search);
    if (search->is_unsteady && !was_unsteady) {
        narrow(search);
        adopt_variant(search);
    }
    if (!search->needed.list.count || search->needed.list.count > RACE_MOST_STALLS)
        return false;
    try_waits_before_calls(search);
    stall_search_control(search, STALL_WAITS_BEFORE_CALL);
    if (is_unrelated(search, &failed->incident) || is_unrelated(search, &search->rerun->child->incident))
        return false;
    struct stall_place place;
    *function = race_window_find(search, identity_of(search->request), &place);
    return confirm(search, &place, *function);
}

static void note_race(const struct race_request *request, uint32_t function) {
    struct chaos_table *table = request->running->chaos;
    if (!function || race_functions_have(&request->memory->functions, function))
        return;
    *ARRAY_PUSH(request->memory->functions.list) = function;
    if (!table || !request->steers || table->race_count >= CHAOS_MOST_RACES)
        return;
    table->races[table->race_count] = function;
    table->race_count++;
}

void race_search_note(const struct race_request *request, const struct signature *signature) {
    if (signature_has(signature, FIELD_KIND, RACE_KIND) && !deadlock_is_signature(signature))
        note_race(request, race_function_at(signature->fields[FIELD_SITE], identity_of(request)));
}

/* Such a failure has one signature, whichever thread is held and where. A race's would split it. */
static bool names_its_own_cause(const struct race_request *request, const struct signature *signature) {
    const struct target *target = &request->running->settings.config.target;
    const struct known_entry *entry = known_find(shipped_lists(), signature, target->vendor, target->version);
    return deadlock_is_signature(signature) ||
           (entry && *entry->pattern.fields[FIELD_SITE] && *entry->pattern.fields[FIELD_OP]);
}

static void describe(const struct race_request *request, const struct child *shown, struct race_facts facts,
                     struct incident *incident) {
    char rocr_identity[FRAME_IDENTITY] = "";
    if (!facts.function)
        unwind_name_build(request->running->settings.config.capabilities.rocr, rocr_identity);
    facts.identity = identity_of(request);
    facts.rocr_identity = rocr_identity;
    facts.keeps_signature = names_its_own_cause(request, &shown->incident.signature);
    *incident = shown->incident;
    race_describe(&shown->evidence, &facts, incident);
    if (!facts.keeps_signature)
        note_race(request, facts.function);
}

static struct plain_failure *plain_failure_of(struct race_memory *memory, const struct signature *signature) {
    ARRAY_EACH (plain, memory->plain)
        if (stall_search_includes(&plain->id, 1, signature))
            return plain;
    *ARRAY_PUSH(memory->plain) = (struct plain_failure){signature_id(signature)};
    return &memory->plain.items[memory->plain.count - 1];
}

static void remember(struct race_memory *memory, const struct child *failed, const struct stall_search *search) {
    const struct text *text = &failed->trial->text;
    ARRAY_FREE(memory->last.unrelated);
    memory->last.hash = XXH3_64bits(text->bytes, text->length);
    ARRAY_EACH (id, search->unrelated)
        *ARRAY_PUSH(memory->last.unrelated) = *id;
}

/* The line of a stall that the worker reached, and that names its race's function; or 0. */
static uint32_t find_named_race(const struct child *failed, uint32_t *function) {
    const struct schedule_log *log = &failed->journal_copy->schedule;
    for (uint32_t i = log->is_drawn ? 0 : log->stall_count; i-- > 0;) {
        const struct statement *stall = stalls_find(&failed->trial->program, log->stalls[i].line);
        *function = stall ? schedule_read_stall(&failed->trial->program, stall).race : 0;
        if (*function)
            return log->stalls[i].line;
    }
    return 0;
}

/* A program that names its race needs only the controls, and only once. */
static void judge_named(const struct race_request *request, struct child *failed, struct rerun *rerun,
                        struct race_facts facts) {
    const struct text *text = &failed->trial->text;
    const struct race_verdict *last = &request->memory->last;
    struct stall_search search = {0};
    if (last->hash != XXH3_64bits(text->bytes, text->length) && stall_search_open(&search, request, rerun)) {
        text_add(&search.program, text->bytes, text->length);
        stall_search_control(&search, STALL_WAITS_AFTER_CALL);
        stall_search_control(&search, STALL_WAITS_BEFORE_CALL);
        remember(request->memory, failed, &search);
    }
    if (rerun->child)
        failed->incident = rerun->child->incident;
    else if (!stall_search_includes(last->unrelated.items, last->unrelated.count, &failed->incident.signature))
        describe(request, failed, facts, &failed->incident);
    stall_search_close(&search);
}

/* A crash that comes back neither with its stalls nor without is a matter of timing. */
static void give_up(struct stall_search *search, struct child *failed) {
    const struct race_request *request = search->request;
    uint32_t function = race_other_side_of(failed, &request->memory->functions,
                                           request->running->settings.config.library, identity_of(request));
    rerun_drop(search->rerun);
    if (!function || search->is_over || search->keeps_symptom || is_unrelated(search, &failed->incident))
        return;
    plain_failure_of(request->memory, &failed->incident.signature)->searches = 0;
    race_claim(&(struct race_facts){function, identity_of(request)}, &failed->incident);
}

static void judge_by_search(const struct race_request *request, struct child *failed, struct rerun *rerun) {
    struct plain_failure *plain = plain_failure_of(request->memory, &failed->incident.signature);
    struct stall_search search = {0};
    struct race_facts facts = {0};
    if (plain->searches >= SEARCHES_OF_PLAIN_FAILURE || !stall_search_open(&search, request, rerun))
        return;
    search.symptom = signature_id(&failed->incident.signature);
    search.counts_hangs = incident_is_hang(&failed->incident);
    search.keeps_symptom = names_its_own_cause(request, &failed->incident.signature);
    if (failed->journal_copy->schedule.is_drawn)
        drawn_schedule_print_reached(failed, &search.program);
    else
        text_add(&search.program, failed->trial->text.bytes, failed->trial->text.length);
    bool is_race = find_race(&search, failed, &facts.function);
    facts.line = search.line;
    facts.stalls = (unsigned)search.needed.list.count;
    /* Where the id needs no search, one is enough to give the finding a good program. */
    plain->searches += is_race && search.keeps_symptom ? SEARCHES_OF_PLAIN_FAILURE : !is_race;
    if (rerun->child && (request->running->settings.safety->gpu_trouble || is_unrelated(&search, &failed->incident)))
        failed->incident = rerun->child->incident;
    else if (rerun->child && is_race)
        describe(request, rerun->child, facts, &failed->incident);
    else
        give_up(&search, failed);
    stall_search_close(&search);
}

void race_search_judge(const struct race_request *request, struct child *failed, struct rerun *rerun) {
    const struct incident *incident = &failed->incident;
    if (failed->is_command || incident->outcome != OUTCOME_FINDING || !failed->journal_copy->schedule.stall_count ||
        *incident->signature.fields[FIELD_INJECTED] || stall_search_is_known(request, &incident->signature) ||
        safety_check(request->running->settings.safety))
        return;
    struct race_facts facts = {.stalls = failed->journal_copy->schedule.stall_count};
    facts.line = find_named_race(failed, &facts.function);
    if (facts.line)
        judge_named(request, failed, rerun, facts);
    else
        judge_by_search(request, failed, rerun);
    if (rerun->child)
        rerun_stand_for(rerun, failed);
}

void race_search_forget(struct race_memory *memory) {
    ARRAY_FREE(memory->plain);
    ARRAY_FREE(memory->functions.list);
    ARRAY_FREE(memory->last.unrelated);
    text_free(&memory->adapted);
}
