#include "supervisor/process/recorded.h"

#include "supervisor/process/process_tree.h"
#include "supervisor/process/supervisor.h"

#include <string.h>
#include <sys/param.h>

/* A process that the runtime aborts for a GPU fault crashes at about the time that its message is read. */
#define CRASH_BEFORE_MESSAGE (2 * SECOND)

static struct journal_thread *find_thread(struct child *child, int tid) {
    struct journal_thread *threads = child->journal->threads, *vacant = NULL;
    for (unsigned i = child->threads; i-- > 0;) {
        if (threads[i].tid == tid)
            return &threads[i];
        if (!threads[i].count && (!vacant || vacant->tid || !threads[i].tid))
            vacant = &threads[i];
    }
    if (vacant) {
        vacant->tid = tid;
        vacant->number = (uint32_t)(vacant - threads);
    }
    return vacant;
}

static void copy_calls(struct child *child, const struct recorded_processes *processes) {
    bool is_whole = !processes->missed;
    for (unsigned i = 0; i < child->threads; i++)
        child->journal->threads[i].count = 0;
    ARRAY_EACH (process, processes->list)
        ARRAY_EACH (call, process->calls) {
            struct journal_thread *thread = find_thread(child, (int)call->thread);
            is_whole &= thread != NULL;
            if (thread)
                thread->entries[thread->count++ % JOURNAL_ENTRIES] = (struct journal_entry){
                    call->began, call->ended, JOURNAL_DERIVED, call->status, observed_operation(call)};
        }
    child->observed.samples.has_no_journal = !is_whole;
}

void recorded_update_calls(struct child *child) {
    if (!child->recording.memory)
        return;
    struct recorded_processes latest =
        recording_read(&child->recording, (const uint64_t[RINGS]){JOURNAL_ENTRIES, JOURNAL_ENTRIES});
    copy_calls(child, &latest);
    recording_free_processes(&latest);
}

static void add_range(struct journal *journal, const struct observed_call *call) {
    enum operation_id op = observed_operation(call);
    const struct operation *operation = operation_get(op);
    uint64_t address = observed_value(call, operation->maps ? ARG_ADDR : OBSERVED_OUTPUT);
    uint64_t size = observed_value(call, ARG_SIZE);
    if (operation->is_pitched && observed_get(call, OBSERVED_OUTPUT, 1, &size))
        size *= observed_value(call, ARG_HEIGHT);
    if (address && size && (operation->maps || kind_get(operation->makes)->memory))
        journal_add_range(journal, address, size, op, call->ended);
}

/* An application may free memory with another function than the one that goes with its maker. */
static void end_range(struct journal *journal, const struct observed_call *call) {
    enum operation_id op = observed_operation(call);
    uint64_t address = observed_value(call, ARG_ADDR), size = observed_value(call, ARG_SIZE);
    for (size_t i = 0; operation_get(op)->unmaps && i < JOURNAL_RANGES; i++) {
        const struct journal_range *range = &journal->ranges[i];
        if (operation_get(range->made_by)->maps && range->address - address < size)
            journal_end_range(journal, range->address, range->made_by, op, call->ended);
    }
    for (enum operation_id maker = 0; operation_get(op)->destroys == ARG_ADDR && maker < OP_COUNT; maker++)
        if (kind_get(operation_get(maker)->makes)->memory)
            journal_end_range(journal, address, maker, op, call->ended);
}

static void copy_ranges(struct journal *journal, const struct observed_process *processes, size_t count) {
    memset(journal->ranges, 0, sizeof journal->ranges);
    for (size_t i = 0; i < count; i++)
        ARRAY_EACH (call, processes[i].calls)
            if (observed_succeeded(call) && observed_is_lasting(call)) {
                end_range(journal, call);
                add_range(journal, call);
            }
}

void recorded_update_ranges(struct child *child) {
    if (!child->recording.memory)
        return;
    struct recorded_processes lasting =
        recording_read(&child->recording, (const uint64_t[RINGS]){[RING_LASTING] = UINT64_MAX});
    copy_ranges(child->journal, lasting.list.items, lasting.list.count);
    recording_free_processes(&lasting);
}

static const struct observed_call *oldest_in_flight(const struct observed_process *process) {
    ARRAY_EACH (call, process->calls)
        if (!call->ended)
            return call;
    return NULL;
}

/* A process that died in a call, as in a death test, leaves that call in flight for ever. */
static const struct observed_process *find_stuck(const struct child *child,
                                                 const struct recorded_processes *processes) {
    const struct observed_process *stuck = NULL;
    ARRAY_EACH (process, processes->list) {
        const struct observed_call *call = oldest_in_flight(process);
        if (call && (!stuck || call->began < oldest_in_flight(stuck)->began) &&
            process_tree_is_below(process->pid, child->pid))
            stuck = process;
    }
    return stuck;
}

uint64_t recorded_progress(const struct child *child) {
    struct recorded_processes in_flight = recording_read(&child->recording, (const uint64_t[RINGS]){0});
    const struct observed_process *stuck = find_stuck(child, &in_flight);
    uint64_t time = stuck ? MIN(in_flight.worked_at, oldest_in_flight(stuck)->began) : in_flight.worked_at;
    recording_free_processes(&in_flight);
    return time;
}

void recorded_note_stuck(struct child *child) {
    struct recorded_processes in_flight = recording_read(&child->recording, (const uint64_t[RINGS]){0});
    const struct observed_process *stuck = find_stuck(child, &in_flight);
    child->stuck_pid = stuck ? stuck->pid : 0;
    recording_free_processes(&in_flight);
}

static uint64_t last_beginning(const struct observed_process *process) {
    return process->calls.items[process->calls.count - 1].began;
}

/* Of the processes with that pid, or of all for 0: the one that made the last call. */
static const struct observed_process *find_latest(const struct recorded_processes *processes, int pid) {
    const struct observed_process *latest = NULL;
    ARRAY_EACH (process, processes->list)
        if ((!pid || process->pid == pid) && (!latest || last_beginning(process) > last_beginning(latest)))
            latest = process;
    return latest;
}

/* The process that the command's failure is known to be in, or 0. */
static int find_failed_pid(const struct child *child) {
    const struct journal_report *report = &child->journal->report;
    bool has_crashed = report->exit_reason == EXIT_REASON_SIGNAL;
    if (child->output.failed_at)
        has_crashed &= report->time + CRASH_BEFORE_MESSAGE > child->output.failed_at;
    else if (child->evidence.kill_reason)
        has_crashed = false;
    return has_crashed ? child->journal->launch.crashed_pid : child->stuck_pid;
}

static bool has_passed(const struct child *child) {
    return !child->evidence.wait_status && !child->evidence.kill_reason && !child->output.facts.gpu_failed &&
           !child->output.facts.has_sanitizer_report;
}

void recorded_take_evidence(struct child *child) {
    recorded_update_calls(child);
    if (has_passed(child)) {
        recorded_update_ranges(child);
        return;
    }
    int pid = find_failed_pid(child);
    child->recorded = recording_read_all(&child->recording);
    const struct observed_process *failed = find_latest(&child->recorded, pid) ?: find_latest(&child->recorded, 0);
    child->evidence.recorded = failed;
    child->evidence.is_recorded_at_fault = failed && failed->pid == pid;
    if (failed)
        copy_ranges(child->journal, failed, 1);
}
