/* The calls: the program's own, the waits, and those of the clean-up. */
#include "repro/emit/emit_step.h"

#include <inttypes.h>

static void write_worded(struct emit_step *emit) {
    enum operation_id op = emit->wording.op;
    const struct step_key *key = &emit->step->key;
    if (operation_get(op)->destroys == ARG_HANDLE && emit->writer->probes_handles &&
        emit_step_judgement(emit) == JUDGE_SUCCESS)
        emit_step_write_form(emit,
                             phrase_of("map_once_more($handle, %s, %" PRIu64 ")",
                                       values_amount(emit->writer, key->size).text, key->device)
                                 .text,
                             JUDGE_SUCCESS, RULE_MAP_OK);
    if (variable_is_allocated_at_once(emit->writer, emit->info) && key->kind == STEP_CALL)
        return;
    calls_print(emit->writer, &emit->wording, &emit->call);
    if (operation_get(op)->destroys == ARG_FD && emit_step_judgement(emit) == JUDGE_SUCCESS)
        emit_step_write_expectation(emit, phrase_of("%s == 0", text_string(&emit->call)).text);
    else if ((operation_get(op)->host_only && operation_get(op)->destroys) ||
             operation_get(op)->family == FAMILY_CONTROL)
        writer_line(emit->writer, "%s;", text_string(&emit->call));
    else
        emit_step_write_judged(emit, emit_step_judgement(emit), emit->step->rule);
    text_clear(&emit->call);
}

void emit_step_write_wait(struct emit_step *emit) {
    calls_word(emit->writer, &emit->wording, emit->step->key.op, NULL);
    emit_step_open(emit);
    if (emit->writer->plan->world.devices > 1)
        text_print(&emit->call, "synchronize_device(%" PRIu64 ")", emit->step->key.value);
    else
        calls_print(emit->writer, &emit->wording, &emit->call);
    emit_step_write_judged(emit, emit_step_usual_judgement(emit), RULE_OK);
}

static void write_dropping(struct emit_step *emit) {
    if (emit->writer->tracks_ranges[emit->process_number] && operation_get(emit->wording.op)->destroys == ARG_ADDR &&
        emit_step_judgement(emit) == JUDGE_SUCCESS)
        writer_line(emit->writer, "%s", emit_step_expand(emit, "drop_range($addr);").text);
}

static struct phrase made_size(const struct emit_step *emit) {
    if (!operation_get(emit->wording.op)->is_pitched)
        return emit->wording.values[ARG_SIZE];
    return phrase_of("%s * %s", variable_field(emit->writer, emit->info, 1).text,
                     emit_step_expand(emit, "@height").text);
}

static void write_holding(struct emit_step *emit) {
    struct writer *writer = emit->writer;
    enum operation_id op = emit->wording.op;
    const char *name = emit->wording.variable;
    bool watches = writer->watches_results && !writer->resets && !writer->has_unjudged_calls[emit->process_number] &&
                   !variable_of(writer, emit->info)->may_be_missing;
    if (kind_get(operation_get(op)->makes)->is_view ||
        (operation_get(op)->result == TYPE_ADDRESS && operation_get(op)->family == FAMILY_IPC))
        return;
    struct phrase size = made_size(emit);
    if (watches && operation_get(op)->result == TYPE_ADDRESS)
        emit_step_write_expectation(emit, phrase_of("%s && hold_range(%s, %s)", name, name, size.text).text);
    else if (watches && variable_blank(emit->info) && operation_get(op)->result != TYPE_DESCRIPTOR)
        emit_step_write_expectation(emit, phrase_of("%s != 0", name).text);
    else if (writer->tracks_ranges[emit->process_number] && operation_get(op)->result == TYPE_ADDRESS)
        writer_line(writer, "hold_range(%s, %s);", name, size.text);
}

static void write_result_uses(struct emit_step *emit) {
    struct writer *writer = emit->writer;
    const struct statement_info *info = emit->info;
    const struct variable *variable = variable_of(writer, info);
    bool is_pitched = operation_get(emit->wording.op)->is_pitched;
    if (is_pitched && info->number_is_used[2])
        writer_line(writer, "%s = %s;", variable_field(writer, info, 2).text, made_size(emit).text);
    for (unsigned field = 0; field <= MAX_FIELDS && writer->states_assumptions; field++)
        if (is_pitched ? field == 1 && (info->number_is_used[1] || info->number_is_used[2])
                       : info->number_is_used[field])
            writer_line(writer,
                        writer_is_minimal(writer) ? "CHECK(%s == %s); /* What follows holds only for this value. */"
                                                  : "ASSUME(%s == %s);",
                        variable_field(writer, info, field).text, values_amount(writer, info->answers[field]).text);
    write_holding(emit);
    if (variable->is_kept)
        writer_line(writer, "%s_kept[%s] = %s;", variable->name, values_round(writer, info, UINT64_MAX, 0).text,
                    variable->name);
}

/* What softgpu sees in the driver, as far as the API tells: only a mapped address has access rights to ask for. */
static void write_probe(struct emit_step *emit) {
    bool maps = operation_get(emit->wording.op)->maps;
    struct phrase ends[] = {emit_step_expand(emit, "$addr"), emit_step_expand(emit, "$addr + @size - 1")};
    calls_word(emit->writer, &emit->wording, OP_GET_ACCESS, NULL);
    writer_line(emit->writer, "/* If that took effect, its first and last byte are %s now. */",
                maps ? "mapped" : "unmapped");
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        emit->wording.values[ARG_ADDR] = ends[i];
        calls_print(emit->writer, &emit->wording, &emit->call);
        emit_step_write_judged(emit, maps ? JUDGE_SUCCESS : JUDGE_FAILURE,
                               maps ? RULE_GETACCESS_OK : RULE_GETACCESS_UNMAPPED);
    }
}

static void write_fill(struct emit_step *emit) {
    struct phrase tag =
        values_tag(emit->writer, emit->info, values_round(emit->writer, emit->info, UINT64_MAX, 0).text, 0);
    if (!calls_is_on_host(emit->writer, emit->info->statement))
        emit_step_write_form(
            emit, phrase_of("%s($addr, $size, %s, $stream)", operation_get(emit->wording.op)->name, tag.text).text,
            emit_step_judgement(emit), emit->step->rule);
    else
        writer_line(emit->writer, "%s, %s);", emit_step_expand(emit, "fill_on_host($addr, $size").text, tag.text);
}

static void write_passing(struct emit_step *emit) {
    unsigned channel = writer_channel(emit->writer, emit->info);
    bool has_none = emit->step->key.judgement == JUDGE_FAILURE;
    if (emit->wording.op == OP_SEND)
        writer_line(emit->writer, "send_descriptor(%u, %s);", channel,
                    has_none ? "-1" : emit->wording.values[ARG_FD].text);
    else if (has_none && !(emit->process->calls_race && variable_is_declared(emit->info)))
        writer_line(emit->writer, "receive_descriptor(%u, NULL);", channel);
    else
        writer_line(emit->writer, "receive_descriptor(%u, &%s);", channel, emit->wording.variable);
}

static void write_capture_preparation(struct emit_step *emit) {
    if (emit->writer->launches_kernels)
        emit_step_write_form(emit, "load_kernels()", emit_step_usual_judgement(emit), RULE_OK);
    if (emit->process->has_checks && emit->writer->checks)
        emit_step_write_form(emit, "allocate_verdicts()", emit_step_usual_judgement(emit), RULE_OK);
}

void emit_step_write_call(struct emit_step *emit) {
    enum operation_id op = emit->wording.op;
    enum judgement judgement = emit_step_judgement(emit);
    emit_step_require_objects(emit);
    emit_step_require_vacancy(emit);
    emit_step_open(emit);
    write_dropping(emit);
    if (operation_get(op)->begins_capture)
        write_capture_preparation(emit);
    if (operation_get(op)->fills)
        write_fill(emit);
    else if (op == OP_SEND || op == OP_RECEIVE)
        write_passing(emit);
    else
        write_worded(emit);
    if (emit->wording.variable && emit->step->key.judgement != JUDGE_FAILURE)
        write_result_uses(emit);
    if (judgement == JUDGE_SUCCESS &&
        (emit->step->rule == RULE_UNMAP_MULTI ||
         (emit->writer->probes_mappings && (operation_get(op)->maps || operation_get(op)->unmaps))))
        write_probe(emit);
}

static void word_derived(struct emit_step *emit) {
    const struct writer *writer = emit->writer;
    const struct step_key *key = &emit->step->key;
    struct wording *wording = &emit->wording;
    enum parameter_id first = operation_subject(key->op);
    calls_word(writer, wording, key->op, NULL);
    wording->values[ARG_SIZE] = values_amount(writer, key->size);
    if (key->subject == NO_STATEMENT) {
        wording->values[first] = values_number(writer, first, (int64_t)key->start);
        return;
    }
    const struct variable *variable = &writer->variables[key->subject];
    struct phrase name = phrase_of("%s%s", variable->name, key->is_kept ? "_kept[round_kept]" : "");
    wording->values[first] = values_offset(writer, name.text, key->start);
    if (variable->may_be_missing)
        emit_step_require(emit, variable_test(&writer->plan->statements.items[key->subject], name.text).text);
}

void emit_step_write_derived(struct emit_step *emit) {
    const struct step *step = emit->step;
    if (step->key.is_kept) {
        writer_line(emit->writer, "for (long round_kept = %" PRIu64 "; round_kept >= %" PRIu64 "; round_kept--) {",
                    step->last, step->first);
        emit->writer->indent++;
    }
    word_derived(emit);
    emit_step_open(emit);
    write_dropping(emit);
    write_worded(emit);
    emit_step_close(emit);
    if (step->key.is_kept) {
        emit->writer->indent--;
        writer_line(emit->writer, "}");
    }
}
