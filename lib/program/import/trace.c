#include "lib/program/import/trace.h"

#include "lib/base/text.h"
#include "lib/program/status.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_OPEN = 256, LONGEST_ARGUMENTS = 1024, STATUS_OTHER = 999 };

/* A line of the runtime's, past its place in the source and its time. */
struct trace_line {
    int pid;
    uint64_t thread; /* or 0 */
    const char *message;
    uint64_t number;
};

static const char *skip_blanks_and_colours(const char *at) {
    for (;;) {
        at += strspn(at, " ");
        const char *code = at + (*at == '\033' || *at == '?') + 2 * text_starts_with(at, "^[");
        size_t digits = *code == '[' ? strspn(code + 1, "0123456789;") : 0;
        if (!digits || code[1 + digits] != 'm')
            return at;
        at = code + digits + 2;
    }
}

/* The writer is "[pid:12 tid: 0x7f]", "12 : [tid:0x7f]", or absent. */
static bool parse_line(const char *text, struct trace_line *line) {
    const char *at = strstr(text, " us: ");
    if (!at || at == text || !(isdigit((unsigned char)at[-1]) || at[-1] == 'd'))
        return false;
    at += strlen(" us: ");
    at += strspn(at, " ");
    const char *end = text_starts_with(at, "[pid:") || isdigit((unsigned char)*at) ? strchr(at, ']') : NULL;
    const char *thread = end ? memmem(at, (size_t)(end - at), "tid:", 4) : NULL;
    if (thread) {
        line->pid = (int)strtol(at + strcspn(at, "0123456789"), NULL, 10);
        line->thread = strtoull(thread + 4, NULL, 16);
        at = end + 1;
    }
    line->message = skip_blanks_and_colours(at);
    return true;
}

static bool is_first_line(const char *message) {
    return text_starts_with(message, "Initializing HSA stack") ||
           text_starts_with(message, "Initializing runtime stack");
}

/* It is the last line of the start, and the first that some masks let through. */
static bool is_last_line_of_start(const char *message) {
    return strstr(message, "Direct Dispatch: ") != NULL;
}

static void free_process(struct trace_process *process) {
    ARRAY_FREE(process->observed.calls);
    ARRAY_FREE(process->open);
    free(process);
}

static struct trace_process *add_process(struct trace *trace, uint64_t stream, const struct trace_line *line) {
    size_t stalest = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        if (trace->processes.items[i]->last_line < trace->processes.items[stalest]->last_line)
            stalest = i;
    if (trace->processes.count == TRACE_PROCESSES) {
        free_process(trace->processes.items[stalest]);
        ARRAY_REMOVE(trace->processes, stalest, 1);
        trace->processes_dropped++;
    }
    struct trace_process *process = *ARRAY_PUSH(trace->processes) = memory_new(1, sizeof *process);
    process->observed = (struct observed_process){line->pid, !line->thread, .lacks_start = true};
    process->stream = stream;
    process->first_line = line->number;
    return process;
}

/* A second start is another process, since containers give many the same pid, and some releases print none. HIP 5 and
 * 6 start inside their first call, but print that call afterwards. */
static struct trace_process *find_process(struct trace *trace, uint64_t stream, const struct trace_line *line) {
    for (size_t i = trace->processes.count; i-- > 0;) {
        struct trace_process *process = trace->processes.items[i];
        if (process->stream != stream || process->observed.pid != line->pid)
            continue;
        bool starts = is_first_line(line->message) || is_last_line_of_start(line->message);
        bool is_under_way = process->has_started || process->observed.calls.count > 1;
        return starts && is_under_way ? add_process(trace, stream, line) : process;
    }
    return add_process(trace, stream, line);
}

static struct observed_call *open_call(const struct trace_process *process, size_t position) {
    return &process->observed.calls.items[process->open.items[position]];
}

static bool is_open(const struct trace_process *process, size_t index, size_t *position) {
    return *position < process->open.count && process->open.items[*position] == index;
}

/* It runs once there are twice as many calls as it keeps, so each call is moved about once. */
static void drop_oldest(struct trace_process *process) {
    struct observed_process *observed = &process->observed;
    size_t counts[2] = {observed->calls.count - process->lasting_count, process->lasting_count};
    static const size_t limits[2] = {TRACE_OTHER_CALLS, TRACE_LASTING_CALLS};
    size_t kept = 0, position = 0;
    if (counts[0] < 2 * limits[0] && counts[1] < 2 * limits[1])
        return;
    for (size_t i = 0; i < observed->calls.count; i++) {
        bool is_lasting = observed_is_lasting(&observed->calls.items[i]);
        if (is_open(process, i, &position)) {
            process->open.items[position++] = kept;
        } else if (counts[is_lasting] > limits[is_lasting]) {
            counts[is_lasting]--;
            observed->lost++;
            observed->lacks_start |= is_lasting;
            continue;
        }
        observed->calls.items[kept++] = observed->calls.items[i];
    }
    observed->calls.count = kept;
    process->lasting_count = counts[1];
}

/* With no thread's name in the lines, a call goes to the first thread that isn't in one. */
static uint64_t find_idle_thread(const struct trace_process *process) {
    for (uint64_t thread = 1;; thread++) {
        size_t position = 0;
        while (position < process->open.count && open_call(process, position)->thread != thread)
            position++;
        if (position == process->open.count)
            return thread;
    }
}

/* Some of HIP's functions print no return, or only for an error. */
static bool may_print_no_return(const char *function) {
    return strstr(function, "LastError") || text_starts_with(function, "hipGetError");
}

static void end_call(struct trace_process *process, size_t position, uint64_t number) {
    open_call(process, position)->ended = number;
    ARRAY_REMOVE(process->open, position, 1);
}

static void read_entry(struct trace_process *process, const struct trace_line *line,
                       const struct observed_function *function, const char *arguments) {
    char text[LONGEST_ARGUMENTS];
    const char *closing = strrchr(arguments, ')');
    drop_oldest(process);
    if (process->open.count == MOST_OPEN)
        end_call(process, 0, open_call(process, 0)->began);
    struct observed_call *call = ARRAY_PUSH(process->observed.calls);
    call->thread = line->thread ?: find_idle_thread(process);
    call->began = line->number;
    /* A line that was cut off may end in half of a number. */
    const char *end = closing ?: strrchr(arguments, ',') ?: arguments;
    TEXT_SET(text, "%.*s", (int)(end - arguments), arguments);
    observed_read_printed(call, function, text);
    process->lasting_count += observed_is_lasting(call);
    if (may_print_no_return(function->name))
        call->ended = call->began;
    else
        *ARRAY_PUSH(process->open) = process->observed.calls.count - 1;
}

/* Of the calls that a thread has entered since the one at `position`, and that have returned, all were the runtime's
 * own. */
static void drop_nested(struct trace_process *process, size_t position) {
    struct observed_process *observed = &process->observed;
    size_t outer = process->open.items[position], kept = outer + 1, next_open = position + 1;
    for (size_t i = outer + 1; i < observed->calls.count; i++) {
        const struct observed_call *call = &observed->calls.items[i];
        bool was_open = is_open(process, i, &next_open);
        if (call->thread == observed->calls.items[outer].thread) {
            process->lasting_count -= observed_is_lasting(call);
            ARRAY_REMOVE(process->open, next_open, was_open);
            continue;
        }
        if (was_open)
            process->open.items[next_open++] = kept;
        observed->calls.items[kept++] = *call;
    }
    observed->calls.count = kept;
}

static int status_of(const char *name) {
    if (text_starts_with(name, "hipSuccess"))
        return RUNTIME_OK;
    if (text_starts_with(name, "hipErrorNotReady"))
        return RUNTIME_NOT_READY;
    return text_starts_with(name, "hipErrorOutOfMemory") ? RUNTIME_OUT_OF_MEMORY : STATUS_OTHER;
}

/* A return can have the name of the helper that prints it, such as hipMemcpy_common for hipMemcpy. */
static bool is_return_of(const struct observed_call *call, const char *function) {
    size_t length = strlen(call->function);
    return strncmp(call->function, function, length) == 0 && (!function[length] || function[length] == '_');
}

static void read_return(struct trace_process *process, const struct trace_line *line, const char *function,
                        const char *status) {
    for (size_t position = process->open.count; position-- > 0;) {
        struct observed_call *call = open_call(process, position);
        if ((line->thread && call->thread != line->thread) || !is_return_of(call, function))
            continue;
        call->status = status_of(status);
        if (!call->status)
            observed_read_printed_result(call, status);
        drop_nested(process, position);
        end_call(process, position, line->number);
        return;
    }
    process->may_be_mixed |= !line->pid && process->has_started && !may_print_no_return(function);
}

static bool read_call(struct trace_process *process, const struct trace_line *line) {
    char name[OBSERVED_NAME];
    struct observed_function function;
    size_t length = 0;
    while (isalnum((unsigned char)line->message[length]) || line->message[length] == '_')
        length++;
    const char *rest = line->message + length;
    TEXT_SET(name, "%.*s", (int)length, line->message);
    if (text_starts_with(name, "hip") && text_starts_with(rest, ": Returned "))
        read_return(process, line, name, rest + strlen(": Returned "));
    else if (text_starts_with(rest, " (") && observed_find_function(name, &function))
        read_entry(process, line, &function, rest + 2);
    else
        return false;
    return true;
}

/* The latest call that this line's thread may be in, or null. */
static struct observed_call *current_call(const struct trace_process *process, const struct trace_line *line) {
    for (size_t position = process->open.count; position-- > 0;)
        if (!line->thread || open_call(process, position)->thread == line->thread)
            return open_call(process, position);
    return NULL;
}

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

static void read_detail(struct trace_process *process, const struct trace_line *line) {
    struct observed_call *call = current_call(process, line);
    const struct operation *operation = operation_get(call ? observed_operation(call) : OP_NONE);
    unsigned major, minor, stepping;
    if (operation->launches_kernel && text_starts_with(line->message, "Arg"))
        read_kernel_argument(call, line->message);
    else if (operation->makes == OBJECT_POOL_MEMORY && text_starts_with(line->message, "Pool AllocMem: "))
        observed_read_printed_result(call, line->message);
    else if (text_starts_with(line->message, "HIP Version: "))
        sscanf(line->message, "HIP Version: %31[0-9.]", process->release);
    else if (sscanf(line->message, "Gfx Major/Minor/Stepping: %2u/%2u/%2u", &major, &minor, &stepping) == 3)
        TEXT_SET(process->target, "gfx%u%u%x", major, minor, stepping);
    if (is_last_line_of_start(line->message)) {
        process->has_started = true;
        process->observed.lacks_start = false;
    }
}

/* A commit's hash may follow the third number. */
static void trim_release(char *release) {
    char *second = strchr(release, '.') ? strchr(strchr(release, '.') + 1, '.') : NULL;
    if (second)
        *strchrnul(second + 1, '.') = '\0';
}

bool trace_read_line(struct trace *trace, uint64_t stream, const char *text, uint64_t number) {
    struct trace_line line = {.number = number};
    if (!parse_line(text, &line))
        return false;
    struct trace_process *process = find_process(trace, stream, &line);
    process->last_line = number;
    if (!read_call(process, &line)) {
        read_detail(process, &line);
        trim_release(process->release);
    }
    return true;
}

/* A call whose thread went on to others has returned, though the trace doesn't say so. */
struct observed_process trace_copy_calls(const struct trace_process *process) {
    struct observed_process copy = process->observed;
    copy.calls.items = memory_new(copy.calls.count, sizeof *copy.calls.items);
    copy.calls.capacity = copy.calls.count;
    for (size_t i = 0; i < copy.calls.count; i++)
        copy.calls.items[i] = process->observed.calls.items[i];
    ARRAY_EACH (index, process->open) {
        struct observed_call *call = &copy.calls.items[*index];
        for (size_t later = *index + 1; later < copy.calls.count && !call->ended; later++)
            call->ended = copy.calls.items[later].thread == call->thread ? call->began : 0;
    }
    return copy;
}

void trace_free(struct trace *trace) {
    ARRAY_EACH (process, trace->processes)
        free_process(*process);
    ARRAY_FREE(trace->processes);
}
