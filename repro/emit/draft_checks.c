/* The checks of data and of results. */
#include "repro/emit/draft.h"

#include <inttypes.h>
#include <string.h>

const struct step *draft_call_step(const struct place *place) {
    const struct step *found = NULL;
    ARRAY_EACH (step, place->steps)
        if (step->key.kind == STEP_CALL && (!found || step->key.judgement == JUDGE_NOTHING))
            found = step;
    return found;
}

static void write_checking(struct draft *draft, unsigned number, const char *what) {
    const struct step *call = draft_call_step(draft->place);
    draft->step = call;
    draft_require_objects(draft);
    draft_require_vacancy(draft);
    draft_open(draft);
    if (calls_is_on_host(draft->writer, draft->place->statement)) {
        writer_line(draft->writer, "CHECK_ON_HOST(%s);", what);
        return;
    }
    text_print(&draft->call, "%s(%u, %s, %s)", operation_get(draft->wording.op)->name, number, what,
               draft->wording.values[ARG_STREAM].text);
    draft_write_judged(draft, draft_judgement(draft), call->rule);
}

void draft_write_piece(struct draft *draft) {
    const struct writer *writer = draft->writer;
    const struct step_key *key = &draft->step->key;
    const struct place *fill = key->subject == NO_PLACE ? NULL : &writer->plan->places.items[key->subject];
    struct phrase tag = fill ? phrase_of("PATTERN(%u, %s)", variable_of(writer, fill)->number,
                                         values_round(writer, fill, key->follows, (int64_t)key->round).text)
                             : phrase_of("BYTE(%" PRIu64 ")", key->value);
    struct text what = {0};
    const struct place *memory = values_maker(writer, draft->place->statement, ARG_ADDR);
    struct phrase start = values_distance(writer, memory, 0, key->start);
    struct phrase size = values_distance(writer, memory, key->start, key->start + key->size);
    text_print(&what, "%s%s%s, %s, %s, %s", draft->wording.values[ARG_ADDR].text, key->start ? " + " : "",
               key->start ? start.text : "", key->is_whole ? draft->wording.values[ARG_SIZE].text : size.text, tag.text,
               values_distance(writer, memory, 0, key->origin).text);
    write_checking(draft, variable_of(writer, draft->place)->number, text_string(&what));
    text_free(&what);
}

/* The model counts on a kernel in each round to order the streams, and it is how a program asks for a fault. */
void draft_write_read(struct draft *draft) {
    write_checking(draft, 0, draft_expand(draft, "$addr, $size, BYTE(0), 0").text);
}

static struct phrase word_bound(const struct draft *draft) {
    const struct writer *writer = draft->writer;
    const struct step_key *key = &draft->step->key;
    if (key->subject != NO_PLACE)
        return values_offset(
            writer, phrase_of("%s%s", key->result.output ? "(u64)" : "", writer->variables[key->subject].name).text,
            key->value);
    if (key->result.argument)
        return values_atom(draft->wording.values[key->result.argument].text);
    if (key->result.other_output)
        return variable_field(writer, draft->place, key->result.other_output);
    if (key->result.in_granules)
        return values_granules(key->value / writer->plan->world.granularity);
    return values_amount(writer, key->value);
}

void draft_write_result(struct draft *draft) {
    static const char *const signs[] = {
        [IS_EQUAL] = "==", [IS_AT_LEAST] = ">=", [IS_AT_MOST] = "<=", [IS_MULTIPLE] = "%", [IS_NOT_NEGATIVE] = ">="};
    const struct step_key *key = &draft->step->key;
    bool is_multiple = key->result.relation == IS_MULTIPLE;
    if (!draft->wording.variable)
        return;
    draft_require_objects(draft);
    if (variable_of(draft->writer, draft->place)->may_be_missing && variable_blank(draft->place))
        draft_require(draft, variable_test(draft->place, draft->wording.variable).text);
    draft_open(draft);
    writer_line(draft->writer, "EXPECT(%s%s %s %s%s, %s);", is_multiple ? "(u64)" : "",
                variable_field(draft->writer, draft->place, key->result.output).text, signs[key->result.relation],
                word_bound(draft).text, is_multiple ? " == 0" : "", draft_rule_name(draft->step->rule).text);
}

void draft_write_review(struct draft *draft) {
    draft_open(draft);
    writer_line(draft->writer, "review_check(%u);", draft->writer->variables[draft->step->key.subject].number);
}

/* A check reads its range wherever it has no piece. If some pieces were left out, that may be in any round. */
const struct step *draft_read_step(const struct writer *writer, const struct place *place) {
    const struct step *read = NULL;
    bool lacks_some = false;
    ARRAY_EACH (step, place->steps) {
        bool is_written = steps_is_written(writer, place, step);
        if (step->key.kind == STEP_PIECE && is_written && step->count == draft_call_step(place)->count && !read)
            return NULL;
        lacks_some |= step->key.kind == STEP_PIECE && !is_written;
        read = step->key.kind == STEP_READ ? step : read;
    }
    return lacks_some ? draft_call_step(place) : read;
}
