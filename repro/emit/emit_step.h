/* One step of a plan on its way into the file. */
#pragma once

#include "repro/emit/writer.h"

struct emit_step {
    struct writer *writer;
    const struct statement_info *info;
    const struct step *step;
    const struct process_plan *process;
    unsigned process_number;
    struct wording wording;
    struct text condition, call;
    struct phrase copy; /* the variable that has the bytes of a check that is copied back */
};

/* emit_step.c: the conditions under which it is taken, and a call with its check */
void emit_step_require(struct emit_step *emit, const char *condition);
void emit_step_require_rounds(struct emit_step *emit);
void emit_step_require_objects(struct emit_step *emit);
struct phrase emit_step_expand(const struct emit_step *emit, const char *form);
void emit_step_require_vacancy(struct emit_step *emit);
void emit_step_open(struct emit_step *emit);
void emit_step_close(struct emit_step *emit);
enum judgement emit_step_judgement(const struct emit_step *emit);
void emit_step_write_judged(struct emit_step *emit, enum judgement judgement, enum rule_id rule);
void emit_step_write_form(struct emit_step *emit, const char *form, enum judgement judgement, enum rule_id rule);
void emit_step_write_expectation(struct emit_step *emit, const char *condition);
enum judgement emit_step_usual_judgement(const struct emit_step *emit);

/* emit_step_calls.c */
void emit_step_write_wait(struct emit_step *emit);
void emit_step_write_call(struct emit_step *emit);
void emit_step_write_derived(struct emit_step *emit);

/* emit_step_checks.c */
const struct step *emit_step_call_step(const struct statement_info *info);
void emit_step_write_copy_back(struct emit_step *emit);
void emit_step_write_piece(struct emit_step *emit);
void emit_step_write_read(struct emit_step *emit);
void emit_step_write_result(struct emit_step *emit);
void emit_step_write_review(struct emit_step *emit);
const struct step *emit_step_read_step(const struct writer *writer, const struct statement_info *info);
