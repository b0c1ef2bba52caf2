/* The styles `minimal` and `catch2`: the calls of one process, as someone would write them by hand. They share the
 * writer with `full`. The code says CHECK, SUCCESS and status_t until minimal_print_file puts in the vendor's words. */
#pragma once

#include "repro/emit/writer.h"

/* minimal_scope.c: sets the writer's style, and what the finding lets the file do without. */
void minimal_choose(struct writer *writer, const struct emit_options *options);
/* Whether a file of this style can fail as the finding did. The writer has its variables. */
bool minimal_can_show(const struct writer *writer, const struct emit_options *options, struct error *error);
/* Whether the file compares any bytes for that check. */
bool minimal_has_pieces(const struct writer *writer, const struct statement_info *info);

/* What ends a process with `allow_oom` as passed. */
enum shortage { NOTHING_ENDS, NO_MEMORY_ENDS, ANY_ERROR_ENDS };

struct judged_call {
    /* A line that ends in a semicolon is a statement, and any other is a function that returns a status. Each line is
     * reached only if the functions before it succeeded. */
    const char *lines;
    enum judgement judgement;
    enum rule_id rule;
    enum shortage shortage;
    struct phrase on_failure, on_success; /* a statement for a call that isn't judged; or empty */
};

/* minimal_calls.c */
void minimal_write_call(struct writer *writer, const struct judged_call *call);

/* minimal_sections.c */
void minimal_write_sections(struct writer *writer, const struct emit_options *options);

/* minimal_file.c: adds the whole file, around what the writer has written. */
void minimal_print_file(const struct writer *writer, const struct emit_options *options, struct text *text);

static inline bool minimal_is_kind(const struct emit_options *options, const char *prefix) {
    return options->kind && text_starts_with(options->kind, prefix);
}

static inline bool minimal_has_threads(const struct writer *writer) {
    return writer->plan->program->sections.count > 1;
}

/* What happens once all threads have ended. */
static inline struct statement_info *minimal_process_end(const struct plan *plan) {
    return plan_statement(plan, 0, plan->program->sections.items->statements.count + 1);
}
