#include "supervisor/campaign/recorded_program.h"

#include <string.h>
#include <sys/param.h>

/* Other processes join a finding's program only while it has fewer calls than this. */
enum { MOST_CALLS = 2 * RECORDING_SHORT };

struct selection {
    ARRAY(struct observed_process) processes; /* it owns copies of the calls, since an import adds to them */
    size_t calls, room;
    unsigned left_out;
};

static void select_process(struct selection *selection, const struct observed_process *process) {
    struct observed_process *copy = ARRAY_PUSH(selection->processes);
    *copy = *process;
    copy->calls.capacity = process->calls.count;
    copy->calls.items = memory_new(process->calls.count, sizeof *process->calls.items);
    memcpy(copy->calls.items, process->calls.items, process->calls.count * sizeof *process->calls.items);
    selection->calls += process->calls.count;
}

/* Takes those that had not made their last call when the failed process made its first. */
static void select_overlapping(struct selection *selection, const struct recorded_processes *processes,
                               const struct observed_process *failed) {
    ARRAY_EACH (process, processes->list) {
        uint64_t ended = process->calls.items[process->calls.count - 1].ended;
        if (process == failed || (ended && ended < failed->calls.items[0].began))
            continue;
        if (selection->processes.count < selection->room && selection->calls + process->calls.count <= MOST_CALLS)
            select_process(selection, process);
        else
            selection->left_out++;
    }
}

void recorded_program_of_failure(const struct supervisor *supervisor, const struct child *failed, unsigned first,
                                 struct text *text) {
    const struct observed_process *process = failed->evidence.recorded;
    struct selection selection = {.room = MAX_PROCESSES - first};
    struct import_report report = {0};
    struct text origin = {0};
    if (!process)
        return;
    select_process(&selection, process);
    select_overlapping(&selection, &failed->recorded, process);
    ARRAY_EACH (other, supervisor->children) {
        struct recorded_processes processes = recording_read_all(&(*other)->recording);
        select_overlapping(&selection, &processes, process);
        recording_free_processes(&processes);
    }
    text_print(&origin, "Recorded from %s. Process %u is the one that %s.", failed->evidence.command, first,
               failed->evidence.is_recorded_at_fault ? "failed" : "made the last call");
    if (selection.left_out)
        text_print(&origin, " To bound the size, it lacks %u of the command's processes.", selection.left_out);
    import_write_from(first, selection.processes.items, selection.processes.count, text_string(&origin), text, &report);
    import_report_free(&report);
    text_free(&origin);
    ARRAY_EACH (copy, selection.processes)
        ARRAY_FREE(copy->calls);
    ARRAY_FREE(selection.processes);
}

void recorded_program_of_command(const struct child *child, const char *runtime, struct text *text,
                                 struct import_report *report) {
    struct recorded_processes processes = recording_read_all(&child->recording);
    struct text origin = {0};
    size_t skipped = processes.list.count > MAX_PROCESSES ? processes.list.count - MAX_PROCESSES : 0;
    uint64_t unexplained = processes.missed;
    text_print(&origin, "Recorded from %s, on %s.", child->evidence.command, runtime);
    for (size_t i = 0; i < processes.list.count; i++) {
        const struct observed_process *process = &processes.list.items[i];
        unexplained = i < skipped ? unexplained + process->calls.count : unexplained - MIN(process->lost, unexplained);
    }
    /* These are the calls of processes that the program lacks altogether. */
    report->lost += unexplained;
    report->lacks_start |= unexplained > 0;
    if (processes.list.count)
        import_write(processes.list.items + skipped, processes.list.count - skipped, text_string(&origin), text,
                     report);
    text_free(&origin);
    recording_free_processes(&processes);
}
