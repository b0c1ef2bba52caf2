/* Gives each line to the family that it belongs to. */
#include "collector/logs/log.h"

#include "collector/logs/backlog.h"
#include "collector/logs/context.h"
#include "collector/logs/parser.h"
#include "collector/logs/splitter.h"
#include "lib/base/memory.h"

#include <string.h>
#include <xxhash.h>

/* The numbers of the keywords. Those of the rules come last. */
enum { TRACE_KEYWORD, VERSION_KEYWORD, TEST_KEYWORD, FIRST_RULE_KEYWORD };
enum { BLOCK_GAP_LINES = 30, STEP_LINES = 256 };

struct log_reader {
    struct log_splitter splitter;
    struct text printable;
    uint64_t step_lines[STEP_LINES]; /* hashes of the latest lines of BuildKit's steps that were parsed */
    size_t step_line_count;
    struct log_parser parser;
};

/* These are made once. The rules are in the order of their keywords. */
static struct log_keywords keywords;
static ARRAY(const struct log_rule *) rules;

static const struct log_rule *rule_of(size_t keyword) {
    return rules.items[keyword - FIRST_RULE_KEYWORD];
}

static void gather_rules(void) {
    static const struct log_rule *const families[] = {log_runtime_rules,   log_amdgpu_rules, log_xid_rules,
                                                      log_stack_rules,     log_crash_rules,  log_status_rules,
                                                      log_exception_rules, log_job_rules};
    log_keywords_add(&keywords, LOG_TRACE_KEYWORD);
    log_keywords_add(&keywords, LOG_VERSION_KEYWORD);
    log_keywords_add(&keywords, LOG_TEST_KEYWORD);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        for (const struct log_rule *rule = families[i]; rule->keyword; rule++) {
            log_keywords_add(&keywords, rule->keyword);
            *ARRAY_PUSH(rules) = rule;
        }
}

static bool has_need(const struct log_parser *parser, enum log_need need) {
    bool has_incident = parser->correlator.count || parser->block_count || parser->stack_count;
    bool has_process = has_incident || parser->explained_deaths || parser->trace.count || parser->injected_at ||
                       parser->kernel_named_at || parser->has_traced;
    return need == LOG_NEEDS_NOTHING || (need == LOG_NEEDS_INCIDENT ? has_incident : has_process);
}

static bool may_apply(const struct log_parser *parser, struct log_hits hits) {
    for (size_t number; log_hits_next(&hits, &number);)
        if (has_need(parser, rule_of(number)->need))
            return true;
    return false;
}

/* Traced commands, source in tracebacks and diagnostics, and commit subjects all quote messages. */
static bool is_quotation(const char *body) {
    return log_find("^(?:\\++|\\$) |\\b(?:e?grep|echo) +(?:-\\S+ +)*['\"]|^HEAD is now at |^[\\da-f]{7,12} [A-Z[]|"
                    "^ *\\d+ \\| |^>? *(?:raise|assert|if|elif|return|with) .*['\"]",
                    body, NULL);
}

static void apply_rules(struct log_parser *parser, const struct log_line *line, struct log_hits *hits) {
    struct log_match match;
    if (is_quotation(line->body))
        return;
    for (size_t number; log_hits_next(hits, &number);)
        if (log_find(rule_of(number)->pattern, line->body, &match)) {
            rule_of(number)->read(parser, &(struct log_hit){rule_of(number), line, match.groups});
            return;
        }
}

static bool is_reprinted(struct log_reader *reader, const struct log_line *line) {
    if (!line->step_output)
        return false;
    uint64_t hash = XXH3_64bits(line->step_output, strlen(line->step_output));
    for (size_t i = 0; line->may_be_reprinted && i < STEP_LINES; i++)
        if (reader->step_lines[i] == hash)
            return true;
    if (!line->may_be_reprinted)
        reader->step_lines[reader->step_line_count++ % STEP_LINES] = hash;
    return false;
}

static void read_trace(struct log_parser *parser, const struct log_hits *hits, uint64_t number) {
    struct log_trace_message message;
    log_trace_read(&parser->trace, hits->bytes + hits->first, hits->length - hits->first, number, &message);
    if (parser->trace.count && parser->trace.calls[parser->trace.count - 1].line == number)
        log_context_note_call(&parser->context, parser->trace.calls[parser->trace.count - 1].name);
    if (!parser->correlator.listener.backlog)
        return;
    log_backlog_add(parser->correlator.listener.backlog, hits->bytes, hits->length, number, &message);
    log_correlator_await_output(&parser->correlator, number);
    parser->has_traced = true;
}

static void read_line(void *context, const char *bytes, size_t length, uint64_t number) {
    struct log_reader *reader = context;
    struct log_parser *parser = &reader->parser;
    size_t keyword;
    if (parser->block_count && number > BLOCK_GAP_LINES)
        log_blocks_finish(parser, number - BLOCK_GAP_LINES);
    if (!parser->stack_count) /* an incident may be waiting for that stack */
        log_correlator_age(&parser->correlator, number);
    struct log_hits hits = log_keywords_find(&keywords, bytes, length);
    if (hits.lowest == TRACE_KEYWORD) {
        read_trace(parser, &hits, number);
        log_hits_next(&hits, &keyword);
    }
    if (hits.lowest < FIRST_RULE_KEYWORD)
        log_context_read(&parser->context, bytes, length);
    while (hits.lowest < FIRST_RULE_KEYWORD)
        log_hits_next(&hits, &keyword);
    if (!parser->stack_count && !parser->cut_rule && number != parser->statement_due_at && !may_apply(parser, hits))
        return;
    struct log_line line = log_line_parse(&reader->printable, bytes, length, number);
    if (!*line.body || is_reprinted(reader, &line))
        return;
    if (!log_runtime_continue(parser, &line) && !log_status_continue(parser, &line) &&
        !log_stacks_continue(parser, &line))
        apply_rules(parser, &line, &hits);
}

struct log_reader *log_reader_new(struct log_listener listener) {
    struct log_reader *reader = memory_new(1, sizeof *reader);
    if (!keywords.count)
        gather_rules();
    reader->splitter.keywords = &keywords;
    reader->splitter.line = read_line;
    reader->splitter.context = reader;
    reader->parser.correlator.listener = listener;
    return reader;
}

void log_reader_feed(struct log_reader *reader, const char *bytes, size_t length) {
    log_splitter_feed(&reader->splitter, bytes, length);
}

const struct log_incident *log_reader_pending(struct log_reader *reader) {
    return reader->parser.correlator.count ? &reader->parser.correlator.open[0].lead.incident : NULL;
}

void log_reader_flush(struct log_reader *reader) {
    log_splitter_flush(&reader->splitter);
    log_runtime_finish(&reader->parser);
    log_blocks_finish(&reader->parser, UINT64_MAX);
    log_stacks_finish(&reader->parser, &(struct log_origin){0});
    log_correlator_flush(&reader->parser.correlator);
}

void log_reader_end_process(struct log_reader *reader) {
    log_reader_flush(reader);
    reader->parser.explained_deaths = 0;
    reader->parser.injected_at = reader->parser.kernel_named_at = 0;
    log_parser_end_trace(&reader->parser, &(struct log_origin){0}, reader->splitter.line_feeds + 1);
}

void log_reader_free(struct log_reader *reader) {
    if (reader)
        text_free(&reader->printable);
    free(reader);
}
