#include "lib/program/import/trace_calls.h"

#include "lib/base/text.h"
#include "lib/program/status.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_OPEN = 256, LONGEST_ARGUMENTS = 1024, STATUS_OTHER = 999 };
/* With no thread's name in the lines, only a wait is taken to last while more calls than this begin. */
enum { MOST_OVERTAKING = 64 };

/* Each of these calls the second function to do its work, and only that one prints the result. */
static const char *const wrappers[][2] = {{"hipMemAllocHost", "hipHostMalloc"}, {"hipMemAllocPitch", "hipMallocPitch"}};

static struct observed_call *open_call(const struct trace_calls *calls, const struct observed_process *process,
                                       size_t position) {
    return &process->calls.items[calls->open.items[position].index];
}

static bool is_open(const struct trace_calls *calls, size_t index, size_t position) {
    return position < calls->open.count && calls->open.items[position].index == index;
}

static void drop_oldest(struct trace_calls *calls, struct observed_process *process, size_t others, size_t lasting) {
    size_t counts[2] = {process->calls.count - calls->lasting_count, calls->lasting_count};
    const size_t limits[2] = {others, lasting};
    size_t kept = 0, position = 0;
    for (size_t i = 0; i < process->calls.count; i++) {
        bool is_lasting = observed_is_lasting(&process->calls.items[i]);
        if (is_open(calls, i, position)) {
            calls->open.items[position++].index = kept;
        } else if (counts[is_lasting] > limits[is_lasting]) {
            counts[is_lasting]--;
            process->lost++;
            process->lacks_start |= is_lasting;
            continue;
        }
        process->calls.items[kept++] = process->calls.items[i];
    }
    process->calls.count = kept;
    calls->lasting_count = counts[1];
}

void trace_calls_halve(struct trace_calls *calls, struct observed_process *process) {
    drop_oldest(calls, process, (process->calls.count - calls->lasting_count) / 2, calls->lasting_count / 2);
    process->calls.capacity = process->calls.count + 1;
    process->calls.items = memory_resize(process->calls.items, process->calls.capacity * sizeof *process->calls.items);
}

/* Some of HIP's functions print no return, or only for an error. */
static bool may_print_no_return(const char *function) {
    return strstr(function, "LastError") || text_starts_with(function, "hipGetError");
}

/* A helper such as hipStreamQuery_common prints a return under its own name. The call's own may follow. */
static bool is_helper(const char *function) {
    return strstr(function, "_common") != NULL;
}

bool trace_calls_may_return_twice(const char *function) {
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (strcmp(function, wrappers[i][0]) == 0)
            return true;
    return is_helper(function) || may_print_no_return(function);
}

static void end_unseen(struct trace_calls *calls, struct observed_process *process, size_t position) {
    struct observed_call *call = open_call(calls, process, position);
    call->ended = call->ended ?: call->began;
    ARRAY_REMOVE(calls->open, position, 1);
}

void trace_calls_end_all(struct trace_calls *calls, struct observed_process *process) {
    while (calls->open.count)
        end_unseen(calls, process, calls->open.count - 1);
}

struct observed_call *trace_calls_current(const struct trace_calls *calls, const struct observed_process *process,
                                          uint64_t thread) {
    for (size_t position = calls->open.count; position-- > 0;)
        if (!thread || open_call(calls, process, position)->thread == thread)
            return open_call(calls, process, position);
    return NULL;
}

/* Returns the open call that this entry does the work of, or null. */
static struct observed_call *wrapper_of(const struct trace_calls *calls, const struct observed_process *process,
                                        const struct trace_line *line) {
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (strcmp(line->function, wrappers[i][1]) != 0)
            continue;
        struct observed_call *outer = trace_calls_current(calls, process, line->thread);
        return outer && strcmp(outer->function, wrappers[i][0]) == 0 ? outer : NULL;
    }
    return NULL;
}

static struct observed_call *add_call(struct trace_calls *calls, struct observed_process *process,
                                      const struct trace_line *line) {
    size_t others = process->calls.count - calls->lasting_count;
    if (others >= (size_t)2 * TRACE_OTHER_CALLS || calls->lasting_count >= (size_t)2 * TRACE_LASTING_CALLS)
        drop_oldest(calls, process, TRACE_OTHER_CALLS, TRACE_LASTING_CALLS);
    if (calls->open.count == MOST_OPEN)
        end_unseen(calls, process, 0);
    struct observed_call *call = ARRAY_PUSH(process->calls);
    call->thread = line->thread;
    call->began = line->time;
    if (may_print_no_return(line->function))
        call->ended = call->began;
    else
        *ARRAY_PUSH(calls->open) = (struct trace_open_call){process->calls.count - 1, line->microsecond};
    return call;
}

void trace_calls_enter(struct trace_calls *calls, struct observed_process *process, const struct trace_line *line,
                       const struct observed_function *function) {
    char arguments[LONGEST_ARGUMENTS];
    struct observed_call *call = wrapper_of(calls, process, line);
    if (call)
        calls->lasting_count -= observed_is_lasting(call);
    else
        call = add_call(calls, process, line);
    /* A line that was cut off may end in half of a number. */
    const char *end = strrchr(line->rest, ')') ?: strrchr(line->rest, ',') ?: line->rest;
    size_t length = MIN((size_t)(end - line->rest), sizeof arguments - 1);
    *(char *)mempcpy(arguments, line->rest, length) = '\0';
    observed_read_printed(call, function, arguments);
    calls->lasting_count += observed_is_lasting(call);
}

/* The calls that a thread has entered since the one at `position` were the runtime's own. */
static void drop_nested(struct trace_calls *calls, struct observed_process *process, size_t position) {
    size_t outer = calls->open.items[position].index, kept = outer + 1, next_open = position + 1;
    for (size_t i = outer + 1; i < process->calls.count; i++) {
        const struct observed_call *call = &process->calls.items[i];
        bool was_open = is_open(calls, i, next_open);
        if (call->thread == process->calls.items[outer].thread) {
            calls->lasting_count -= observed_is_lasting(call);
            ARRAY_REMOVE(calls->open, next_open, was_open);
            continue;
        }
        if (was_open)
            calls->open.items[next_open++].index = kept;
        process->calls.items[kept++] = *call;
    }
    process->calls.count = kept;
}

/* A function whose name has the first word calls the second for itself. A free does so if a pool is in use. Nothing
 * else shows that to be the runtime's call, if the lines name no thread. */
static bool has_called_for_itself(const struct observed_process *process, const struct observed_call *call) {
    static const char *const nested[][2] = {{"Free", "hipMemGetInfo"},
                                            {"SymbolAsync", "hipMemcpyAsync"},
                                            {"hipGraphRetainUserObject", "hipUserObjectRetain"},
                                            {"hipGraphReleaseUserObject", "hipUserObjectRelease"},
                                            {"hipLaunchByPtr", "hipModuleLaunchKernel"},
                                            {"hipChooseDevice", "hipGetDeviceProperties"}};
    const struct observed_call *last = &process->calls.items[process->calls.count - 1];
    for (size_t i = 0; i < COUNT_OF(nested) && last == call + 1; i++)
        if (strstr(call->function, nested[i][0]) && text_starts_with(last->function, nested[i][1]))
            return true;
    return false;
}

static int status_of(const char *name) {
    if (text_starts_with(name, "hipSuccess"))
        return RUNTIME_OK;
    if (text_starts_with(name, "hipErrorNotReady"))
        return RUNTIME_NOT_READY;
    return text_starts_with(name, "hipErrorOutOfMemory") ? RUNTIME_OUT_OF_MEMORY : STATUS_OTHER;
}

/* The names may differ in a suffix, such as _common or _spt. */
static bool is_return_of(const struct observed_call *call, const struct trace_line *line) {
    size_t length = strcspn(call->function, "_");
    return call->thread == line->thread && strncmp(call->function, line->function, length) == 0 &&
           (!line->function[length] || line->function[length] == '_');
}

/* Where threads have no names, only its duration tells which of two calls of one function has returned. */
static bool find_entry(const struct trace_calls *calls, const struct observed_process *process,
                       const struct trace_line *line, size_t *found) {
    uint64_t began = line->thread ? 0 : trace_line_began(line);
    bool has_one = false;
    for (size_t position = calls->open.count; position-- > 0;) {
        bool has_its_time = calls->open.items[position].microsecond == began;
        if (!is_return_of(open_call(calls, process, position), line) || (has_one && !has_its_time))
            continue;
        *found = position;
        has_one = true;
        if (!began || has_its_time)
            break;
    }
    return has_one;
}

/* If that leaves a choice, all of the calls end at the first return. The next call may be from any of their threads,
 * and must then come after the one that it follows. */
static void note_other_entries(struct trace_calls *calls, const struct observed_process *process,
                               const struct trace_line *line) {
    for (size_t position = 0; position < calls->open.count; position++)
        if (!calls->open.items[position].may_have_ended && is_return_of(open_call(calls, process, position), line))
            calls->open.items[position].may_have_ended = line->time;
}

const struct observed_call *trace_calls_return(struct trace_calls *calls, struct observed_process *process,
                                               const struct trace_line *line) {
    size_t position = 0;
    if (!find_entry(calls, process, line, &position))
        return NULL;
    struct observed_call *call = open_call(calls, process, position);
    if (!line->thread && !trace_line_began(line) && !is_helper(line->function))
        note_other_entries(calls, process, line);
    call->ended = calls->open.items[position].may_have_ended ?: line->time;
    call->status = status_of(line->rest);
    if (!call->status)
        observed_read_printed_result(call, line->rest);
    if (line->thread || has_called_for_itself(process, call))
        drop_nested(calls, process, position);
    if (!is_helper(line->function))
        ARRAY_REMOVE(calls->open, position, 1);
    return call;
}

/* A call whose thread went on to others has returned. */
static void end_overtaken(struct observed_process *process, size_t index) {
    struct observed_call *call = &process->calls.items[index];
    for (size_t later = index + 1; later < process->calls.count && !call->ended; later++)
        call->ended = process->calls.items[later].thread == call->thread ? call->began : 0;
}

/* Many calls print no return when they are captured into a graph, and a few when they refuse their arguments.
 * hipFreeAsync prints none for memory that is from no pool. */
static void end_silent(struct observed_process *process, size_t index, bool in_capture) {
    struct observed_call *call = &process->calls.items[index];
    size_t later = process->calls.count - 1 - index;
    bool may_be_silent = (in_capture && operation_takes(observed_operation(call), ARG_STREAM)) ||
                         text_starts_with(call->function, "hipFreeAsync");
    if (!strstr(call->function, "Synchronize") && later > (may_be_silent ? 0 : MOST_OVERTAKING))
        call->ended = call->began;
}

/* Each call goes to the first thread that isn't in one. */
static void assign_threads(struct observed_process *process) {
    ARRAY(uint64_t) busy_until = {0};
    ARRAY_EACH (call, process->calls) {
        size_t thread = 0;
        while (thread < busy_until.count && busy_until.items[thread] >= call->began)
            thread++;
        if (thread == busy_until.count)
            ARRAY_OPEN(busy_until, thread);
        busy_until.items[thread] = call->ended ?: UINT64_MAX;
        call->thread = thread + 1;
    }
    ARRAY_FREE(busy_until);
}

struct observed_process trace_calls_copy(const struct observed_process *process) {
    struct observed_process copy = *process;
    size_t captures = 0;
    copy.calls.items = memory_new(copy.calls.count, sizeof *copy.calls.items);
    copy.calls.capacity = copy.calls.count;
    for (size_t i = 0; i < copy.calls.count; i++)
        copy.calls.items[i] = process->calls.items[i];
    for (size_t i = 0; i < copy.calls.count; i++) {
        const struct observed_call *call = &copy.calls.items[i];
        const struct operation *operation = operation_get(observed_operation(call));
        if (!call->ended && copy.lacks_threads)
            end_silent(&copy, i, captures > 0);
        else if (!call->ended)
            end_overtaken(&copy, i);
        captures += operation->begins_capture && observed_succeeded(call);
        captures -= operation->ends_capture && captures;
    }
    if (copy.lacks_threads)
        assign_threads(&copy);
    return copy;
}
