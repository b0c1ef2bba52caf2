/* The calls: the program's own, the waits, and those of the clean-up. */
#include "repro/emit/draft.h"

#include <inttypes.h>

static void write_worded(struct draft *draft) {
    enum operation_id op = draft->wording.op;
    const struct step_key *key = &draft->step->key;
    if (operation_get(op)->destroys == ARG_HANDLE && draft->writer->probes_handles &&
        draft_judgement(draft) == JUDGE_SUCCESS)
        draft_write_form(draft,
                         phrase_of("map_once_more($handle, %s, %" PRIu64 ")",
                                   values_amount(draft->writer, key->size).text, key->device)
                             .text,
                         JUDGE_SUCCESS, RULE_MAP_OK);
    calls_print(draft->writer, &draft->wording, &draft->call);
    if ((operation_get(op)->host_only && operation_get(op)->destroys) || operation_get(op)->family == FAMILY_CONTROL)
        writer_line(draft->writer, "%s;", text_string(&draft->call));
    else
        draft_write_judged(draft, draft_judgement(draft), draft->step->rule);
    text_clear(&draft->call);
}

void draft_write_wait(struct draft *draft) {
    calls_word(draft->writer, &draft->wording, draft->step->key.op, NULL);
    draft_open(draft);
    if (draft->writer->plan->world.devices > 1)
        text_print(&draft->call, "synchronize_device(%" PRIu64 ")", draft->step->key.value);
    else
        calls_print(draft->writer, &draft->wording, &draft->call);
    draft_write_judged(draft, draft_usual_judgement(draft), RULE_OK);
}

static void write_dropping(struct draft *draft) {
    if (draft->writer->tracks_ranges[draft->process_number] && operation_get(draft->wording.op)->destroys == ARG_ADDR &&
        draft_judgement(draft) == JUDGE_SUCCESS)
        writer_line(draft->writer, "%s", draft_expand(draft, "drop_range($addr);").text);
}

static struct phrase made_size(const struct draft *draft) {
    if (!operation_get(draft->wording.op)->is_pitched)
        return draft->wording.values[ARG_SIZE];
    return phrase_of("%s * %s", variable_field(draft->writer, draft->place, 1).text,
                     draft_expand(draft, "@height").text);
}

static void write_holding(struct draft *draft) {
    struct writer *writer = draft->writer;
    enum operation_id op = draft->wording.op;
    const char *name = draft->wording.variable;
    bool watches = writer->watches_results && !writer->has_unjudged_calls[draft->process_number] &&
                   !variable_of(writer, draft->place)->may_be_missing;
    struct phrase size = made_size(draft);
    struct phrase rule = draft_rule_name(draft->step->rule);
    if (watches && operation_get(op)->result == TYPE_ADDRESS)
        writer_line(writer, "EXPECT(%s && hold_range(%s, %s), %s);", name, name, size.text, rule.text);
    else if (watches && variable_blank(draft->place) && operation_get(op)->result != TYPE_DESCRIPTOR)
        writer_line(writer, "EXPECT(%s != 0, %s);", name, rule.text);
    else if (writer->tracks_ranges[draft->process_number] && operation_get(op)->result == TYPE_ADDRESS)
        writer_line(writer, "hold_range(%s, %s);", name, size.text);
}

static void write_result_uses(struct draft *draft) {
    struct writer *writer = draft->writer;
    const struct place *place = draft->place;
    const struct variable *variable = variable_of(writer, place);
    bool is_pitched = operation_get(draft->wording.op)->is_pitched;
    if (is_pitched && place->number_is_used[2])
        writer_line(writer, "%s = %s;", variable_field(writer, place, 2).text, made_size(draft).text);
    for (unsigned field = 0; field <= MAX_FIELDS && writer->states_assumptions; field++)
        if (is_pitched ? field == 1 && (place->number_is_used[1] || place->number_is_used[2])
                       : place->number_is_used[field])
            writer_line(writer, "ASSUME(%s == %s);", variable_field(writer, place, field).text,
                        values_amount(writer, place->answers[field]).text);
    write_holding(draft);
    if (variable->is_kept)
        writer_line(writer, "%s_kept[%s] = %s;", variable->name, values_round(writer, place, UINT64_MAX, 0).text,
                    variable->name);
}

/* What softgpu sees in the driver, as far as the API tells: only a mapped address has access rights to ask for. */
static void write_probe(struct draft *draft) {
    bool maps = operation_get(draft->wording.op)->maps;
    struct phrase ends[] = {draft_expand(draft, "$addr"), draft_expand(draft, "$addr + @size - 1")};
    calls_word(draft->writer, &draft->wording, OP_GET_ACCESS, NULL);
    writer_line(draft->writer, "/* If that took effect, its first and last byte are %s now. */",
                maps ? "mapped" : "unmapped");
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        draft->wording.values[ARG_ADDR] = ends[i];
        calls_print(draft->writer, &draft->wording, &draft->call);
        draft_write_judged(draft, maps ? JUDGE_SUCCESS : JUDGE_FAILURE,
                           maps ? RULE_GETACCESS_OK : RULE_GETACCESS_UNMAPPED);
    }
}

static void write_fill(struct draft *draft) {
    struct phrase tag = phrase_of("PATTERN(%u, %s)", variable_of(draft->writer, draft->place)->number,
                                  values_round(draft->writer, draft->place, UINT64_MAX, 0).text);
    if (!calls_is_on_host(draft->writer, draft->place->statement))
        draft_write_form(
            draft, phrase_of("%s($addr, $size, %s, $stream)", operation_get(draft->wording.op)->name, tag.text).text,
            draft_judgement(draft), draft->step->rule);
    else
        writer_line(draft->writer, "%s, %s);", draft_expand(draft, "fill_on_host($addr, $size").text, tag.text);
}

static void write_passing(struct draft *draft) {
    unsigned channel = writer_channel(draft->writer, draft->place);
    bool has_none = draft->step->key.judgement == JUDGE_FAILURE;
    if (draft->wording.op == OP_SEND)
        writer_line(draft->writer, "send_descriptor(%u, %s);", channel,
                    has_none ? "-1" : draft->wording.values[ARG_FD].text);
    else if (has_none && !(draft->process->calls_race && variable_is_declared(draft->place)))
        writer_line(draft->writer, "receive_descriptor(%u, NULL);", channel);
    else
        writer_line(draft->writer, "receive_descriptor(%u, &%s);", channel, draft->wording.variable);
}

static void write_capture_preparation(struct draft *draft) {
    if (draft->writer->launches_kernels)
        draft_write_form(draft, "load_kernels()", draft_usual_judgement(draft), RULE_OK);
    if (draft->process->has_checks && draft->writer->checks)
        draft_write_form(draft, "allocate_verdicts()", draft_usual_judgement(draft), RULE_OK);
}

void draft_write_call(struct draft *draft) {
    enum operation_id op = draft->wording.op;
    enum judgement judgement = draft_judgement(draft);
    draft_require_objects(draft);
    draft_require_vacancy(draft);
    draft_open(draft);
    write_dropping(draft);
    if (operation_get(op)->begins_capture)
        write_capture_preparation(draft);
    if (operation_get(op)->fills)
        write_fill(draft);
    else if (op == OP_SEND || op == OP_RECEIVE)
        write_passing(draft);
    else
        write_worded(draft);
    if (draft->wording.variable && draft->step->key.judgement != JUDGE_FAILURE)
        write_result_uses(draft);
    if (judgement == JUDGE_SUCCESS &&
        (draft->step->rule == RULE_UNMAP_MULTI ||
         (draft->writer->probes_mappings && (operation_get(op)->maps || operation_get(op)->unmaps))))
        write_probe(draft);
}

static void word_derived(struct draft *draft) {
    const struct writer *writer = draft->writer;
    const struct step_key *key = &draft->step->key;
    struct wording *wording = &draft->wording;
    enum parameter_id first = operation_subject(key->op);
    calls_word(writer, wording, key->op, NULL);
    wording->values[ARG_SIZE] = values_amount(writer, key->size);
    if (key->subject == NO_PLACE) {
        wording->values[first] = values_number(writer, first, (int64_t)key->start);
        return;
    }
    const struct variable *variable = &writer->variables[key->subject];
    struct phrase name = phrase_of("%s%s", variable->name, key->is_kept ? "_kept[round_kept]" : "");
    wording->values[first] = values_offset(writer, name.text, key->start);
    if (variable->may_be_missing)
        draft_require(draft, variable_test(&writer->plan->places.items[key->subject], name.text).text);
}

void draft_write_derived(struct draft *draft) {
    const struct step *step = draft->step;
    if (step->key.is_kept) {
        writer_line(draft->writer, "for (long round_kept = %" PRIu64 "; round_kept >= %" PRIu64 "; round_kept--) {",
                    step->last, step->first);
        draft->writer->indent++;
    }
    word_derived(draft);
    draft_open(draft);
    write_dropping(draft);
    write_worded(draft);
    draft_close(draft);
    if (step->key.is_kept) {
        draft->writer->indent--;
        writer_line(draft->writer, "}");
    }
}
