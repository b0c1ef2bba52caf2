/* What a minimal file can do without, and which findings it can't show. */
#include "repro/emit/emit_step.h"
#include "repro/emit/minimal.h"

#include <string.h>

#define USE_FULL "; use --style full"

/* A signature reads "SIGSEGV in unmap (unmap.null)". Where no call is to blame, it may end in "during startup". */
static struct phrase blamed_in(const struct emit_options *options) {
    const char *in = strstr(options->signature ?: "", " in ");
    return phrase_of("%.*s", in ? (int)strcspn(in + 4, " ") : 0, in ? in + 4 : "");
}

static bool takes_step(const struct plan *plan, enum step_kind kind, enum operation_id op) {
    ARRAY_EACH (info, plan->statements)
        ARRAY_EACH (step, info->steps)
            if (step->key.kind == kind && step->key.op == op)
                return true;
    return false;
}

/* Such a finding names one call, and shows in a later one. */
static bool blames_a_cause(const struct emit_options *options) {
    for (enum rule_id id = RULE_NONE + 1; id < RULE_COUNT; id++)
        if (rule_get(id)->cause && strstr(options->signature ?: "", rule_get(rule_get(id)->cause)->id))
            return true;
    return false;
}

/* Unless the finding is known to come before it, it might need the clean-up. */
static bool needs_clean_up(const struct writer *writer, const struct emit_options *options) {
    const struct plan *plan = writer->plan;
    if (minimal_is_kind(options, "wrong-data") || strstr(options->signature ?: "", " during startup"))
        return false;
    enum operation_id op = operation_find(blamed_in(options).text);
    return !op || !takes_step(plan, STEP_CALL, op) || takes_step(plan, STEP_DERIVED, op) ||
           takes_step(plan, STEP_LAST_WAIT, op) || writer->probes_handles || writer->probes_mappings ||
           blames_a_cause(options);
}

bool minimal_has_pieces(const struct writer *writer, const struct statement_info *info) {
    ARRAY_EACH (step, info->steps)
        if (step->key.kind == STEP_PIECE && steps_is_written(writer, info, step))
            return true;
    return false;
}

/* A copy back has to wait, which could hide a later failure. It can't stand for a kernel that faults or doesn't run,
 * and has rules of its own among mappings and among devices. */
static const struct statement_info *find_copied_back(const struct writer *writer, const struct emit_options *options) {
    const struct plan *plan = writer->plan;
    size_t count = plan->program->sections.items->statements.count;
    if (minimal_has_threads(writer) || plan->world.devices > 1 || minimal_is_kind(options, "gpu-") ||
        strcmp(options->reason ?: "", "kernel-not-run") == 0)
        return NULL;
    const struct statement_info *last = plan_statement(plan, 0, count - 1);
    const struct operation *operation = operation_get(last->statement->op);
    if (!operation->checks || !operation->launches_kernel || calls_is_on_host(writer, last->statement) ||
        !minimal_has_pieces(writer, last) || operation_find(blamed_in(options).text) == last->statement->op)
        return NULL;
    const struct statement_info *maker = values_maker(writer, last->statement, ARG_ADDR);
    bool is_ordinary = maker && operation_get(maker->statement->op)->makes != OBJECT_RESERVATION;
    return is_ordinary && emit_step_call_step(last)->key.judgement == JUDGE_SUCCESS ? last : NULL;
}

/* Nothing follows such a call, so it does no harm if its stale address has come to be valid. Its status is then in
 * doubt, but the finding is that it crashes. */
static void unguard_last_call(struct writer *writer, const struct emit_options *options) {
    const struct plan *plan = writer->plan;
    if (minimal_has_threads(writer) || !minimal_is_kind(options, "crash") || !writer->skips_clean_up)
        return;
    const struct statement_info *last = plan_statement(plan, 0, plan->program->sections.items->statements.count - 1);
    if (operation_find(blamed_in(options).text) != last->statement->op)
        return;
    ARRAY_EACH (step, last->steps)
        if (step->strays) {
            step->strays = false;
            step->key.judgement = JUDGE_NOTHING;
        }
}

/* The cases of hip-tests share a process, so each cleans up. */
void minimal_choose(struct writer *writer, const struct emit_options *options) {
    writer->style = options->style;
    writer->skips_clean_up = options->style == STYLE_MINIMAL && !needs_clean_up(writer, options);
    unguard_last_call(writer, options);
    writer->copied_back = find_copied_back(writer, options);
}

static uint64_t count_arrivals(const struct plan *plan, uint32_t section, uint32_t barrier) {
    uint64_t count = 0;
    for (const struct statement_info *info = plan_statement(plan, section, 0); info->statement; info++)
        if (info->statement->op == OP_BARRIER && info->statement->partner == barrier)
            count += plan_rounds(plan, info);
    return count;
}

/* A pthread_barrier_t would wait for ever for a thread that has ended. */
static const struct barrier *find_uneven_barrier(const struct plan *plan) {
    ARRAY_EACH (barrier, plan->program->barriers) {
        uint32_t index = (uint32_t)(barrier - plan->program->barriers.items);
        ARRAY_EACH (section, barrier->sections)
            if (count_arrivals(plan, *section, index) != count_arrivals(plan, barrier->sections.items[0], index))
                return barrier;
    }
    return NULL;
}

static bool has_kill(const struct plan *plan) {
    ARRAY_EACH (info, plan->statements)
        if (info->statement && info->statement->op == OP_KILL)
            return true;
    return false;
}

bool minimal_can_show(const struct writer *writer, const struct emit_options *options, struct error *error) {
    const struct plan *plan = writer->plan;
    const struct process_plan *process = plan_process_of(writer->plan, minimal_process_end(plan));
    const struct barrier *uneven = find_uneven_barrier(plan);
    if (options->style == STYLE_CATCH2 && options->vendor != VENDOR_HIP)
        return error_set(error, " a case for hip-tests calls HIP, and not CUDA; use --style minimal");
    if (options->style == STYLE_CATCH2 && process->allows_oom)
        return error_set(error,
                         " a case can't end its process when memory runs out, as allow_oom asks; use --style minimal");
    if (program_process_count(plan->program) > 1)
        return error_set(error,
                         " the program has %u processes, and a short file has one; minimize it, or use "
                         "--style full",
                         program_process_count(plan->program));
    if (has_kill(plan) || process->shares)
        return error_set(error, " a short file can't kill a process or pass it a descriptor" USE_FULL);
    if (uneven)
        return error_set(error,
                         " the threads don't all come to the barrier '%s' equally often, which a short file "
                         "can't follow" USE_FULL,
                         uneven->name);
    if (minimal_is_kind(options, "leak"))
        return error_set(error, " plain calls can't see a leak, so a short file would pass; 'hipshake replay' shows "
                                "it, and --style full writes the calls that leak");
    if (minimal_is_kind(options, "wrong-data") && !writer->compares_data)
        return error_set(error, " a race leaves no byte that a C file can rely on, so a short file would pass; "
                                "'hipshake replay' shows the finding, and --style full writes the calls");
    if (minimal_is_kind(options, "wrong-status") && process->calls_race)
        return error_set(error, " a race leaves no status that a C file can rely on, so a short file would pass; "
                                "'hipshake replay' shows the finding, and --style full writes the calls");
    if (minimal_is_kind(options, "wrong-status") && process->allows_oom)
        return error_set(error, " a short file can't tell a wrong status from the lack of memory that the program "
                                "allows" USE_FULL);
    return true;
}
