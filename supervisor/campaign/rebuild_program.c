#include "supervisor/campaign/rebuild_program.h"

#include "lib/base/clock.h"
#include "lib/base/units.h"
#include "supervisor/campaign/recorded_program.h"

#include <string.h>
#include <sys/param.h>

/* Long enough for a cold start to be over. What follows it is a loop, in which one moment is like another. */
#define LONGEST_OFFSET (250 * MILLISECOND)

enum { PREFIX_COUNT = 2 };

struct failure_context {
    const struct supervisor *supervisor;
    const struct child *failed;
    int64_t earliest; /* of the offsets */
    struct text *text;
};

/* One that was still loading, or waiting for others, made its first call no sooner than the failure. */
static uint64_t set_out(const struct failure_context *failure, const struct child *child) {
    uint64_t time = child->journal->launch.set_out;
    return time ? time : failure->failed->evidence.moment;
}

static int64_t offset_of(const struct failure_context *failure, const struct child *child) {
    int64_t offset = (int64_t)(set_out(failure, child) - set_out(failure, failure->failed));
    return MAX(-(int64_t)LONGEST_OFFSET, MIN(offset, (int64_t)LONGEST_OFFSET));
}

unsigned rebuild_program_prefix_count(const struct supervisor *supervisor, const struct child *failed) {
    ARRAY_EACH (neighbour, supervisor->children)
        if (!(*neighbour)->is_command && !failed->is_command)
            return PREFIX_COUNT;
    return 0;
}

/* The barrier takes the loading of the runtime out of the offsets. */
static void print_with_prefix_count(const char *line, uint64_t delay, struct text *text) {
    for (const char *next; *line; line = next) {
        next = strchr(line, '\n') + 1;
        text_add(text, line, (size_t)(next - line));
        bool opens = text_starts_with(line, "thread ") || text_starts_with(line, "process ");
        if (opens && !text_starts_with(next, "thread "))
            text_print(text, "barrier loaded\ndelay time=%s\n", units_exact_duration(delay).text);
    }
}

static void print_worker(const struct failure_context *failure, const struct child *child, const char *role) {
    uint64_t now = failure->failed->evidence.time;
    uint64_t delay = (uint64_t)(offset_of(failure, child) - failure->earliest);
    struct text process = {0};
    text_print(failure->text, "\n# %s, started %s earlier.\n", role,
               units_duration(now > child->started ? now - child->started : 0).text);
    program_print_process(&child->trial->program, child->process, &process);
    if (rebuild_program_prefix_count(failure->supervisor, failure->failed))
        print_with_prefix_count(text_string(&process), delay - delay % (100 * MICROSECOND), failure->text);
    else
        text_add(failure->text, text_string(&process), process.length);
    text_free(&process);
}

/* A worker's `send` or `receive` needs its partner's section, though the partner has ended. */
static void print_ended_partners(const struct failure_context *failure, const struct child *child) {
    for (unsigned process = 0; process < MAX_PROCESSES; process++) {
        bool printed = !failure->failed->is_command && process == failure->failed->process;
        ARRAY_EACH (other, failure->supervisor->children)
            printed |= !(*other)->is_command && process == (*other)->process;
        if (printed || !trial_shm_links(child->trial->shm, child->process, process))
            continue;
        text_print(failure->text, "\n# The partner of process %u, which had ended.\n", child->process);
        program_print_process(&child->trial->program, process, failure->text);
    }
}

static void print_neighbours(const struct failure_context *failure) {
    ARRAY_EACH (neighbour, failure->supervisor->children) {
        if ((*neighbour)->is_command)
            continue;
        print_worker(failure, *neighbour, "A neighbour");
        print_ended_partners(failure, *neighbour);
    }
}

/* The neighbours keep their numbers, by which they name each other, so the command's processes come after them. */
static void write_for_command(const struct failure_context *failure) {
    unsigned first = 0;
    ARRAY_EACH (neighbour, failure->supervisor->children)
        ARRAY_EACH (section, (*neighbour)->trial->program.sections)
            first = MAX(first, section->process + 1);
    recorded_program_of_failure(failure->supervisor, failure->failed, first, failure->text);
    if (failure->text->length)
        print_neighbours(failure);
}

void rebuild_program_write(const struct supervisor *supervisor, const struct child *failed, struct text *text) {
    struct failure_context failure = {supervisor, failed, 0, text};
    unsigned commands = 0;
    if (failed->is_command) {
        write_for_command(&failure);
        return;
    }
    ARRAY_EACH (neighbour, supervisor->children)
        if ((*neighbour)->is_command)
            commands++;
        else
            failure.earliest = MIN(failure.earliest, offset_of(&failure, *neighbour));
    program_print_header(text);
    if (commands)
        text_print(text, "# Your own command was running too, in %u of the workers.\n", commands);
    print_worker(&failure, failed, "The worker that failed");
    print_ended_partners(&failure, failed);
    print_neighbours(&failure);
}
