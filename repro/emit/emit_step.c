#include "repro/emit/emit_step.h"

#include "repro/emit/minimal.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct phrase emit_step_rule_name(enum rule_id rule) {
    struct phrase name = phrase_of("RULE_%s", rule_get(rule)->id);
    for (char *at = name.text; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    return name;
}

void emit_step_require(struct emit_step *emit, const char *condition) {
    text_print(&emit->condition, "%s%s", emit->condition.length ? " && " : "", condition);
}

static void require_range(struct emit_step *emit, const char *counter, uint64_t low, uint64_t high, uint64_t times) {
    if (low == high && times > 1)
        emit_step_require(emit, phrase_of("%s == %" PRIu64, counter, low).text);
    if (low != high && low)
        emit_step_require(emit, phrase_of("%s >= %" PRIu64, counter, low).text);
    if (low != high && high + 1 < times)
        emit_step_require(emit, phrase_of("%s <= %" PRIu64, counter, high).text);
}

void emit_step_require_rounds(struct emit_step *emit) {
    const struct plan *plan = emit->writer->plan;
    const struct statement_info *info = emit->info;
    const struct step *step = emit->step;
    if (plan_regularity(plan, info, step) == IN_A_RUN) {
        require_range(emit, values_round(emit->writer, info, UINT64_MAX, 0).text, step->first, step->last,
                      plan_rounds(plan, info));
        return;
    }
    for (unsigned level = 0; level < info->depth; level++)
        require_range(emit, values_counter(level), step->box->low.at[level], step->box->high.at[level],
                      plan->statements.items[info->loops[level]].times);
}

void emit_step_require_objects(struct emit_step *emit) {
    for (const enum parameter_id *id = operation_get(emit->wording.op)->parameters; *id; id++) {
        const struct statement_info *maker = values_maker(emit->writer, emit->wording.statement, *id);
        if (maker && variable_of(emit->writer, maker)->may_be_missing && emit->wording.op != OP_SEND)
            emit_step_require(emit, variable_test(maker, variable_of(emit->writer, maker)->name).text);
    }
}

struct phrase emit_step_expand(const struct emit_step *emit, const char *form) {
    struct text text = {0};
    calls_expand(&emit->wording, form, &text);
    struct phrase phrase = phrase_of("%s", text_string(&text));
    text_free(&text);
    return phrase;
}

void emit_step_require_vacancy(struct emit_step *emit) {
    enum operation_id op = emit->wording.op;
    for (unsigned i = 0; operation_get(op)->parameters[i] && emit->step->strays; i++) {
        enum parameter_id side = operation_get(op)->parameters[i];
        if (parameter_get(side)->type != TYPE_ADDRESS || parameter_get(side)->only_number)
            continue;
        const char *prefix = side == ARG_ADDR ? "" : side == ARG_DST ? "dst_" : "src_";
        const struct statement_info *maker = values_maker(emit->writer, emit->wording.statement, side);
        struct phrase extent =
            operation_takes(op, ARG_DEPTH)   ? phrase_of("(u64)@%spitch * @%srows * @depth", prefix, prefix)
            : operation_takes(op, ARG_WIDTH) ? phrase_of("(u64)@%spitch * @height", prefix)
                                             : phrase_of(operation_takes(op, ARG_SIZE) ? "$size" : "1");
        emit_step_require(
            emit, phrase_of("is_vacant(%s, %s, %s)", emit->wording.values[side].text,
                            emit_step_expand(emit, extent.text).text,
                            maker && !(emit->step->stale >> i & 1) ? variable_of(emit->writer, maker)->name : "0")
                      .text);
    }
}

void emit_step_open(struct emit_step *emit) {
    if (!emit->condition.length)
        return;
    writer_line(emit->writer, "if (%s) {", text_string(&emit->condition));
    emit->writer->indent++;
}

void emit_step_close(struct emit_step *emit) {
    if (emit->condition.length) {
        emit->writer->indent--;
        writer_line(emit->writer, "}");
    }
    text_clear(&emit->condition);
}

enum judgement emit_step_judgement(const struct emit_step *emit) {
    return emit->process->calls_race ? JUDGE_NOTHING : (enum judgement)emit->step->key.judgement;
}

static void write_minimally(struct emit_step *emit, enum judgement judgement, enum rule_id rule) {
    const struct statement_info *info = emit->info;
    bool is_own = emit->step->key.kind == STEP_CALL;
    bool has_result = is_own && emit->wording.variable && variable_blank(info);
    bool may_run_out = emit->process->allows_oom && judgement == JUDGE_SUCCESS;
    struct judged_call call = {text_string(&emit->call), judgement, rule};
    if (may_run_out && has_result && !info->is_used)
        call.judgement = JUDGE_NOTHING;
    else if (may_run_out)
        call.shortage = has_result && operation_get(emit->wording.op)->makes == OBJECT_RESERVATION ? ANY_ERROR_ENDS
                                                                                                   : NO_MEMORY_ENDS;
    if (has_result && call.judgement == JUDGE_NOTHING)
        call.on_failure = phrase_of("%s = %s;", emit->wording.variable, variable_blank(info));
    else if (emit->step->may_free)
        call.on_success = phrase_of(
            "%s = 0;", variable_of(emit->writer, values_maker(emit->writer, info->statement, ARG_ADDR))->name);
    minimal_write_call(emit->writer, &call);
    text_clear(&emit->call);
}

void emit_step_write_expectation(struct emit_step *emit, const char *condition) {
    if (writer_is_minimal(emit->writer))
        writer_line(emit->writer, "CHECK(%s);", condition);
    else
        writer_line(emit->writer, "EXPECT(%s, %s);", condition, emit_step_rule_name(emit->step->rule).text);
}

void emit_step_write_judged(struct emit_step *emit, enum judgement judgement, enum rule_id rule) {
    if (writer_is_minimal(emit->writer)) {
        write_minimally(emit, judgement, rule);
        return;
    }
    bool is_open =
        rule_ruling(rule, emit->writer->plan->world.vendor, emit->writer->plan->world.version).outcome >= UNSPECIFIED;
    struct phrase why = judgement == JUDGE_NOTHING && !is_open ? phrase_of("IN_DOUBT") : emit_step_rule_name(rule);
    const struct variable *variable = variable_of(emit->writer, emit->info);
    bool has_result = emit->step->key.kind == STEP_CALL && emit->wording.variable && variable_blank(emit->info);
    const char *macro = judgement == JUDGE_NOTHING           ? "ANY_STATUS"
                        : judgement == JUDGE_FAILURE         ? "MUST_FAIL"
                        : !emit->process->allows_oom         ? "MUST_SUCCEED"
                        : has_result && !emit->info->is_used ? "MAY_RUN_OUT"
                                                             : "UNTIL_IT_RUNS_OUT";
    if (has_result && (judgement == JUDGE_NOTHING || strcmp(macro, "MAY_RUN_OUT") == 0)) {
        writer_line(emit->writer, "if (!%s(%s, %s))", macro, text_string(&emit->call), why.text);
        writer_line(emit->writer, "    %s = %s;", variable->name, variable_blank(emit->info));
    } else if (emit->step->may_free) {
        const struct statement_info *maker = values_maker(emit->writer, emit->info->statement, ARG_ADDR);
        writer_line(emit->writer, "if (ANY_STATUS(%s, %s))", text_string(&emit->call), why.text);
        writer_line(emit->writer, "    %s = 0;", variable_of(emit->writer, maker)->name);
    } else {
        writer_line(emit->writer, "%s(%s, %s);", macro, text_string(&emit->call), why.text);
    }
    text_clear(&emit->call);
}

void emit_step_write_form(struct emit_step *emit, const char *form, enum judgement judgement, enum rule_id rule) {
    calls_expand(&emit->wording, form, &emit->call);
    emit_step_write_judged(emit, judgement, rule);
}

/* For the calls that the file adds, whose own judgement may differ from round to round. */
enum judgement emit_step_usual_judgement(const struct emit_step *emit) {
    return emit->process->is_undefined || emit->process->calls_race ? JUDGE_NOTHING : JUDGE_SUCCESS;
}
