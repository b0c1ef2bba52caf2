#include "lib/program/import/trace.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define RELEASE "HIP Version: "
#define TARGET "Gfx Major/Minor/Stepping: "
#define POOL_RESULT "Pool AllocMem: "

/* Linux puts a main thread's stack at a random place above the first address. It is above the second if addresses
 * aren't random, as under a debugger, and then other threads' stacks are above the first too. */
#define LOWEST_STACK UINT64_C(0x7ffc00000000)
#define FIXED_STACK UINT64_C(0x7ffffff00000)
#define LARGEST_STACK (UINT64_C(64) << 20)

enum { ENTRIES_BETWEEN_COUNTS = 1024, TOLERATED_STRAY_RETURNS = 1 };

/* Looking a name up among the operations takes longer than all the rest of a line, so the answers are kept. */
struct trace_function {
    char name[OBSERVED_NAME];
    struct observed_function observed;
    bool is_hips, is_lasting;
};

static const struct trace_function *find_function(struct trace *trace, const char *name) {
    size_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;
    if (!trace->functions)
        trace->functions = memory_new(TRACE_KNOWN_FUNCTIONS, sizeof *trace->functions);
    struct trace_function *function = &trace->functions[hash % TRACE_KNOWN_FUNCTIONS];
    if (strncmp(function->name, name, sizeof function->name - 1) == 0)
        return function;
    TEXT_SET(function->name, "%s", name);
    function->is_hips = observed_find_function(function->name, &function->observed);
    function->is_lasting = function->is_hips && observed_may_last(&function->observed);
    return function;
}

/* Processes */

static bool begins_start(const char *message) {
    return text_starts_with(message, "Initializing HSA stack") ||
           text_starts_with(message, "Initializing runtime stack");
}

static bool ends_start(const char *message) {
    return text_starts_with(message, "Direct Dispatch: ") || text_starts_with(message, RELEASE);
}

static void retire(struct trace *trace, struct trace_process *process) {
    if (trace->retire)
        trace->retire(trace->context, process);
    trace->latest = NULL;
    ARRAY_FREE(process->observed.calls);
    ARRAY_FREE(process->calls.open);
    text_free(&process->tail);
    free(process);
}

static void make_room(struct trace *trace) {
    size_t stalest = 0;
    if (trace->processes.count < TRACE_PROCESSES)
        return;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.items[i]->last_line < trace->processes.items[stalest]->last_line)
            stalest = i;
    retire(trace, trace->processes.items[stalest]);
    ARRAY_REMOVE(trace->processes, stalest, 1);
}

/* `earlier` is the last process that had the same stream and pid, or null. */
static struct trace_process *add_process(struct trace *trace, uint64_t stream, const struct trace_line *line,
                                         uint64_t number, struct trace_process *earlier) {
    struct trace_process *process = memory_new(1, sizeof *process);
    process->observed = (struct observed_process){line->pid, !line->thread, .lacks_start = true};
    process->stream = stream;
    process->first_line = number;
    if (earlier) {
        process->has_predecessor = true;
        process->cut_short = !earlier->end_line && earlier->calls.open.count ? earlier->number : 0;
        earlier->end_line = earlier->end_line ?: earlier->last_line;
        memcpy(process->foreign_objects, earlier->objects, sizeof earlier->objects);
    }
    make_room(trace);
    return *ARRAY_PUSH(trace->processes) = process;
}

/* A second start is another process, since containers give many the same pid, and some releases print none. */
static bool is_of_next_process(const struct trace_process *process, const struct trace_line *line) {
    if (process->end_line && !line->pid)
        return true;
    if (begins_start(line->message))
        return process->starts_ended || (process->observed.calls.count && process->observed.calls.items->ended);
    /* HIP 5.2 shows its pid, and may end the start once in each thread. */
    bool is_once = line->pid ? text_starts_with(line->message, RELEASE) : ends_start(line->message);
    return is_once && process->starts_begun <= process->starts_ended &&
           (process->starts_ended || process->observed.calls.count > 1);
}

static struct trace_process *find_process(struct trace *trace, uint64_t stream, const struct trace_line *line,
                                          uint64_t number) {
    for (size_t i = trace->processes.count; i-- > 0;) {
        struct trace_process *process = trace->processes.items[i];
        if (process->stream == stream && process->observed.pid == line->pid)
            return is_of_next_process(process, line) ? add_process(trace, stream, line, number, process) : process;
    }
    return add_process(trace, stream, line, number, NULL);
}

static void bound_calls(struct trace *trace, struct trace_process *largest) {
    size_t calls = 0;
    ARRAY_EACH (each, trace->processes) {
        calls += (*each)->observed.calls.count;
        largest = (*each)->observed.calls.count > largest->observed.calls.count ? *each : largest;
    }
    if (calls > TRACE_CALLS)
        trace_calls_halve(&largest->calls, &largest->observed);
}

static void add_to_tail(struct text *tail, const char *line) {
    if (tail->length > (size_t)2 * TRACE_TAIL) {
        const char *end = tail->bytes + tail->length;
        const char *before = memrchr(tail->bytes, '\n', tail->length - TRACE_TAIL);
        const char *start = before ? before + 1 : end;
        memmove(tail->bytes, start, (size_t)(end - start));
        text_truncate(tail, (size_t)(end - start));
    }
    text_add(tail, line, strlen(line));
    text_add(tail, "\n", 1);
}

/* Calls */

/* Each process has its own addresses, so a stream or an event that only the process before it made gives that away. */
static bool names_foreign_object(const struct trace_process *process, const struct observed_call *call) {
    uint64_t stream = observed_value(call, ARG_STREAM), event = observed_value(call, ARG_EVENT);
    for (size_t i = 0; i < TRACE_RECENT_OBJECTS; i++)
        if (process->foreign_objects[i] &&
            (process->foreign_objects[i] == stream || process->foreign_objects[i] == event))
            return true;
    return false;
}

static void note_object(struct trace_process *process, const struct observed_call *call) {
    enum type type = operation_get(observed_operation(call))->result;
    uint64_t object = observed_value(call, OBSERVED_OUTPUT);
    if (!object || (type != TYPE_STREAM && type != TYPE_EVENT))
        return;
    process->objects[process->objects_made++ % TRACE_RECENT_OBJECTS] = object;
    for (size_t i = 0; i < TRACE_RECENT_OBJECTS; i++)
        process->foreign_objects[i] = process->foreign_objects[i] == object ? 0 : process->foreign_objects[i];
}

static void note_stack(struct trace_process *process, const struct observed_function *function, const char *arguments) {
    const struct vendor_call *form = observed_form(&(struct observed_call){.form = function->candidates[0].form});
    uint64_t address = form && operation_get(form->op)->result ? strtoull(arguments, NULL, 16) : 0;
    if (address < LOWEST_STACK || address >> 47)
        return;
    process->stack_low = MIN(process->stack_low ?: address, address);
    process->stack_high = MAX(process->stack_high, address);
}

/* If the process before it was in a call, then that one's later lines are here, and it is incomplete. */
static void judge_mixing(struct trace *trace, struct trace_process *process) {
    bool has_two_stacks = process->stack_high < FIXED_STACK && process->stack_high - process->stack_low > LARGEST_STACK;
    process->is_mixed = process->shows_mixing || has_two_stacks;
    if (!process->is_mixed || !process->cut_short)
        return;
    ARRAY_EACH (each, trace->processes)
        if ((*each)->number == process->cut_short)
            (*each)->is_mixed = true;
    process->cut_short = 0;
}

static void read_entry(struct trace *trace, struct trace_process *process, const struct trace_line *line) {
    const struct trace_function *function = find_function(trace, line->function);
    if (!function->is_hips)
        return;
    process->number = process->number ?: ++trace->numbered;
    trace_calls_enter(&process->calls, &process->observed, line, &function->observed);
    if (process->has_predecessor && !line->pid)
        note_stack(process, &function->observed, line->rest);
    if (++trace->entries % ENTRIES_BETWEEN_COUNTS == 0)
        bound_calls(trace, process);
}

/* HIP 5.2 prints no entry for the call in which it starts. */
static void read_return(struct trace *trace, struct trace_process *process, const struct trace_line *line) {
    const struct observed_call *call = trace_calls_return(&process->calls, &process->observed, line);
    process->returns_in_start += process->starts_begun > process->starts_ended;
    if (call) {
        process->shows_mixing |= !process->observed.lacks_start && !call->status && names_foreign_object(process, call);
        note_object(process, call);
        return;
    }
    const struct trace_function *function = find_function(trace, line->function);
    if (!process->starts_ended || process->has_gap || !function->observed.count ||
        trace_calls_may_return_twice(line->function))
        return;
    process->observed.lacks_start |= line->pid && function->is_lasting;
    process->shows_mixing |=
        !line->pid && ++process->stray_returns > (process->cut_short ? 0 : TOLERATED_STRAY_RETURNS);
}

/* Other lines */

/* "Arg0: = ptr:0x7f00 obj:[0x7f00-0x7f80]", or "Arg1: = val:1234". A release may print one argument twice. */
static void read_kernel_argument(struct observed_call *call, const char *message) {
    const char *pointer = strstr(message, "= ptr:"), *number = strstr(message, "= val:");
    const char *range = strstr(message, "obj:[");
    uint64_t word = pointer || number ? strtoull((pointer ?: number) + strlen("= ptr:"), NULL, 0) : 0;
    uint64_t seen = 0;
    unsigned item = 0;
    if (word <= UINT32_MAX || word >> 56)
        return;
    while (observed_get(call, OBSERVED_KERNEL_WORD, item, &seen) && seen != word)
        item++;
    observed_set(call, OBSERVED_KERNEL_WORD, item, word);
    if (range) {
        char *end;
        observed_set(call, OBSERVED_RANGE_START, item, strtoull(range + strlen("obj:["), &end, 16));
        observed_set(call, OBSERVED_RANGE_END, item, strtoull(end + (*end == '-'), NULL, 16));
    }
}

/* A commit's hash may follow the release's third number. */
static void read_release(struct trace_process *process, const char *message) {
    char parts[3][10];
    if (sscanf(message, RELEASE "%9[0-9].%9[0-9].%9[0-9]", parts[0], parts[1], parts[2]) == 3)
        TEXT_SET(process->release, "%s.%s.%s", parts[0], parts[1], parts[2]);
}

static void read_target(struct trace_process *process, const char *message) {
    char major[3], minor[3], stepping[3];
    if (sscanf(message, TARGET "%2[0-9]/%2[0-9]/%2[0-9]", major, minor, stepping) == 3)
        TEXT_SET(process->target, "gfx%s%s%lx", major, minor, strtoul(stepping, NULL, 10));
}

/* Before its start is over, a process returns from no call. */
static void end_start(struct trace_process *process) {
    if (!process->starts_ended++)
        process->observed.lacks_start = false;
    process->shows_mixing |= (process->starts_ended > 1 && process->starts_begun > 1) ||
                             (process->returns_in_start && !process->observed.pid);
}

static void read_remark(struct trace_process *process, const struct trace_line *line, uint64_t number) {
    struct observed_call *call = trace_calls_current(&process->calls, &process->observed, line->thread);
    const struct operation *operation = operation_get(call ? observed_operation(call) : OP_NONE);
    if (operation->launches_kernel && text_starts_with(line->message, "Arg"))
        read_kernel_argument(call, line->message);
    else if (operation->makes == OBJECT_POOL_MEMORY && text_starts_with(line->message, POOL_RESULT))
        observed_read_printed_result(call, line->message);
    else if (text_starts_with(line->message, RELEASE))
        read_release(process, line->message);
    else if (text_starts_with(line->message, TARGET))
        read_target(process, line->message);
    else if (text_starts_with(line->message, "Memory Fault Error") ||
             text_starts_with(line->message, "Callback: Queue"))
        process->fault_line = number;
    process->starts_begun += begins_start(line->message);
    if (ends_start(line->message))
        end_start(process);
}

bool trace_read_line(struct trace *trace, uint64_t stream, const char *text, uint64_t number) {
    struct trace_line line;
    if (!trace_line_parse(text, &line))
        return false;
    struct trace_process *process = trace->latest = find_process(trace, stream, &line, number);
    process->last_time = line.time = trace->time = MAX(number, trace->time + 1);
    process->last_line = number;
    process->end_line = 0;
    trace->highest_level = MAX(trace->highest_level, line.level);
    add_to_tail(&process->tail, line.text);
    if (line.kind == TRACE_ENTRY)
        read_entry(trace, process, &line);
    else if (line.kind == TRACE_RETURN)
        read_return(trace, process, &line);
    else
        read_remark(process, &line, number);
    judge_mixing(trace, process);
    return true;
}

/* Nothing says whose the calls were, so they count against the process that wrote last. */
void trace_note_gap(struct trace *trace, uint64_t calls, bool lasting) {
    if (trace->latest)
        trace->latest->observed.lost += calls;
    ARRAY_EACH (each, trace->processes) {
        (*each)->has_gap = true;
        (*each)->observed.lacks_start |= lasting;
        if (lasting)
            trace_calls_end_all(&(*each)->calls, &(*each)->observed);
    }
}

struct observed_process trace_copy_calls(const struct trace_process *process) {
    return trace_calls_copy(&process->observed);
}

void trace_free(struct trace *trace) {
    ARRAY_EACH (process, trace->processes)
        retire(trace, *process);
    ARRAY_FREE(trace->processes);
    free(trace->functions);
    trace->functions = NULL;
    trace->time = 0;
}

enum trace_worth trace_worth_of_call(struct trace *trace, const char *function) {
    return find_function(trace, function)->is_lasting ? TRACE_LASTING : TRACE_PASSING;
}

enum trace_worth trace_worth_of_remark(const char *message) {
    if (!strchr("IDHGP", *message))
        return TRACE_PASSING;
    if (begins_start(message) || ends_start(message) || text_starts_with(message, TARGET))
        return TRACE_OF_START;
    return text_starts_with(message, POOL_RESULT) ? TRACE_LASTING : TRACE_PASSING;
}
