#include "supervisor/campaign/race_search.h"

#include "collector/findings/race.h"
#include "lib/program/edit.h"
#include "repro/search/stalls.h"
#include "repro/search/window.h"
#include "supervisor/campaign/drawn_schedule.h"
#include "supervisor/campaign/trial.h"
#include "supervisor/process/unwind.h"

#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

#define LONGEST_SEARCH (120 * SECOND)
#define HANG_IN_RERUN SECOND /* on softgpu */

enum { TRIES = 4, MOST_RUNS_TO_NARROW = 40, SEARCHES_OF_PLAIN_FAILURE = 2, LATEST_STALLS = 4, MOST_STALLS_NEEDED = 8 };

struct search {
    const struct race_request *request;
    struct rerun *rerun;
    struct text program, variant;         /* each run is of a variant of the program */
    struct stall_lines needed;            /* in the order in which they ended */
    ARRAY(struct signature_id) unrelated; /* the failures that come with no stall */
    ARRAY(struct stall_place) places;
    struct signature_id symptom; /* of the failure that is looked into; or empty */
    uint64_t deadline;
    uint32_t line;     /* that the last needed stall has in the variant */
    bool counts_hangs; /* only where a hang is sought, since reruns are given little time */
    bool is_control, was_reached, has_failed, is_over;
};

static bool includes(const struct signature_id *ids, size_t count, const struct signature *signature) {
    struct signature_id id = signature_id(signature);
    for (size_t i = 0; i < count; i++)
        if (strcmp(ids[i].text, id.text) == 0)
            return true;
    return false;
}

static bool is_known(const struct race_request *request, const struct signature *signature) {
    const struct target *target = &request->running->settings.config.target;
    return known_matches(request->known, signature, target->vendor, target->version);
}

static bool review_worker(void *context, struct child *child) {
    struct search *search = context;
    const struct schedule_log *log = &child->journal_copy->schedule;
    const struct incident *incident = &child->incident;
    uint32_t surveyed = search->rerun->supervisor.settings.config.surveyed_line;
    for (uint32_t i = 0; surveyed && i < log->stall_count; i++)
        if (log->stalls[i].line == surveyed)
            *ARRAY_PUSH(search->places) = log->stalls[i].place;
    search->was_reached |= race_find_stall(child->journal_copy, search->line) != NULL;
    if (search->request->running->settings.safety->gpu_trouble && !search->is_over) {
        search->is_over = true;
        rerun_hold(search->rerun, child);
    }
    if (incident->outcome != OUTCOME_FINDING || surveyed || search->is_over)
        return search->is_over;
    if (search->is_control) {
        *ARRAY_PUSH(search->unrelated) = signature_id(&incident->signature);
        if (includes(&search->symptom, 1, &incident->signature))
            rerun_hold(search->rerun, child);
    } else if (!includes(search->unrelated.items, search->unrelated.count, &incident->signature) &&
               !is_known(search->request, &incident->signature) &&
               (search->counts_hangs || !incident_is_hang(incident)) &&
               race_find_stall(child->journal_copy, search->line)) {
        search->has_failed = true;
        rerun_hold(search->rerun, child);
    }
    return search->has_failed;
}

static bool run_variant(struct search *search, const struct stall_variant *variant) {
    struct trial_request request = {&search->variant, .deadline = search->deadline, .worker_ended = review_worker,
                                    .context = search};
    struct trial_result result = {0};
    struct worker_config *config = &search->rerun->supervisor.settings.config;
    search->line = stalls_print_variant(&search->program, variant, &search->variant);
    config->surveyed_line = config->surveyed_line ? search->line : 0;
    search->is_control = !variant->kept_count;
    search->was_reached = search->has_failed = false;
    if (!search->is_over)
        trial_run(&search->rerun->supervisor, &request, &result, &(struct error){""});
    if (getenv("DBG") && *getenv("DBG") == '2')
        fprintf(stderr, "RUN kept %zu fate %d -> %d at %d\n", variant->kept_count, variant->fate, search->has_failed,
                (int)(clock_now() / 1000000 % 100000)); /*DBG*/
    search->is_over |= result.end >= TRIAL_END_REFUSED;
    trial_result_free(&result);
    return search->has_failed;
}

static bool fails_with(struct search *search, const uint32_t *lines, size_t count) {
    return run_variant(search, &(struct stall_variant){lines, count});
}

static struct stall_variant with_needed(const struct search *search, const struct stall_place *place, uint32_t race) {
    return (struct stall_variant){search->needed.list.items, search->needed.list.count, .place = place,
                                  search->request->running->settings.config.capabilities.build, race};
}

static enum window_answer stall_at(void *context, const struct stall_place *place) {
    struct search *search = context;
    struct stall_variant variant = with_needed(search, place, 0);
    bool fails = run_variant(search, &variant);
    if (getenv("DBG") && *getenv("DBG") == '2')
        fprintf(stderr, "PROBE %x v%d reached %d fails %d\n", place->hip[0], place->visit, search->was_reached,
                fails); /*DBG*/
    return fails ? WINDOW_FAILS : search->was_reached ? WINDOW_PASSES : WINDOW_NOT_REACHED;
}

static void survey(struct search *search) {
    struct stall_variant variant = with_needed(search, NULL, 0);
    search->rerun->supervisor.settings.config.surveyed_line = 1;
    run_variant(search, &variant);
    search->rerun->supervisor.settings.config.surveyed_line = 0;
}

static bool keep_part(struct search *search, size_t from, size_t count) {
    uint32_t *lines = search->needed.list.items;
    if (!fails_with(search, lines + from, count))
        return false;
    memmove(lines, lines + from, count * sizeof *lines);
    search->needed.list.count = count;
    return true;
}

static bool drop_part(struct search *search, size_t from, size_t count, enum stall_fate fate) {
    struct stall_lines rest = {0};
    ARRAY_EACH (line, search->needed.list)
        if ((size_t)(line - search->needed.list.items) - from >= count)
            *ARRAY_PUSH(rest.list) = *line;
    bool fails =
        rest.list.count && run_variant(search, &(struct stall_variant){rest.list.items, rest.list.count, fate});
    if (fails)
        ARRAY_REMOVE(search->needed.list, from, count);
    ARRAY_FREE(rest.list);
    return fails;
}

/* Most failures come at once, and need one stall. */
static void narrow(struct search *search) {
    size_t *count = &search->needed.list.count;
    for (size_t latest = LATEST_STALLS; latest < *count && !keep_part(search, *count - latest, latest);)
        latest *= 3;
    while (*count > 1 && (keep_part(search, *count / 2, *count - *count / 2) || keep_part(search, 0, *count / 2)))
        ;
    for (size_t length = (*count + 3) / 4; *count > 1 && !search->is_over; length = (length + 1) / 2) {
        for (size_t from = 0; from < *count && search->rerun->supervisor.trials < MOST_RUNS_TO_NARROW;)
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
static void list_stalls(struct search *search, const struct journal *journal) {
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

static bool review_first_rerun(void *context, struct child *child) {
    struct search *search = context;
    const struct journal *journal = child->journal_copy;
    search->line = journal->schedule.stall_count ? journal->schedule.stalls[0].line : 0;
    return review_worker(context, child);
}

/* The program as the worker drew it must fail again. That gives its stalls their lines. */
static bool repeat(struct search *search) {
    struct trial_request request = {&search->program, .deadline = search->deadline, .worker_ended = review_first_rerun,
                                    .context = search};
    struct trial_result result = {0};
    search->is_control = search->has_failed = false;
    for (unsigned tries = 0; tries < TRIES && !search->has_failed && !search->is_over; tries++) {
        trial_run(&search->rerun->supervisor, &request, &result, &(struct error){""});
        search->is_over |= result.end >= TRIAL_END_REFUSED;
    }
    trial_result_free(&result);
    if (search->has_failed)
        list_stalls(search, search->rerun->child->journal_copy);
    return search->has_failed;
}

static void run_control(struct search *search, enum stall_fate fate) {
    run_variant(search, &(struct stall_variant){.fate = fate});
}

static bool is_unrelated(const struct search *search, const struct incident *incident) {
    return includes(search->unrelated.items, search->unrelated.count, &incident->signature);
}

static bool confirm(struct search *search, const struct stall_place *place, uint32_t function) {
    struct stall_variant variant = with_needed(search, place, function);
    for (unsigned tries = 0; tries < TRIES; tries++)
        if (run_variant(search, &variant))
            return true;
    return false;
}

/* From here on the program is the last that failed, so a control differs from it only in the stalls that it needs. */
static void adopt_variant(struct search *search) {
    const struct text *failed = &search->rerun->child->trial->text;
    text_clear(&search->program);
    text_add(&search->program, failed->bytes, failed->length);
    list_stalls(search, search->rerun->child->journal_copy);
}

/* A stall may only have been needed to make its call late. */
static void try_waits_before_calls(struct search *search) {
    for (size_t i = 0; i < search->needed.list.count && search->needed.list.count > 1;) {
        if (drop_part(search, i, 1, STALL_WAITS_BEFORE_CALL))
            adopt_variant(search);
        else
            i++;
    }
}

static struct stall_place place_of_last(const struct search *search, const struct journal *journal) {
    return race_find_stall(journal, search->needed.list.items[search->needed.list.count - 1])->place;
}

/* Returns whether it is a race. The rerun then holds a worker that shows it. */
static bool find_race(struct search *search, const struct child *failed, uint32_t *function) {
    run_control(search, STALL_WAITS_AFTER_CALL);
    if (is_unrelated(search, &failed->incident) || !repeat(search))
        return false;
    narrow(search);
    adopt_variant(search);
    if (search->needed.list.count > MOST_STALLS_NEEDED)
        return false;
    try_waits_before_calls(search);
    run_control(search, STALL_WAITS_BEFORE_CALL);
    if (is_unrelated(search, &failed->incident) || is_unrelated(search, &search->rerun->child->incident))
        return false;
    struct stall_place place = place_of_last(search, search->rerun->child->journal_copy);
    if (getenv("DBG")) {
        fprintf(stderr, "FOUND %s", place.words);
        for (int k = 0; k < 8; k++)
            fprintf(stderr, " %x", place.functions[k]);
        fprintf(stderr, "\n"); /*DBG*/
    }                          /*DBG*/
    *function = window_find(&place, (struct window_host){search, stall_at});
    return confirm(search, &place, *function);
}

static bool open_search(struct search *search, const struct race_request *request, struct rerun *rerun) {
    struct supervisor_settings settings = request->running->settings;
    const struct backend_info *backend = backend_get(settings.config.backend);
    search->request = request;
    search->rerun = rerun;
    search->deadline = clock_now() + LONGEST_SEARCH;
    if (!backend->is_hardware && !settings.launcher.wrapper.count)
        settings.hang_after = MIN(settings.hang_after, HANG_IN_RERUN);
    settings.launcher.mixes_starts = false;
    settings.launcher.start = START_WARM;
    return rerun_open(rerun, settings);
}

static void close_search(struct search *search) {
    text_free(&search->program);
    text_free(&search->variant);
    ARRAY_FREE(search->needed.list);
    ARRAY_FREE(search->unrelated);
    ARRAY_FREE(search->places);
}

static const char *identity_of(const struct race_request *request) {
    if (!*request->memory->identity)
        unwind_name_build(request->running->settings.config.library, request->memory->identity);
    return request->memory->identity;
}

static void steer_around(const struct race_request *request, uint32_t function) {
    struct chaos_table *table = request->running->chaos;
    uint32_t count = table ? table->race_count : 0;
    if (!table || !request->steers || !function || count >= CHAOS_MOST_RACES)
        return;
    for (uint32_t i = 0; i < count; i++)
        if (table->races[i] == function)
            return;
    table->races[count] = function;
    table->race_count = count + 1;
}

void race_search_steer(const struct race_request *request, const struct signature *signature) {
    if (signature_has(signature, FIELD_KIND, RACE_KIND) && request->running->chaos)
        steer_around(request, race_function_at(signature->fields[FIELD_SITE], identity_of(request)));
}

static void describe(const struct race_request *request, const struct child *shown, struct race_facts facts,
                     struct incident *incident) {
    facts.identity = identity_of(request);
    *incident = shown->incident;
    race_describe(&shown->evidence, &facts, incident);
    steer_around(request, facts.function);
}

static struct plain_failure *plain_failure_of(struct race_memory *memory, const struct signature *signature) {
    ARRAY_EACH (plain, memory->plain)
        if (includes(&plain->id, 1, signature))
            return plain;
    *ARRAY_PUSH(memory->plain) = (struct plain_failure){signature_id(signature)};
    return &memory->plain.items[memory->plain.count - 1];
}

static void remember(struct race_memory *memory, const struct child *failed, const struct search *search) {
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
    struct search search = {0};
    if (last->hash != XXH3_64bits(text->bytes, text->length) && open_search(&search, request, rerun)) {
        text_add(&search.program, text->bytes, text->length);
        run_control(&search, STALL_WAITS_AFTER_CALL);
        run_control(&search, STALL_WAITS_BEFORE_CALL);
        remember(request->memory, failed, &search);
    }
    if (rerun->child)
        failed->incident = rerun->child->incident;
    else if (!includes(last->unrelated.items, last->unrelated.count, &failed->incident.signature))
        describe(request, failed, facts, &failed->incident);
    close_search(&search);
}

static void judge_by_search(const struct race_request *request, struct child *failed, struct rerun *rerun) {
    struct plain_failure *plain = plain_failure_of(request->memory, &failed->incident.signature);
    struct search search = {0};
    struct race_facts facts = {0};
    if (plain->searches >= SEARCHES_OF_PLAIN_FAILURE || !open_search(&search, request, rerun))
        return;
    search.symptom = signature_id(&failed->incident.signature);
    search.counts_hangs = incident_is_hang(&failed->incident);
    if (failed->journal_copy->schedule.is_drawn)
        drawn_schedule_print_reached(failed, &search.program);
    else
        text_add(&search.program, failed->trial->text.bytes, failed->trial->text.length);
    uint64_t t0 = clock_now(); /*DBG*/
    bool is_race = find_race(&search, failed, &facts.function);
    if (getenv("DBG"))
        fprintf(stderr, "SEARCH %s %s %s: race %d fn %x unrel %d needed %zu runs %d %dms\n",
                failed->incident.signature.fields[0], failed->incident.signature.fields[1],
                failed->incident.signature.fields[3], is_race, facts.function, is_unrelated(&search, &failed->incident),
                search.needed.list.count, (int)rerun->supervisor.trials, (int)((clock_now() - t0) / 1000000)); /*DBG*/
    facts.line = search.line;
    facts.stalls = (unsigned)search.needed.list.count;
    plain->searches += !is_race;
    if (rerun->child && (request->running->settings.safety->gpu_trouble || is_unrelated(&search, &failed->incident)))
        failed->incident = rerun->child->incident;
    else if (is_race)
        describe(request, rerun->child, facts, &failed->incident);
    else
        rerun_drop(rerun);
    close_search(&search);
}

static bool dbg_hold(void *c, struct child *child) {
    rerun_hold(((struct search *)c)->rerun, child);
    return false;
} /*DBG*/
static void dbg(const struct race_request *request, struct child *failed, struct rerun *rerun) { /*DBG*/
    struct search s = {0};
    const struct schedule_log *a = &failed->journal_copy->schedule;
    drawn_schedule_write(failed);
    open_search(&s, request, rerun);
    drawn_schedule_print_reached(failed, &s.program);
    struct trial_result r = {0}; /*DBG*/
    trial_run(&rerun->supervisor, &(struct trial_request){&s.program, .worker_ended = dbg_hold, .context = &s}, &r,
              &(struct error){""});
    const struct schedule_log *b = &rerun->child->journal_copy->schedule; /*DBG*/
    unsigned i = 0;
    while (i < a->stall_count && i < b->stall_count && a->stalls[i].until == b->stalls[i].until)
        i++; /*DBG*/
    fprintf(stderr, "DET %u of %u (%u)", i, a->stall_count, b->stall_count);
    if (i < a->stall_count) {
        bool met = false;
        for (unsigned k = 0; k < b->stall_count; k++)
            met |= b->stalls[k].until == a->stalls[i].until;
        const struct schedule_stall *x = &a->stalls[i];
        fprintf(stderr, " %s %s %s v%d %s %x %x", met ? "ORDER" : "MISSED", x->whose ? "rt" : "own",
                operation_get(x->op)->name, x->place.visit, x->place.words, x->place.rocr[0], x->place.hip[0]);
    }
    fprintf(stderr, "\n");
    rerun_drop(rerun);
} /*DBG*/
void race_search_judge(const struct race_request *request, struct child *failed, struct rerun *rerun) {
    const struct incident *incident = &failed->incident;
    if (getenv("DBG") && *getenv("DBG") == '4') {
        if (incident->outcome == OUTCOME_FINISHED)
            dbg(request, failed, rerun);
        return;
    } /*DBG*/
    if (failed->is_command || incident->outcome != OUTCOME_FINDING || !failed->journal_copy->schedule.stall_count ||
        *incident->signature.fields[FIELD_INJECTED] || is_known(request, &incident->signature) ||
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

/* Lists the program's stalls, with a foreign one last. False if it has none such. */
static bool list_for_adapting(struct search *search, uint32_t build) {
    struct program program;
    uint32_t foreign = 0;
    program_parse(&program, "", search->program.bytes, search->program.length, &(struct error){""});
    EACH_STATEMENT (statement, &program) {
        if (statement->op != OP_STALL)
            continue;
        struct stall_line line = schedule_read_stall(&program, statement);
        if (!stall_has_place(&line.place) || line.build == build)
            *ARRAY_PUSH(search->needed.list) = statement->line;
        else if (line.race || !foreign)
            foreign = statement->line;
    }
    if (foreign)
        *ARRAY_PUSH(search->needed.list) = foreign;
    program_free(&program);
    return foreign;
}

static void adapt(struct search *search, struct text *adapted, struct text *remark) {
    run_control(search, STALL_WAITS_AFTER_CALL);
    survey(search);
    ARRAY_EACH (place, search->places) {
        if (stall_at(search, place) != WINDOW_FAILS)
            continue;
        struct stall_variant variant =
            with_needed(search, place, window_find(place, (struct window_host){search, stall_at}));
        stalls_print_variant(&search->program, &variant, adapted);
        break;
    }
    text_print(remark, "The program's stalls are from another build of the runtime. Its call has %zu places here, and ",
               search->places.count);
    text_print(remark, "%s",
               adapted->length   ? "a stall at one of them fails."
               : search->is_over ? "the search among them was cut short."
                                 : "a stall at none of them fails.");
}

const struct text *race_search_adapt(const struct race_request *request, const struct text *program,
                                     struct text *remark) {
    struct race_memory *memory = request->memory;
    if (!strstr(text_string(program), "stall"))
        return program;
    uint64_t hash = XXH3_64bits(program->bytes, program->length);
    if (memory->foreign_hash != hash) {
        struct rerun rerun = {0};
        struct search search = {0};
        memory->foreign_hash = hash;
        text_clear(&memory->adapted);
        text_add(&search.program, program->bytes, program->length);
        uint32_t build = request->running->settings.config.capabilities.build;
        if (build && list_for_adapting(&search, build) && open_search(&search, request, &rerun))
            adapt(&search, &memory->adapted, remark);
        close_search(&search);
        rerun_close(&rerun);
    }
    return memory->adapted.length ? &memory->adapted : program;
}

void race_search_forget(struct race_memory *memory) {
    ARRAY_FREE(memory->plain);
    ARRAY_FREE(memory->last.unrelated);
    text_free(&memory->adapted);
}
