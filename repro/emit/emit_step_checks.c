/* The checks of data and of results. */
#include "repro/emit/emit_step.h"

#include "lib/program/operations/vendor_types.h"

#include <inttypes.h>
#include <string.h>

const struct step *emit_step_call_step(const struct statement_info *info) {
    const struct step *found = NULL;
    ARRAY_EACH (step, info->steps)
        if (step->key.kind == STEP_CALL && (!found || step->key.judgement == JUDGE_NOTHING))
            found = step;
    return found;
}

static bool is_on_host(const struct emit_step *emit) {
    return calls_is_on_host(emit->writer, emit->info->statement) || *emit->copy.text;
}

/* A minimal file with no fill does without the code for patterns. */
static bool compares_one_byte(const struct emit_step *emit) {
    return writer_is_minimal(emit->writer) && !emit->writer->fills && is_on_host(emit);
}

static void write_checking(struct emit_step *emit, unsigned number, const char *what) {
    const struct step *call = emit_step_call_step(emit->info);
    emit->step = call;
    emit_step_require_objects(emit);
    emit_step_require_vacancy(emit);
    emit_step_open(emit);
    if (is_on_host(emit)) {
        if (writer_is_minimal(emit->writer))
            writer_line(emit->writer, "CHECK(%s(%s));", compares_one_byte(emit) ? "holds_only" : "holds", what);
        else
            writer_line(emit->writer, "CHECK_ON_HOST(%s);", what);
        return;
    }
    text_print(&emit->call, "%s(%u, %s, %s)", operation_get(emit->wording.op)->name, number, what,
               emit->wording.values[ARG_STREAM].text);
    emit_step_write_judged(emit, emit_step_judgement(emit), call->rule);
}

void emit_step_write_copy_back(struct emit_step *emit) {
    emit->copy = variables_add_local(emit->writer, "address_t", "copy",
                                     emit_step_expand(emit, " = copy_back($addr, $size, $stream)").text);
}

void emit_step_write_piece(struct emit_step *emit) {
    const struct writer *writer = emit->writer;
    const struct step_key *key = &emit->step->key;
    const struct statement_info *fill =
        key->subject == NO_STATEMENT ? NULL : &writer->plan->statements.items[key->subject];
    struct phrase tag = values_tag(
        writer, fill, fill ? values_round(writer, fill, key->follows, (int64_t)key->round).text : "", key->value);
    struct text what = {0};
    const struct statement_info *memory = values_maker(writer, emit->info->statement, ARG_ADDR);
    struct phrase start = values_distance(writer, memory, 0, key->start);
    struct phrase size = values_distance(writer, memory, key->start, key->start + key->size);
    text_print(&what, "%s%s%s, %s, %s", *emit->copy.text ? emit->copy.text : emit->wording.values[ARG_ADDR].text,
               key->start ? " + " : "", key->start ? start.text : "",
               key->is_whole ? emit->wording.values[ARG_SIZE].text : size.text, tag.text);
    if (!compares_one_byte(emit))
        text_print(&what, ", %s", values_distance(writer, memory, 0, key->origin).text);
    write_checking(emit, variable_of(writer, emit->info)->number, text_string(&what));
    text_free(&what);
}

/* The model counts on a kernel in each round to order the streams, and it is how a program asks for a fault. */
void emit_step_write_read(struct emit_step *emit) {
    write_checking(
        emit, 0,
        emit_step_expand(emit, phrase_of("$addr, $size, %s, 0", values_tag(emit->writer, NULL, "", 0).text).text).text);
}

/* Such as hipGraphNodeTypeKernel, whose name starts with its type's. Null if none is known. */
static const char *constant_of_type(const char *type, uint64_t value) {
    for (const struct vendor_constant *constant = vendor_constants; *type && constant->name; constant++)
        if (constant->value == value && text_starts_with(constant->name, type))
            return constant->name;
    return NULL;
}

/* `type` is that of the output, or empty for a member of a structure. */
static struct phrase word_bound(const struct emit_step *emit, const char *type) {
    const struct writer *writer = emit->writer;
    const struct step_key *key = &emit->step->key;
    if (key->subject != NO_STATEMENT)
        return values_offset(writer, phrase_of("(u64)%s", writer->variables[key->subject].name).text, key->value);
    if (key->result.argument)
        return values_atom(emit->wording.values[key->result.argument].text);
    if (key->result.other_output)
        return variable_field(writer, emit->info, key->result.other_output);
    if (key->value > (uint64_t)INT32_MIN)
        return phrase_of("%s%" PRId64, *type && strcmp(type, "int") != 0 ? phrase_of("(%s)", type).text : "",
                         (int64_t)key->value);
    if (constant_of_type(type, key->value))
        return phrase_of("%s", constant_of_type(type, key->value));
    if (key->result.in_granules)
        return values_granules(writer, key->value / writer->plan->world.granularity);
    if (key->value <= INT32_MAX && (!*type || strcmp(type, "int") == 0))
        return phrase_of("%" PRIu64, key->value);
    return values_amount(writer, key->value);
}

void emit_step_write_result(struct emit_step *emit) {
    static const char *const signs[] = {
        [IS_EQUAL] = "==", [IS_AT_LEAST] = ">=", [IS_AT_MOST] = "<=", [IS_MULTIPLE] = "%", [IS_NOT_NEGATIVE] = ">="};
    const struct step_key *key = &emit->step->key;
    bool is_multiple = key->result.relation == IS_MULTIPLE;
    if (!emit->wording.variable)
        return;
    emit_step_require_objects(emit);
    if (variable_of(emit->writer, emit->info)->may_be_missing && variable_blank(emit->info))
        emit_step_require(emit, variable_test(emit->info, emit->wording.variable).text);
    emit_step_open(emit);
    const char *type =
        operation_output_type(emit->wording.op, emit->writer->plan->world.vendor, key->result.output) ?: "";
    bool needs_cast = is_multiple || key->subject != NO_STATEMENT || strchr(type, '*');
    struct phrase bound = word_bound(emit, type);
    if (is_multiple && !key->result.argument && writer_is_minimal(emit->writer))
        bound = values_atom(bound.text);
    struct phrase condition = phrase_of("%s%s %s %s%s", needs_cast ? "(u64)" : "",
                                        variable_field(emit->writer, emit->info, key->result.output).text,
                                        signs[key->result.relation], bound.text, is_multiple ? " == 0" : "");
    emit_step_write_expectation(emit, condition.text);
}

void emit_step_write_review(struct emit_step *emit) {
    struct writer *writer = emit->writer;
    emit_step_open(emit);
    writer_line(writer, writer_is_minimal(writer) ? "CHECK(has_passed(%u));" : "review_check(%u);",
                writer->variables[emit->step->key.subject].number);
}

/* A check reads its range wherever it has no piece. If some pieces were left out, that may be in any round. */
const struct step *emit_step_read_step(const struct writer *writer, const struct statement_info *info) {
    const struct step *read = NULL;
    bool lacks_some = false;
    ARRAY_EACH (step, info->steps) {
        bool is_written = steps_is_written(writer, info, step);
        if (step->key.kind == STEP_PIECE && is_written && step->count == emit_step_call_step(info)->count && !read)
            return NULL;
        lacks_some |= step->key.kind == STEP_PIECE && !is_written;
        read = step->key.kind == STEP_READ ? step : read;
    }
    return lacks_some ? emit_step_call_step(info) : read;
}
