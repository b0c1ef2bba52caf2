#include "collector/findings/journal_text.h"

#include "lib/base/clock.h"
#include "lib/program/model/call.h"

#include <inttypes.h>

static double milliseconds_before(const struct evidence *evidence, uint64_t time) {
    return (double)(int64_t)(time - evidence->time) / MILLISECOND;
}

static void print_values(const struct journal_entry *entry, struct text *text) {
    const struct operation *operation = operation_get(entry->op);
    text_print(text, "%s", operation->name);
    for (size_t i = 0; operation->parameters[i]; i++) {
        const struct parameter *parameter = parameter_get(operation->parameters[i]);
        if (parameter->optional && entry->arguments[i] == (uint64_t)parameter->fallback)
            continue;
        text_print(text, " %s=", parameter->name);
        if (parameter->type >= TYPE_ADDRESS)
            text_print(text, "%#" PRIx64, entry->arguments[i]);
        else
            text_print(text, "%" PRId64, (int64_t)entry->arguments[i]);
    }
}

static void print_outcome(const struct journal_entry *entry, struct text *text) {
    if (!entry->ended)
        text_print(text, " -> IN FLIGHT");
    else if (entry->skip)
        text_print(text, " -> skipped (%s)", entry->skip < SKIP_COUNT ? skip_name(entry->skip) : "?");
    else if (entry->status)
        text_print(text, " -> error %d", entry->status);
    else if (operation_get(entry->op)->result)
        text_print(text, " -> %#" PRIx64, entry->result);
    else
        text_print(text, " -> ok");
    if (entry->rule != RULE_NONE && entry->rule != RULE_OK && entry->rule != RULE_DATA)
        text_print(text, " [%s]", rule_get(entry->rule)->id);
}

static void print_thread(const struct evidence *evidence, const struct program *program, unsigned prefix_count,
                         const struct journal_thread *thread, struct text *text) {
    const struct section *section = program_section(program, evidence->process, thread->number);
    uint64_t count = thread->count;
    uint64_t first = count > JOURNAL_ENTRIES ? count - JOURNAL_ENTRIES : 0;
    text_print(text, "\nThread %u (tid %d): the last %" PRIu64 " of %" PRIu64 " entries\n", thread->number, thread->tid,
               count - first, count);
    for (uint64_t i = first; i < count; i++) {
        const struct journal_entry *entry = &thread->entries[i % JOURNAL_ENTRIES];
        text_print(text, "%11.3f  ", milliseconds_before(evidence, entry->began));
        print_values(entry, text);
        print_outcome(entry, text);
        if (section && entry->statement >= 0 && (size_t)entry->statement + prefix_count < section->statements.count) {
            const struct statement *statement = &section->statements.items[(size_t)entry->statement + prefix_count];
            text_print(text, "    # line %u: ", statement->line);
            program_print_statement(program, statement, text);
        } else {
            text_print(text, "    # added by the worker");
        }
        text_print(text, "\n");
    }
}

static void print_recorded_call(const struct evidence *evidence, const struct observed_call *call, struct text *text) {
    struct journal_entry entry = {call->began, call->ended, .status = call->status, .op = observed_operation(call),
                                  .result = observed_value(call, OBSERVED_OUTPUT)};
    const struct operation *operation = operation_get(entry.op);
    for (size_t i = 0; operation->parameters[i]; i++) {
        entry.arguments[i] = (uint64_t)parameter_get(operation->parameters[i])->fallback;
        observed_get(call, operation->parameters[i], 0, &entry.arguments[i]);
    }
    text_print(text, "%11.3f  tid %" PRIu64 "  %s%s", milliseconds_before(evidence, call->began), call->thread,
               call->function, entry.op ? ": " : "");
    print_values(&entry, text);
    /* Of a command's results, only objects are recorded. */
    if (operation->result < TYPE_ADDRESS)
        entry.op = OP_NONE;
    print_outcome(&entry, text);
    text_print(text, "\n");
}

static void print_recorded(const struct evidence *evidence, struct text *text) {
    const struct observed_process *process = evidence->recorded;
    size_t count = process->calls.count, first = count > JOURNAL_ENTRIES ? count - JOURNAL_ENTRIES : 0;
    text_print(text, "Your command's process with pid %d. Times are in milliseconds before this was taken.\n",
               process->pid);
    text_print(text, "\nThe last %zu of %" PRIu64 " calls, and any earlier one that was in flight\n", count - first,
               count + process->lost);
    for (size_t i = 0; i < count; i++)
        if (i >= first || !process->calls.items[i].ended)
            print_recorded_call(evidence, &process->calls.items[i], text);
}

static int compare_ranges(const void *left, const void *right) {
    const struct journal_range *a = left;
    const struct journal_range *b = right;
    return a->address != b->address ? (a->address > b->address) - (a->address < b->address)
                                    : (a->born > b->born) - (a->born < b->born);
}

static void print_ranges(const struct evidence *evidence, struct text *text) {
    ARRAY(struct journal_range) ranges = {0};
    for (size_t i = 0; i < JOURNAL_RANGES; i++)
        if (evidence->journal->ranges[i].size)
            *ARRAY_PUSH(ranges) = evidence->journal->ranges[i];
    if (ranges.count)
        qsort(ranges.items, ranges.count, sizeof *ranges.items, compare_ranges);
    text_print(text, "\nAddress ranges, live and recently ended: %zu\n", ranges.count);
    ARRAY_EACH (range, ranges) {
        text_print(text, "  %#" PRIx64 "-%#" PRIx64 "  %s at %.3f", range->address, range->address + range->size,
                   operation_get(range->made_by)->name, milliseconds_before(evidence, range->born));
        if (range->died)
            text_print(text, ", %s at %.3f\n", operation_get(range->ended_by)->name,
                       milliseconds_before(evidence, range->died));
        else
            text_print(text, ", live\n");
    }
    ARRAY_FREE(ranges);
}

void journal_print(const struct evidence *evidence, const struct program *program, unsigned prefix_count,
                   struct text *text) {
    const struct journal *journal = evidence->journal;
    if (evidence->recorded) {
        print_recorded(evidence, text);
        print_ranges(evidence, text);
        return;
    }
    text_print(text, "Process %u (pid %d), in phase '%s'. Times are in milliseconds before this was taken.\n",
               evidence->process, evidence->pid, journal_phase_name(journal->phase));
    for (unsigned i = 0; i < journal->thread_count; i++)
        print_thread(evidence, program, prefix_count, &journal->threads[i], text);
    print_ranges(evidence, text);
}
