/* Any log gives each of its traced processes a program that parses, and whose counts add up. */
#include "collector/logs/backlog.h"
#include "fuzz/parsers/target.h"
#include "lib/program/import/import.h"
#include "lib/program/program.h"

static void import(void *context, const struct trace_process *process) {
    struct observed_process calls = trace_copy_calls(process);
    struct import_report report = {0};
    struct text text = {0};
    struct program program;
    struct error error;
    (void)context;
    import_write(&calls, 1, "A log", &text, &report);
    assert(program_parse(&program, "program", text.bytes, text.length, &error));
    uint64_t left_out = 0;
    ARRAY_EACH (entry, report.left_out)
        left_out += entry->count;
    assert(report.expressed + left_out == report.calls);
    program_free(&program);
    text_free(&text);
    import_report_free(&report);
    ARRAY_FREE(calls.calls);
}

static void find_process(void *backlog, const struct log_incident *incident) {
    bool is_guess;
    const struct trace_process *process = log_backlog_find(backlog, incident, &is_guess);
    assert(!process || process->observed.calls.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct log_backlog backlog = {.trace.retire = import};
    struct log_reader *reader = log_reader_new((struct log_listener){find_process, NULL, &backlog, &backlog});
    log_reader_feed(reader, (const char *)bytes, length);
    log_reader_flush(reader);
    log_reader_free(reader);
    log_backlog_read(&backlog);
    log_backlog_free(&backlog);
    return 0;
}
