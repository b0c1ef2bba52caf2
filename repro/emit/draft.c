#include "repro/emit/draft.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct phrase draft_rule_name(enum rule_id rule) {
    struct phrase name = phrase_of("RULE_%s", rule_get(rule)->id);
    for (char *at = name.text; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    return name;
}

void draft_require(struct draft *draft, const char *condition) {
    text_print(&draft->condition, "%s%s", draft->condition.length ? " && " : "", condition);
}

static void require_range(struct draft *draft, const char *counter, uint64_t low, uint64_t high, uint64_t times) {
    if (low == high && times > 1)
        draft_require(draft, phrase_of("%s == %" PRIu64, counter, low).text);
    if (low != high && low)
        draft_require(draft, phrase_of("%s >= %" PRIu64, counter, low).text);
    if (low != high && high + 1 < times)
        draft_require(draft, phrase_of("%s <= %" PRIu64, counter, high).text);
}

void draft_require_rounds(struct draft *draft) {
    const struct plan *plan = draft->writer->plan;
    const struct place *place = draft->place;
    const struct step *step = draft->step;
    if (plan_regularity(plan, place, step) == IN_A_RUN) {
        require_range(draft, values_round(draft->writer, place, UINT64_MAX, 0).text, step->first, step->last,
                      plan_rounds(plan, place));
        return;
    }
    for (unsigned level = 0; level < place->depth; level++)
        require_range(draft, values_counter(level), step->box->low.at[level], step->box->high.at[level],
                      plan->places.items[place->loops[level]].times);
}

void draft_require_objects(struct draft *draft) {
    for (const enum parameter_id *id = operation_get(draft->wording.op)->parameters; *id; id++) {
        const struct place *maker = values_maker(draft->writer, draft->wording.statement, *id);
        if (maker && variable_of(draft->writer, maker)->may_be_missing && draft->wording.op != OP_SEND)
            draft_require(draft, variable_test(maker, variable_of(draft->writer, maker)->name).text);
    }
}

struct phrase draft_expand(const struct draft *draft, const char *form) {
    struct text text = {0};
    calls_expand(&draft->wording, form, &text);
    struct phrase phrase = phrase_of("%s", text_string(&text));
    text_free(&text);
    return phrase;
}

void draft_require_vacancy(struct draft *draft) {
    enum operation_id op = draft->wording.op;
    for (unsigned i = 0; operation_get(op)->parameters[i] && draft->step->strays; i++) {
        enum parameter_id side = operation_get(op)->parameters[i];
        if (parameter_get(side)->type != TYPE_ADDRESS || parameter_get(side)->only_number)
            continue;
        const char *prefix = side == ARG_ADDR ? "" : side == ARG_DST ? "dst_" : "src_";
        const struct place *maker = values_maker(draft->writer, draft->wording.statement, side);
        struct phrase extent =
            operation_takes(op, ARG_DEPTH)   ? phrase_of("(u64)@%spitch * @%srows * @depth", prefix, prefix)
            : operation_takes(op, ARG_WIDTH) ? phrase_of("(u64)@%spitch * @height", prefix)
                                             : phrase_of(operation_takes(op, ARG_SIZE) ? "$size" : "1");
        draft_require(draft,
                      phrase_of("is_vacant(%s, %s, %s)", draft->wording.values[side].text,
                                draft_expand(draft, extent.text).text,
                                maker && !(draft->step->stale >> i & 1) ? variable_of(draft->writer, maker)->name : "0")
                          .text);
    }
}

void draft_open(struct draft *draft) {
    if (!draft->condition.length)
        return;
    writer_line(draft->writer, "if (%s) {", text_string(&draft->condition));
    draft->writer->indent++;
}

void draft_close(struct draft *draft) {
    if (draft->condition.length) {
        draft->writer->indent--;
        writer_line(draft->writer, "}");
    }
    text_clear(&draft->condition);
}

enum judgement draft_judgement(const struct draft *draft) {
    return draft->process->calls_race ? JUDGE_NOTHING : (enum judgement)draft->step->key.judgement;
}

void draft_write_judged(struct draft *draft, enum judgement judgement, enum rule_id rule) {
    bool is_open =
        rule_ruling(rule, draft->writer->plan->world.vendor, draft->writer->plan->world.version).outcome >= UNSPECIFIED;
    struct phrase why = judgement == JUDGE_NOTHING && !is_open ? phrase_of("IN_DOUBT") : draft_rule_name(rule);
    const struct variable *variable = variable_of(draft->writer, draft->place);
    bool has_result = draft->step->key.kind == STEP_CALL && draft->wording.variable && variable_blank(draft->place);
    const char *macro = judgement == JUDGE_NOTHING             ? "ANY_STATUS"
                        : judgement == JUDGE_FAILURE           ? "MUST_FAIL"
                        : !draft->process->allows_oom          ? "MUST_SUCCEED"
                        : has_result && !draft->place->is_used ? "MAY_RUN_OUT"
                                                               : "UNTIL_IT_RUNS_OUT";
    if (has_result && (judgement == JUDGE_NOTHING || strcmp(macro, "MAY_RUN_OUT") == 0)) {
        writer_line(draft->writer, "if (!%s(%s, %s))", macro, text_string(&draft->call), why.text);
        writer_line(draft->writer, "    %s = %s;", variable->name, variable_blank(draft->place));
    } else if (draft->step->may_free) {
        const struct place *maker = values_maker(draft->writer, draft->place->statement, ARG_ADDR);
        writer_line(draft->writer, "if (ANY_STATUS(%s, %s))", text_string(&draft->call), why.text);
        writer_line(draft->writer, "    %s = 0;", variable_of(draft->writer, maker)->name);
    } else {
        writer_line(draft->writer, "%s(%s, %s);", macro, text_string(&draft->call), why.text);
    }
    text_clear(&draft->call);
}

void draft_write_form(struct draft *draft, const char *form, enum judgement judgement, enum rule_id rule) {
    calls_expand(&draft->wording, form, &draft->call);
    draft_write_judged(draft, judgement, rule);
}

/* For the calls that the file adds, whose own judgement may differ from round to round. */
enum judgement draft_usual_judgement(const struct draft *draft) {
    return draft->process->is_undefined || draft->process->calls_race ? JUDGE_NOTHING : JUDGE_SUCCESS;
}
