/* One step of a plan on its way into the file. */
#pragma once

#include "repro/emit/writer.h"

struct draft {
    struct writer *writer;
    const struct place *place;
    const struct step *step;
    const struct process_plan *process;
    unsigned process_number;
    struct wording wording;
    struct text condition, call;
};

/* draft.c: the conditions under which it is taken, and a call with its check */
void draft_require(struct draft *draft, const char *condition);
void draft_require_rounds(struct draft *draft);
void draft_require_objects(struct draft *draft);
struct phrase draft_expand(const struct draft *draft, const char *form);
void draft_require_vacancy(struct draft *draft);
void draft_open(struct draft *draft);
void draft_close(struct draft *draft);
enum judgement draft_judgement(const struct draft *draft);
void draft_write_judged(struct draft *draft, enum judgement judgement, enum rule_id rule);
void draft_write_form(struct draft *draft, const char *form, enum judgement judgement, enum rule_id rule);
enum judgement draft_usual_judgement(const struct draft *draft);

/* draft_calls.c */
void draft_write_wait(struct draft *draft);
void draft_write_call(struct draft *draft);
void draft_write_derived(struct draft *draft);

/* draft_checks.c */
const struct step *draft_call_step(const struct place *place);
void draft_write_piece(struct draft *draft);
void draft_write_read(struct draft *draft);
void draft_write_result(struct draft *draft);
void draft_write_review(struct draft *draft);
const struct step *draft_read_step(const struct writer *writer, const struct place *place);
