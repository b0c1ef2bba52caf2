/* What the families of messages share. Each family is a table of rules in a file of its own. */
#pragma once

#include "collector/logs/correlator.h"
#include "collector/logs/frames.h"
#include "collector/logs/trace.h"

enum { LOG_BLOCKS = 8, LOG_STACKS = 8 };

/* One of amdgpu's page-fault blocks, being read. */
struct log_block {
    struct log_event event;
    unsigned parts, latest_part;
    bool is_mmhub, is_retry;
    uint32_t ring, status;
    char client[32];
};

/* A signal or a sanitizer's report, whose stack is being read. */
struct log_stack {
    struct log_event event;
    const char *family, *kind;
    char reason[64];
    const char *access;
    struct log_site site;
    int frames, thread, listed_thread;
    bool in_panel, is_provisional, is_on_gpu, is_julia;
    uint64_t last_own_line; /* the last line that was a part of it, or of another thread's stack */
};

struct log_parser {
    struct log_correlator correlator;
    struct log_trace trace;
    struct log_context context;
    /* Line numbers, or 0. */
    uint64_t injected_at, kernel_named_at, wave_stopped_at, statement_due_at;
    char kernel[160];
    bool has_traced;
    uint64_t explained_deaths; /* failures that processes reported, less the signals that a shell has reported since */

    /* A message of the runtime's that the next line may complete. */
    const struct log_rule *cut_rule;
    struct log_event cut;
    struct log_event thrown; /* the latest uncaught exception, whose text may follow */

    size_t block_count, stack_count;
    struct log_block blocks[LOG_BLOCKS];
    struct log_stack stacks[LOG_STACKS];
};

/* A line that a rule matched. */
struct log_hit {
    const struct log_rule *rule;
    const struct log_line *line;
    const struct log_span *groups; /* the message starts at group 0 */
};

/* Some rules are for lines that are common in a healthy log, and that matter only after others. */
enum log_need { LOG_NEEDS_NOTHING, LOG_NEEDS_INCIDENT, LOG_NEEDS_PROCESS };

/* The pattern is tried on the lines that hold the keyword, past their prefixes. The first rule to match has the line.
 */
struct log_rule {
    const char *keyword, *pattern;
    void (*read)(struct log_parser *parser, const struct log_hit *hit);
    const char *kind, *reason; /* for `read` */
    enum log_need need;
};

/* Each ends with a rule of zeros. */
extern const struct log_rule log_runtime_rules[], log_status_rules[], log_amdgpu_rules[], log_xid_rules[],
    log_stack_rules[], log_crash_rules[], log_exception_rules[], log_job_rules[];

/* Adds to the event what the earlier lines say, and passes it to the correlator. */
void log_parser_emit(struct log_parser *parser, struct log_event *event);

/* Notes that the processes which may have written to that stream make no more calls. */
void log_parser_end_trace(struct log_parser *parser, const struct log_origin *origin, uint64_t line);

/* These families have messages of several lines. Each `continue` function is given every line while its family has an
 * unfinished message, and returns whether the line was a part of it. */
bool log_runtime_continue(struct log_parser *parser, const struct log_line *line);
void log_runtime_finish(struct log_parser *parser);
bool log_status_continue(struct log_parser *parser, const struct log_line *line);
bool log_stacks_continue(struct log_parser *parser, const struct log_line *line);
/* Finishes the stacks of that stream. */
void log_stacks_finish(struct log_parser *parser, const struct log_origin *origin);
/* Finishes the blocks whose last line is above `line`. */
void log_blocks_finish(struct log_parser *parser, uint64_t line);
