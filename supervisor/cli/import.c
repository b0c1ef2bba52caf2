#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/triage/choice.h"
#include "collector/triage/triage.h"
#include "lib/base/file.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/program_output.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_NAMED = 10 };

static void print_process(const json_t *entry, struct text *text) {
    const json_t *failure = json_object_get(entry, "failure");
    text_print(text, "process %" PRIu64, json_get_count(entry, "number"));
    if (json_get_count(entry, "pid"))
        text_print(text, " (pid %" PRIu64 ")", json_get_count(entry, "pid"));
    text_print(text, ": %s, in lines %" PRIu64 " to %" PRIu64 " of %s",
               facts_amount(json_get_count(entry, "calls"), "call").text, json_get_count(entry, "first_line"),
               json_get_count(entry, "last_line"), json_get_text(entry, "source"));
    if (json_get_flag(entry, "mixed"))
        text_print(text, ", mixed with another's");
    if (failure)
        text_print(text, ". It %s: %s",
                   json_get_flag(failure, "process_guessed") ? "may be the one that failed" : "failed",
                   json_get_text(failure, "title"));
}

static void print_others(const struct choice *choice, struct text *text) {
    uint64_t others = choice->count - (choice->entry != NULL), named = 0;
    if (!others)
        return;
    text_print(text, "To import another process, give --process N or --pid N:\n");
    JSON_EACH (entry, choice->processes) {
        if (entry == choice->entry || named == MOST_NAMED)
            continue;
        text_print(text, "  ");
        print_process(entry, text);
        text_print(text, "\n");
        named++;
    }
    if (others > named)
        text_print(text, "  and %s more. --json lists the first %d.\n", units_count(others - named).text,
                   CHOICE_LISTED);
}

static void print_text(const struct choice *choice, const char *output, struct text *text) {
    text_print(text, "Imported ");
    print_process(choice->entry, text);
    text_print(text, "\n");
    import_print_report(&choice->taken.report, "", text);
    print_others(choice, text);
    triage_print_line(text, "Wrote %s.", output);
}

static void print_json(const struct choice *choice, const char *output, struct text *text) {
    json_t *result = json_pack("{siss}", "format", 1, "command", "import");
    json_set_text(result, "output", output);
    json_object_set(result, "process", choice->entry);
    json_object_set(result, "trace", choice->taken.facts);
    json_set_count(result, "process_count", choice->count);
    json_object_set(result, "processes", choice->processes);
    json_print(result, text);
    json_decref(result);
}

static bool explain_no_call(const struct choice *choice, struct error *error) {
    if (!choice->highest_level)
        return error_set(error, "the log has no trace of HIP's calls: run the application again with AMD_LOG_LEVEL=4, "
                                "and keep its stderr");
    if (choice->highest_level < 3)
        return error_set(error,
                         "the runtime's lines in the log go up to level %u, and calls are traced from level 3 on: "
                         "run the application again with AMD_LOG_LEVEL=4",
                         choice->highest_level);
    return error_set(error, "the log has lines of the runtime's, but none that enters a call: if AMD_LOG_MASK was set, "
                            "leave it out or add its bit 0x1");
}

static bool check_choice(const struct choice *choice, struct error *error) {
    if (!choice->count)
        return explain_no_call(choice, error);
    if (choice->entry && !json_get_flag(choice->entry, "mixed"))
        return true;
    struct text others = {0};
    print_others(choice, &others);
    fputs(text_string(&others), stderr);
    text_free(&others);
    if (choice->entry)
        return error_set(error, "process %" PRIu64 " can't be imported: " TRACED_MIXED,
                         json_get_count(choice->entry, "number"));
    if (choice->number)
        return error_set(error, "the log has no process %" PRIu64 "%s", choice->number,
                         choice->pid ? " with that pid" : "");
    return error_set(error,
                     "no traced process has the pid %" PRIu64 ". From HIP 6.3 on, a trace may show no pid: use "
                     "--process",
                     choice->pid);
}

static bool write_program(const struct options *options, const struct choice *choice, struct error *error) {
    struct text report = {0};
    if (!file_write(options->output, choice->taken.program.bytes, choice->taken.program.length, error))
        return false;
    (options->json ? print_json : print_text)(choice, options->output, &report);
    fputs(text_string(&report), stdout);
    text_free(&report);
    return true;
}

/* A log that is damaged further on may still have given a program, which is then written with status 2. */
static bool import(const struct options *options, struct choice *choice, struct error *error) {
    json_t *summary = triage_run(&(struct triage_request){options->operands, (size_t)options->operand_count,
                                                          .complaints = stderr, .choice = choice});
    bool read_all = triage_read_all(summary, error);
    bool is_empty = !json_get_count(json_object_get(summary, "inputs"), "bytes") &&
                    !json_array_size(json_object_get(summary, "unread"));
    json_decref(summary);
    if (!read_all && !choice->count)
        return error_set(error, "%s, so nothing was written", is_empty ? "the log is empty" : "no trace could be read");
    if (!check_choice(choice, error) || !write_program(options, choice, error))
        return false;
    return read_all || error_set(error, "not every input could be read, so calls may be missing from the program");
}

enum exit_status command_import(struct options *options, struct error *error) {
    struct choice choice = {options->pid, options->process};
    bool good =
        options->operand_count || error_set(error, "import needs a log, or - for stdin: see 'hipshake import --help'");
    if (good && (!options->output || strcmp(options->output, "-") == 0))
        good = error_set(error, "import needs a file to write: add -o FILE.prog");
    for (int i = 0; good && i < options->operand_count; i++)
        good = program_output_check(options->output, options->operands[i], error);
    good = good && import(options, &choice, error);
    choice_free(&choice);
    return good ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
