#include "lib/base/units.h"
#include "lib/program/import/draft.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_NAMED = 12 };

static const struct {
    const char *name;
    const char *sentence; /* what follows "Guessed for 3 calls: " */
} guesses[GUESS_COUNT] = {
    [GUESS_RESULT] = {"result", "which earlier call gave the object, since a trace doesn't print every result"},
    [GUESS_STRUCTURE] = {"structure", "what a structure or a list held. Memory is taken to be on the current device, "
                                      "with read and write access, and a node to follow the latest ones"},
    [GUESS_MAKER] = {"maker", "an object that no known call made. A line that is marked \"guessed\" makes it"},
    [GUESS_PAGEABLE] = {"pageable", "the extent of the application's own memory, which pageable_alloc stands for"},
    [GUESS_FLAGS] = {"flags", "that flags which programs don't have make no difference"},
    [GUESS_THREADS] = {"threads",
                       "the thread, which only AMD_LOG_LEVEL=4 shows. Calls that didn't overlap are in one thread"},
    [GUESS_DEVICES] = {"devices", "that the devices are alike. Those in use are renumbered from 0"},
    [GUESS_SYMBOL] = {"symbol",
                      "that a variable's size makes no difference. Ours has 4 KiB, and the copy was cut to fit"},
    [GUESS_KERNEL] = {"kernel", "what the kernel does. Ours has its shape and stream, and reads a byte of each "
                                "allocation that it is known to get"},
};

const char *import_guess_name(enum import_guess guess) {
    return guesses[guess].name;
}

static void print_left_out(const struct import_report *report, const char *prefix, struct text *text) {
    text_print(text, "%sThe rest are comments:", prefix);
    for (size_t i = 0; i < report->left_out.count && i < MOST_NAMED; i++)
        text_print(text, "%s %s (%s)", i ? "," : "", report->left_out.items[i].function,
                   units_count(report->left_out.items[i].count).text);
    if (report->left_out.count > MOST_NAMED)
        text_print(text, ", and %zu more functions", report->left_out.count - MOST_NAMED);
    text_print(text, ".\n");
}

void import_print_report(const struct import_report *report, const char *prefix, struct text *text) {
    text_print(text, "%sThe program has %s of the %s call%s, in %u thread%s.\n", prefix,
               units_count(report->expressed).text, units_count(report->calls).text, report->calls == 1 ? "" : "s",
               report->threads, report->threads == 1 ? "" : "s");
    if (report->left_out.count)
        print_left_out(report, prefix, text);
    if (report->lost)
        text_print(text, "%sThe start was lost: %s earlier calls were dropped to bound the size%s.\n", prefix,
                   units_count(report->lost).text,
                   report->lacks_start ? "" : ", but none that made or destroyed an object");
    else if (report->lacks_start)
        text_print(text, "%sThe start is missing: the runtime had started before the first of these calls.\n", prefix);
    for (enum import_guess guess = 0; guess < GUESS_COUNT; guess++)
        if (report->guesses[guess])
            text_print(text, "%sGuessed for %s call%s: %s.\n", prefix, units_count(report->guesses[guess]).text,
                       report->guesses[guess] == 1 ? "" : "s", guesses[guess].sentence);
}

static void print_thread(const struct draft *draft, const struct draft_thread *thread, struct text *text) {
    int depth = 0;
    ARRAY_EACH (line, thread->lines) {
        depth -= line->statement.op == OP_END;
        text_print(text, "%*s", 2 * depth, "");
        if (line->statement.op) {
            program_print_statement(&draft->program, &line->statement, text);
            text_print(text, "%s%s\n", line->comment ? "  # " : "", line->comment ?: "");
        } else {
            text_print(text, "# ");
            text_add_printable(text, line->function, strlen(line->function));
            text_print(text, " is left out: %s\n", line->comment);
        }
        depth += line->statement.op == OP_REPEAT;
    }
}

static void free_draft(struct draft *draft) {
    ARRAY_EACH (thread, draft->threads)
        ARRAY_FREE(thread->lines);
    ARRAY_EACH (thing, draft->things)
        ARRAY_FREE(thing->uses.list);
    ARRAY_FREE(draft->threads);
    ARRAY_FREE(draft->things);
    ARRAY_FREE(draft->memory.list);
    ARRAY_FREE(draft->objects.list);
    ARRAY_FREE(draft->mappings);
    ARRAY_FREE(draft->null_stream.list);
    ARRAY_FREE(draft->whole_process.list);
    program_free(&draft->program);
}

static void prepare_process(struct observed_process *process) {
    /* The application could have written over a recording. */
    ARRAY_EACH (call, process->calls) {
        call->function[sizeof call->function - 1] = '\0';
        call->count = call->count < OBSERVED_VALUES ? call->count : OBSERVED_VALUES;
    }
    steps_settle(process);
}

static void write_process(struct observed_process *process, unsigned number, bool is_alone, struct text *text,
                          struct import_report *report) {
    struct draft draft = {process, number, report};
    uint64_t calls_before = report->calls;
    handles_infer(process, report);
    reservations_infer(process, report);
    devices_renumber(process, report);
    translate_calls(&draft);
    things_settle(&draft);
    doubts_settle(&draft);
    if (!is_alone)
        text_print(text, "\nprocess %u\n", number);
    ARRAY_EACH (thread, draft.threads) {
        if (draft.threads.count > 1)
            text_print(text, "\nthread %td\n", thread - draft.threads.items);
        fold_loops(&draft, thread);
        print_thread(&draft, thread, text);
    }
    report->threads += (unsigned)draft.threads.count;
    report->lost += process->lost;
    report->lacks_start |= process->lacks_start;
    report->guesses[GUESS_THREADS] += process->lacks_threads ? report->calls - calls_before : 0;
    free_draft(&draft);
}

static int compare_left_out(const void *left, const void *right) {
    const struct import_left_out *one = left, *other = right;
    if (one->count != other->count)
        return one->count > other->count ? -1 : 1;
    return strcmp(one->function, other->function);
}

void import_write_from(unsigned first, struct observed_process *processes, size_t count, const char *origin,
                       struct text *text, struct import_report *report) {
    struct text body = {0};
    count = MIN(count, MAX_PROCESSES - MIN(first, MAX_PROCESSES));
    for (size_t i = 0; i < count; i++)
        prepare_process(&processes[i]);
    handovers_add(processes, count, first);
    for (size_t i = 0; i < count; i++)
        write_process(&processes[i], first + (unsigned)i, count == 1 && !first, &body, report);
    if (report->left_out.count)
        qsort(report->left_out.items, report->left_out.count, sizeof *report->left_out.items, compare_left_out);
    program_print_header(text);
    text_print(text, "# ");
    text_add_printable(text, origin, strlen(origin));
    text_print(text, "\n");
    import_print_report(report, "# ", text);
    text_add(text, text_string(&body), body.length);
    text_free(&body);
}

void import_write(struct observed_process *processes, size_t count, const char *origin, struct text *text,
                  struct import_report *report) {
    import_write_from(0, processes, count, origin, text, report);
}

void import_report_free(struct import_report *report) {
    ARRAY_FREE(report->left_out);
    ARRAY_FREE(report->ranges);
}
