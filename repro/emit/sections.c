/* Each thread and each process as a function. */
#include "repro/emit/writer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void writer_line(struct writer *writer, const char *format, ...) {
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        abort();
    va_end(arguments);
    text_print(writer->text, "%*s%s\n", 4 * writer->indent, "", line);
    free(line);
}

static const struct section *section_at(const struct writer *writer, size_t index) {
    return &writer->plan->program->sections.items[index];
}

/* A process's place among the file's, which may be lower than its number. */
static unsigned process_index(const struct program *program, unsigned process) {
    unsigned index = 0;
    for (const struct section *section = program->sections.items; section->process != process; section++)
        index += section[1].process != section->process;
    return index;
}

unsigned writer_channel(struct writer *writer, const struct statement_info *info) {
    const struct program *program = writer->plan->program;
    unsigned own = process_index(program, section_at(writer, info->section)->process);
    unsigned peer = process_index(program, program_peer(program, info->statement));
    struct channel_ends wanted =
        info->statement->op == OP_SEND ? (struct channel_ends){own, peer} : (struct channel_ends){peer, own};
    ARRAY_EACH (channel, writer->channels)
        if (channel->from == wanted.from && channel->to == wanted.to)
            return (unsigned)(channel - writer->channels.items);
    *ARRAY_PUSH(writer->channels) = wanted;
    return (unsigned)writer->channels.count - 1;
}

/* Returns whether anyone else comes to it. */
static bool write_barrier(struct writer *writer, const struct statement *statement) {
    const struct program *program = writer->plan->program;
    const struct barrier *barrier = &program->barriers.items[statement->partner];
    if (barrier->sections.count < 2)
        return false;
    struct text members = {0};
    ARRAY_EACH (section, barrier->sections) {
        while (members.length < *section)
            text_print(&members, "0");
        text_print(&members, "1");
    }
    writer_line(writer, "meet_at(%u, \"%s\"); /* %s */", statement->partner, text_string(&members), barrier->name);
    text_free(&members);
    return true;
}

void writer_write_statement(struct writer *writer, const struct statement_info *info) {
    const char *counter = values_counter(info->depth % MAX_LOOP_DEPTH);
    if (info->statement->op == OP_REPEAT) {
        writer_line(writer, "for (long %s = 0; %s < %" PRIu64 "; %s++) {", counter, counter, info->times, counter);
        writer->indent++;
    } else if (info->statement->op == OP_END) {
        writer->indent--;
        writer_line(writer, "}");
    } else {
        variables_declare_local(writer, info);
        steps_write(writer, info);
    }
}

static void write_context(struct writer *writer, bool *has_context) {
    if (writer->plan->world.vendor == VENDOR_CUDA && !*has_context)
        writer_line(writer, "MUST_SUCCEED(use_device(0), %s);", emit_step_rule_name(RULE_OK).text);
    *has_context = true;
}

static void write_statements(struct writer *writer, uint32_t section) {
    bool meets = false;
    bool has_context = false;
    const struct statement_info *info = plan_statement(writer->plan, section, 0);
    for (; info->statement; info++) {
        enum operation_id op = info->statement->op;
        if (op == OP_REPEAT || op == OP_CLEAN_UP || operation_get(op)->family != FAMILY_CONTROL)
            write_context(writer, &has_context);
        if (op == OP_BARRIER)
            meets |= write_barrier(writer, info->statement);
        else
            writer_write_statement(writer, info);
    }
    steps_write(writer, info);
    if (meets)
        writer_line(writer, "leave_barriers();");
    if (info[1].steps.count)
        write_context(writer, &has_context);
}

static struct phrase thread_name(const struct writer *writer, size_t index) {
    return phrase_of("run_process%u_thread%u", section_at(writer, index)->process, section_at(writer, index)->thread);
}

static void open_function(struct writer *writer, const char *name) {
    writer_line(writer, "%sstatic void %s(void) {", writer->text->length ? "\n" : "", name);
    writer->indent++;
}

static void close_function(struct writer *writer) {
    writer->indent--;
    writer_line(writer, "}");
}

/* The first section runs on the main thread, as a plain application would. */
static void write_threads(struct writer *writer, uint32_t first, unsigned count) {
    for (uint32_t i = first + 1; i < first + count; i++)
        writer_line(writer, "start_thread(%u, %s);", i, thread_name(writer, i).text);
    writer_line(writer, "%s();", thread_name(writer, first).text);
    for (uint32_t i = first + 1; i < first + count; i++)
        writer_line(writer, "join_thread(%u);", i);
}

/* The model doesn't follow undefined work, whose fault could otherwise come after the exit. */
static void write_last_wait(struct writer *writer) {
    struct wording wording = {0};
    struct text call = {0};
    calls_word(writer, &wording, OP_DEVICE_SYNC, NULL);
    calls_print(writer, &wording, &call);
    writer_line(writer, "ANY_STATUS(%s, IN_DOUBT);", text_string(&call));
    text_free(&call);
}

static void write_process(struct writer *writer, uint32_t first, unsigned count) {
    const struct section *section = section_at(writer, first);
    const struct statement_info *end = plan_statement(writer->plan, first, section->statements.count + 1);
    for (uint32_t i = first; count > 1 && i < first + count; i++) {
        open_function(writer, thread_name(writer, i).text);
        write_statements(writer, i);
        close_function(writer);
    }
    open_function(writer, phrase_of("run_process%u", section->process).text);
    if (count > 1)
        write_threads(writer, first, count);
    else
        write_statements(writer, first);
    if (plan_process_of(writer->plan, end)->is_undefined && end->is_reached)
        write_last_wait(writer);
    if (end->steps.count)
        text_print(writer->text, "\n    /* Clean-up. */\n");
    steps_write(writer, end);
    if (plan_process_of(writer->plan, end)->has_checks && writer->checks && end->is_reached)
        writer_line(writer, "review_all_checks();");
    close_function(writer);
}

bool writer_is_alone(const struct writer *writer) {
    ARRAY_EACH (statement, section_at(writer, 0)->statements)
        if (statement->op == OP_KILL)
            return false;
    return writer->plan->program->sections.count == 1;
}

static void write_table(struct writer *writer) {
    const struct program *program = writer->plan->program;
    text_print(writer->text, "\nstatic const struct process {\n    void (*run)(void);\n    int first_thread, threads;\n"
                             "} all_processes[] = {\n");
    for (unsigned first = 0, count; first < program->sections.count; first += count) {
        count = program_thread_count(program, section_at(writer, first)->process);
        writer_line(writer, "    {run_process%u, %u, %u},", section_at(writer, first)->process, first, count);
    }
    writer_line(writer, "};");
}

void writer_write(struct writer *writer) {
    const struct program *program = writer->plan->program;
    variables_choose(writer);
    variables_declare_globals(writer);
    for (unsigned first = 0, count; first < program->sections.count; first += count) {
        count = program_thread_count(program, section_at(writer, first)->process);
        write_process(writer, first, count);
    }
    if (!writer_is_alone(writer))
        write_table(writer);
}

void writer_free(struct writer *writer) {
    free(writer->variables);
    free(writer->names);
    ARRAY_FREE(writer->channels);
    ARRAY_FREE(writer->locals);
}
