/* What happens at one place, as C statements: the waits, the call with its check, and what is due after it. */
#include "repro/emit/writer.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* One step on its way into the file. */
struct draft {
    struct writer *writer;
    const struct place *place;
    const struct step *step;
    const struct process_plan *process;
    unsigned process_number;
    struct wording wording;
    struct text condition, call;
};

struct phrase steps_rule_name(enum rule_id rule) {
    struct phrase name = phrase_of("RULE_%s", rule_get(rule)->id);
    for (char *at = name.text; *at; at++)
        *at = (char)(isalnum((unsigned char)*at) ? toupper((unsigned char)*at) : '_');
    return name;
}

static bool is_regular(const struct writer *writer, const struct place *place, const struct step *step) {
    return plan_regularity(writer->plan, place, step) != IRREGULAR;
}

/* One more wait does no harm. A call is made in every round in which it might be, since its process is then in doubt.
 */
bool steps_is_written(const struct writer *writer, const struct place *place, const struct step *step) {
    const struct process_plan *process = plan_process_of(writer->plan, place);
    switch (step->key.kind) {
    case STEP_PIECE:
        /* Bytes that stay behind as a loop goes on are another step in each round. */
        return is_regular(writer, place, step) && !process->data_races &&
               (step->first < 2 || step->first != step->last || step->last + 1 == plan_rounds(writer->plan, place));
    case STEP_REVIEW:
        return is_regular(writer, place, step) && !process->data_races;
    case STEP_RESULT:
        return is_regular(writer, place, step) && !process->calls_race;
    case STEP_DERIVED:
        return !process->calls_race && !place->is_cleanup_irregular;
    default:
        return true;
    }
}

static void require(struct draft *draft, const char *condition) {
    text_print(&draft->condition, "%s%s", draft->condition.length ? " && " : "", condition);
}

static void require_range(struct draft *draft, const char *counter, uint64_t low, uint64_t high, uint64_t times) {
    if (low == high && times > 1)
        require(draft, phrase_of("%s == %" PRIu64, counter, low).text);
    if (low != high && low)
        require(draft, phrase_of("%s >= %" PRIu64, counter, low).text);
    if (low != high && high + 1 < times)
        require(draft, phrase_of("%s <= %" PRIu64, counter, high).text);
}

static void require_rounds(struct draft *draft) {
    const struct plan *plan = draft->writer->plan;
    const struct place *place = draft->place;
    const struct step *step = draft->step;
    if (plan_regularity(plan, place, step) == IN_A_RUN) {
        require_range(draft, values_round(draft->writer, place, UINT64_MAX, 0).text, step->first, step->last,
                      plan_rounds(plan, place));
        return;
    }
    for (unsigned level = 0; level < place->depth; level++)
        require_range(draft, values_counter(level), step->low.at[level], step->high.at[level],
                      plan->places.items[place->loops[level]].times);
}

static void require_objects(struct draft *draft) {
    for (const enum parameter_id *id = operation_get(draft->wording.op)->parameters; *id; id++) {
        const struct place *maker = values_maker(draft->writer, draft->wording.statement, *id);
        if (maker && variable_of(draft->writer, maker)->may_be_missing && draft->wording.op != OP_SEND)
            require(draft, variable_test(maker, variable_of(draft->writer, maker)->name).text);
    }
}

static struct phrase expanded(const struct draft *draft, const char *form) {
    struct text text = {0};
    calls_expand(draft->writer, &draft->wording, form, &text);
    struct phrase phrase = phrase_of("%s", text_string(&text));
    text_free(&text);
    return phrase;
}

static void require_vacancy(struct draft *draft) {
    enum operation_id op = draft->wording.op;
    for (enum parameter_id side = ARG_ADDR; side <= ARG_SRC && draft->step->strays; side++) {
        if (!operation_takes(op, side))
            continue;
        const char *prefix = side == ARG_ADDR ? "" : side == ARG_DST ? "dst_" : "src_";
        const struct place *maker = values_maker(draft->writer, draft->wording.statement, side);
        struct phrase extent =
            operation_takes(op, ARG_DEPTH)   ? phrase_of("(u64)@%spitch * @%srows * @depth", prefix, prefix)
            : operation_takes(op, ARG_WIDTH) ? phrase_of("(u64)@%spitch * @height", prefix)
                                             : phrase_of(operation_takes(op, ARG_SIZE) ? "$size" : "1");
        require(draft,
                phrase_of("is_vacant(%s, %s, %s)", draft->wording.values[side].text, expanded(draft, extent.text).text,
                          maker && !(draft->step->stale >> side & 1) ? variable_of(draft->writer, maker)->name : "0")
                    .text);
    }
}

static void open_block(struct draft *draft) {
    if (!draft->condition.length)
        return;
    writer_line(draft->writer, "if (%s) {", text_string(&draft->condition));
    draft->writer->indent++;
}

static void close_block(struct draft *draft) {
    if (draft->condition.length) {
        draft->writer->indent--;
        writer_line(draft->writer, "}");
    }
    text_clear(&draft->condition);
}

static enum judgement judgement_of(const struct draft *draft) {
    return draft->process->calls_race ? JUDGE_NOTHING : (enum judgement)draft->step->key.judgement;
}

static void write_judged(struct draft *draft, enum judgement judgement, enum rule_id rule) {
    bool is_open = rule_ruling(rule, draft->writer->plan->world.vendor, 0).outcome >= UNSPECIFIED;
    struct phrase why = judgement == JUDGE_NOTHING && !is_open ? phrase_of("IN_DOUBT") : steps_rule_name(rule);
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

static void write_form(struct draft *draft, const char *form, enum judgement judgement, enum rule_id rule) {
    calls_expand(draft->writer, &draft->wording, form, &draft->call);
    write_judged(draft, judgement, rule);
}

static void write_worded(struct draft *draft) {
    enum operation_id op = draft->wording.op;
    const struct step_key *key = &draft->step->key;
    if (op == OP_RELEASE && draft->writer->probes_handles && judgement_of(draft) == JUDGE_SUCCESS)
        write_form(draft,
                   phrase_of("map_once_more($handle, %s, %" PRIu64 ")", values_amount(draft->writer, key->size).text,
                             key->device)
                       .text,
                   JUDGE_SUCCESS, RULE_MAP_OK);
    calls_print(draft->writer, &draft->wording, &draft->call);
    if (op == OP_CLOSE || op == OP_PAGEABLE_FREE || operation_get(op)->family == FAMILY_CONTROL)
        writer_line(draft->writer, "%s;", text_string(&draft->call));
    else
        write_judged(draft, judgement_of(draft), draft->step->rule);
    text_clear(&draft->call);
}

/* For the calls that the file adds, whose own judgement may differ from round to round. */
static enum judgement usual_judgement(const struct draft *draft) {
    return draft->process->is_undefined || draft->process->calls_race ? JUDGE_NOTHING : JUDGE_SUCCESS;
}

static void write_wait(struct draft *draft) {
    calls_word(draft->writer, &draft->wording, OP_DEVICE_SYNC, NULL);
    open_block(draft);
    if (draft->writer->plan->world.devices > 1)
        text_print(&draft->call, "synchronize_device(%" PRIu64 ")", draft->step->key.value);
    else
        calls_print(draft->writer, &draft->wording, &draft->call);
    write_judged(draft, usual_judgement(draft), RULE_OK);
}

static bool frees_range(enum operation_id op) {
    return op == OP_ADDRESS_FREE || (operation_get(op)->family == FAMILY_ALLOCATION && operation_takes(op, ARG_ADDR));
}

static void write_dropping(struct draft *draft) {
    if (draft->writer->tracks_ranges[draft->process_number] && frees_range(draft->wording.op) &&
        judgement_of(draft) == JUDGE_SUCCESS)
        writer_line(draft->writer, "%s", expanded(draft, "drop_range($addr);").text);
}

static void write_holding(struct draft *draft) {
    struct writer *writer = draft->writer;
    enum operation_id op = draft->wording.op;
    const char *name = draft->wording.variable;
    bool watches = writer->watches_results && !writer->has_unjudged_calls[draft->process_number] &&
                   !variable_of(writer, draft->place)->may_be_missing;
    struct phrase size = expanded(draft, op == OP_MALLOC_PITCH ? "$result_pitch * @height" : "$size");
    struct phrase rule = steps_rule_name(draft->step->rule);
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
    if (draft->wording.op == OP_MALLOC_PITCH && place->number_is_used[2])
        writer_line(writer, "%s", expanded(draft, "$result_size = $result_pitch * @height;").text);
    for (unsigned field = 0; field <= MAX_FIELDS && writer->states_assumptions; field++)
        if (draft->wording.op == OP_MALLOC_PITCH ? field == 1 && (place->number_is_used[1] || place->number_is_used[2])
                                                 : place->number_is_used[field])
            writer_line(writer, "ASSUME(%s == %s);", variable_field(writer, place, field).text,
                        values_amount(writer, place->answers[field]).text);
    write_holding(draft);
    if (variable->is_kept)
        writer_line(writer, "%s_kept[%s] = %s;", variable->name, values_round(writer, place, UINT64_MAX, 0).text,
                    variable->name);
}

/* What softgpu sees from beneath, as far as the API tells: only a mapped address has access rights to ask for. */
static void write_probe(struct draft *draft) {
    bool maps = draft->wording.op == OP_MAP;
    struct phrase ends[] = {expanded(draft, "$addr"), expanded(draft, "$addr + @size - 1")};
    calls_word(draft->writer, &draft->wording, OP_GET_ACCESS, NULL);
    draft->wording.variable = "(unsigned long long){0}";
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        draft->wording.values[ARG_ADDR] = ends[i];
        calls_print(draft->writer, &draft->wording, &draft->call);
        write_judged(draft, maps ? JUDGE_SUCCESS : JUDGE_FAILURE, maps ? RULE_GETACCESS_OK : RULE_GETACCESS_UNMAPPED);
    }
}

static void write_fill(struct draft *draft) {
    struct phrase tag = phrase_of("PATTERN(%u, %s)", variable_of(draft->writer, draft->place)->number,
                                  values_round(draft->writer, draft->place, UINT64_MAX, 0).text);
    if (!calls_is_on_host(draft->writer, draft->place->statement))
        write_form(draft,
                   phrase_of("%s($addr, $size, %s, $stream)", operation_get(draft->wording.op)->name, tag.text).text,
                   judgement_of(draft), draft->step->rule);
    else
        writer_line(draft->writer, "%s, %s);", expanded(draft, "fill_on_host($addr, $size").text, tag.text);
}

static void write_passing(struct draft *draft) {
    unsigned channel = writer_channel(draft->writer, draft->place);
    bool has_none = draft->step->key.judgement == JUDGE_FAILURE;
    if (draft->wording.op == OP_SEND)
        writer_line(draft->writer, "send_descriptor(%u, %s);", channel,
                    has_none ? "-1" : draft->wording.values[ARG_FD].text);
    else if (has_none)
        writer_line(draft->writer, "receive_descriptor(%u, false);", channel);
    else if (!draft->place->is_used && !variable_of(draft->writer, draft->place)->is_cleaned_up)
        writer_line(draft->writer, "receive_descriptor(%u, true);", channel);
    else
        writer_line(draft->writer, "%s = receive_descriptor(%u, true);", draft->wording.variable, channel);
}

static void write_capture_preparation(struct draft *draft) {
    if (draft->writer->launches_kernels)
        write_form(draft, "load_kernels()", usual_judgement(draft), RULE_OK);
    if (draft->process->has_checks && draft->writer->checks)
        write_form(draft, "allocate_verdicts()", usual_judgement(draft), RULE_OK);
}

static void write_call(struct draft *draft) {
    enum operation_id op = draft->wording.op;
    enum judgement judgement = judgement_of(draft);
    require_objects(draft);
    require_vacancy(draft);
    open_block(draft);
    write_dropping(draft);
    if (op == OP_CAPTURE_BEGIN)
        write_capture_preparation(draft);
    if (op == OP_FILL || op == OP_CALLBACK_FILL)
        write_fill(draft);
    else if (op == OP_SEND || op == OP_RECEIVE)
        write_passing(draft);
    else
        write_worded(draft);
    if (draft->wording.variable && draft->step->key.judgement != JUDGE_FAILURE)
        write_result_uses(draft);
    if (judgement == JUDGE_SUCCESS &&
        (draft->step->rule == RULE_UNMAP_MULTI || (draft->writer->probes_mappings && (op == OP_MAP || op == OP_UNMAP))))
        write_probe(draft);
}

static const struct step *call_step_of(const struct place *place) {
    const struct step *found = NULL;
    ARRAY_EACH (step, place->steps)
        if (step->key.kind == STEP_CALL && (!found || step->key.judgement == JUDGE_NOTHING))
            found = step;
    return found;
}

static void write_checking(struct draft *draft, unsigned number, const char *what) {
    const struct step *call = call_step_of(draft->place);
    draft->step = call;
    require_objects(draft);
    require_vacancy(draft);
    open_block(draft);
    if (calls_is_on_host(draft->writer, draft->place->statement)) {
        writer_line(draft->writer, "CHECK_ON_HOST(%s);", what);
        return;
    }
    text_print(&draft->call, "%s(%u, %s, %s)", operation_get(draft->wording.op)->name, number, what,
               draft->wording.values[ARG_STREAM].text);
    write_judged(draft, judgement_of(draft), call->rule);
}

static void write_piece(struct draft *draft) {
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
static void write_read(struct draft *draft) {
    write_checking(draft, 0, expanded(draft, "$addr, $size, BYTE(0), 0").text);
}

static void write_result(struct draft *draft) {
    static const char *const forms[OP_COUNT][2] = {
        [OP_RESERVE] = {"(u64)$result % @align == 0"},
        [OP_RETAIN] = {"$result == "},
        [OP_GET_ACCESS] = {"$result == "},
        [OP_HANDLE_PROPERTIES] = {"$result.type == 1 && $result.location.type == 1 && $result.location.id == "},
        [OP_POOL_GET] = {"$result == ", "$result >= "},
        [OP_GRANULARITY] = {"$result == GRAN", "$result != 0"},
        [OP_STREAM_QUERY] = {"$result == 1"},
        [OP_EVENT_QUERY] = {"$result == 1"},
        [OP_DEVICE_COUNT] = {"$result > 0"},
        [OP_MEM_INFO] = {"$result.free <= $result.total"},
        [OP_MALLOC_PITCH] = {"$result_pitch >= $width"},
        [OP_EXPORT] = {"$result >= 0"},
    };
    const struct step_key *key = &draft->step->key;
    const char *form = forms[key->op][key->start];
    struct phrase value = key->subject == NO_PLACE ? values_amount(draft->writer, key->value)
                                                   : phrase_of("%s", draft->writer->variables[key->subject].name);
    if (!draft->wording.variable)
        return;
    require_objects(draft);
    if (variable_of(draft->writer, draft->place)->may_be_missing && variable_blank(draft->place))
        require(draft, variable_test(draft->place, draft->wording.variable).text);
    open_block(draft);
    writer_line(draft->writer, "EXPECT(%s%s, %s);", expanded(draft, form).text,
                form[strlen(form) - 1] == ' ' ? value.text : "", steps_rule_name(draft->step->rule).text);
}

static void word_derived(struct draft *draft) {
    const struct writer *writer = draft->writer;
    const struct step_key *key = &draft->step->key;
    struct wording *wording = &draft->wording;
    enum parameter_id first = key->op == OP_POOL_THRESHOLD ? ARG_DEVICE : operation_get(key->op)->parameters[0];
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
        require(draft, variable_test(&writer->plan->places.items[key->subject], name.text).text);
}

static void write_derived(struct draft *draft) {
    const struct step *step = draft->step;
    if (step->key.is_kept) {
        writer_line(draft->writer, "for (long round_kept = %" PRIu64 "; round_kept >= %" PRIu64 "; round_kept--) {",
                    step->last, step->first);
        draft->writer->indent++;
    }
    word_derived(draft);
    open_block(draft);
    write_dropping(draft);
    write_worded(draft);
    close_block(draft);
    if (step->key.is_kept) {
        draft->writer->indent--;
        writer_line(draft->writer, "}");
    }
}

static void write_review(struct draft *draft) {
    open_block(draft);
    writer_line(draft->writer, "review_check(%u);", draft->writer->variables[draft->step->key.subject].number);
}

static void write_step(struct draft *draft, const struct step *step, void (*write)(struct draft *)) {
    const struct statement *statement = draft->place->statement;
    draft->step = step;
    calls_word(draft->writer, &draft->wording, statement ? statement->op : OP_NONE, statement);
    if (statement && operation_get(statement->op)->result && !statement->null_output)
        draft->wording.variable = variable_of(draft->writer, draft->place)->name;
    if (!step->key.is_kept)
        require_rounds(draft);
    write(draft);
    close_block(draft);
}

/* A check reads its range wherever it has no piece. If some pieces were left out, that may be in any round. */
static const struct step *read_step_of(const struct writer *writer, const struct place *place) {
    const struct step *read = NULL;
    bool lacks_some = false;
    ARRAY_EACH (step, place->steps) {
        bool is_written = steps_is_written(writer, place, step);
        if (step->key.kind == STEP_PIECE && is_written && step->count == call_step_of(place)->count && !read)
            return NULL;
        lacks_some |= step->key.kind == STEP_PIECE && !is_written;
        read = step->key.kind == STEP_READ ? step : read;
    }
    return lacks_some ? call_step_of(place) : read;
}

static bool is_passed_over(const struct draft *draft, const struct step *step) {
    enum operation_id op = step->key.op;
    if (step->key.kind != STEP_CALL)
        return step->key.kind == STEP_READ;
    if (draft->process->calls_race && step != call_step_of(draft->place))
        return true;
    /* Amid a race the file's own code must touch nothing that may be gone. */
    if (draft->process->calls_race && (op == OP_PAGEABLE_FREE || op == OP_CLOSE || op == OP_CALLBACK_FILL ||
                                       calls_is_on_host(draft->writer, draft->place->statement)))
        return true;
    return op == OP_CHECK || op == OP_CALLBACK_CHECK || op == OP_CLEAN_UP || op == OP_ALLOW_OOM;
}

/* Each loop over kept objects runs to its end, so every mapping must go before the first reservation does. */
static unsigned pass_of(const struct place *place, const struct step *step) {
    bool is_early = step->key.op == OP_UNMAP && place->has_kept_objects;
    return 2 * (unsigned)step->key.kind + !is_early;
}

void steps_write(struct writer *writer, const struct place *place) {
    static void (*const writers[])(struct draft *) = {
        [STEP_WAIT] = write_wait,     [STEP_CALL] = write_call,       [STEP_PIECE] = write_piece,
        [STEP_RESULT] = write_result, [STEP_DERIVED] = write_derived, [STEP_LAST_WAIT] = write_wait,
        [STEP_REVIEW] = write_review};
    struct draft *draft = memory_new(1, sizeof *draft);
    draft->writer = writer;
    draft->place = place;
    draft->process = plan_process_of(writer->plan, place);
    draft->process_number = writer->plan->program->sections.items[place->section].process;
    const struct step *read = read_step_of(writer, place);
    for (unsigned pass = 0; pass < 2 * COUNT_OF(writers); pass++) {
        ARRAY_EACH (step, place->steps)
            if (pass_of(place, step) == pass && steps_is_written(writer, place, step) && !is_passed_over(draft, step))
                write_step(draft, step, writers[step->key.kind]);
        if (pass == 2 * STEP_READ && read && !calls_is_on_host(writer, place->statement) &&
            !(draft->process->calls_race && place->statement->op == OP_CALLBACK_CHECK))
            write_step(draft, read, write_read);
    }
    text_free(&draft->condition);
    text_free(&draft->call);
    free(draft);
}
