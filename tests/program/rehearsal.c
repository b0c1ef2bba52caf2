#include "tests/program/rehearsal.h"

#include "lib/base/units.h"
#include "lib/program/model/toolkit.h"
#include "tests/test.h"

#include <inttypes.h>

struct player {
    struct rehearsal *rehearsal;
    struct model model;
    struct bindings bindings;
    struct call call, wait;
    uint64_t next_address;
};

struct rehearsal rehearsal_for(enum vendor vendor, int version, uint64_t granularity) {
    return (struct rehearsal){{vendor, version, 3, FEATURE_ALL, granularity, 4096, 64 * GIB, GIB, .peers = {2, 1}}};
}

static uint64_t right_result(struct player *player, const struct call *call) {
    const struct object *object = call_object(call, ARG_ADDR);
    const struct mapping *mapping =
        object ? object_mapping_at(object, call_value(call, ARG_ADDR) - object->value) : NULL;
    uint64_t device = call_value(call, ARG_DEVICE);
    if (call->op == OP_RETAIN && mapping)
        return mapping->handle->value;
    if (call->op == OP_GET_ACCESS && mapping && device < MAX_DEVICES)
        return (mapping->readers >> device & 1) | (mapping->writers >> device & 1) << 1;
    const struct model *model = &player->model;
    switch (call->op) {
    case OP_GRANULARITY:
        return model->target.granularity;
    case OP_HANDLE_PROPERTIES:
        return ALLOCATION_PINNED;
    case OP_CAN_ACCESS_PEER:
        return device < MAX_DEVICES && model_can_reach(model, (int)device, (int32_t)call_value(call, ARG_PEER));
    case OP_POOL_GET:
        return call_value(call, ARG_ATTRIBUTE) == POOL_THRESHOLD ? model->pools[device % MAX_DEVICES].threshold : TIB;
    case OP_STREAM_QUERY:
    case OP_EVENT_QUERY:
        return call->must_be_ready;
    default:
        return player->next_address += 64 * GIB;
    }
}

static void set_right_fields(struct call *call) {
    if (call->op == OP_MALLOC_PITCH) {
        call->fields[0] = (call_value(call, ARG_WIDTH) + 255) / 256 * 256;
        call->fields[1] = call->fields[0] * call_value(call, ARG_HEIGHT);
    } else if (call->op == OP_HANDLE_PROPERTIES && call_object(call, ARG_HANDLE)) {
        call->fields[0] = LOCATION_DEVICE;
        call->fields[1] = (uint64_t)call_object(call, ARG_HANDLE)->device;
    }
}

static void describe_expected(struct rehearsal *rehearsal, const struct call *call) {
    text_clear(&rehearsal->expected);
    rehearsal->bytes_asked += call_value(call, ARG_SIZE);
    ARRAY_EACH (content, call->expected) {
        rehearsal->bytes_expected += content->end - content->start;
        text_print(&rehearsal->expected, "%s%" PRIu64 "-%" PRIu64, rehearsal->expected.length ? " " : "",
                   content->start, content->end);
        if (content->tag < 256)
            text_print(&rehearsal->expected, ":byte%" PRIu64, content->tag);
        else
            text_print(&rehearsal->expected, ":seed%" PRIu64 "@%" PRIu64, content->tag - 256, content->origin);
    }
}

static void wait_for(struct player *player, int device) {
    call_reset(&player->wait, OP_DEVICE_SYNC);
    player->wait.device = device;
    model_judge(&player->model, &player->wait);
    model_begin(&player->model, &player->wait);
    model_finish(&player->model, &player->wait);
}

static void play(struct player *player, struct call *call) {
    struct rehearsal *rehearsal = player->rehearsal;
    call->tag = 256 + call_value(call, ARG_SEED);
    while (!call->skip && (model_judge(&player->model, call), !call->skip && call->wait_for_device != NO_DEVICE)) {
        wait_for(player, call->wait_for_device);
        rehearsal->added_waits++;
    }
    rehearsal->skips[call->skip]++;
    if (call->skip)
        return;
    rehearsal->rules[call->rule]++;
    rehearsal->ops[call->op]++;
    rehearsal->classes[outcome_class(call->ruling.outcome)]++;
    model_begin(&player->model, call);
    if (call->op == OP_CHECK)
        describe_expected(rehearsal, call);
    call->status = call->ruling.outcome != MUST_SUCCEED;
    call->result = right_result(player, call);
    set_right_fields(call);
    if (rehearsal->tamper)
        rehearsal->tamper(call);
    model_finish(&player->model, call);
    if (!rehearsal->tamper)
        assert_int_equal(call->breach, BREACH_NONE);
    if (player->model.device_bytes > rehearsal->peak_device_bytes)
        rehearsal->peak_device_bytes = player->model.device_bytes;
}

static void clean_up(struct player *player) {
    for (int device; (device = model_busy_device(&player->model)) != NO_DEVICE;)
        wait_for(player, device);
    while (model_next_cleanup(&player->model, &player->call, true)) {
        play(player, &player->call);
        if (player->call.skip || player->call.status)
            model_abandon(&player->model, &player->call);
    }
    player->rehearsal->left_alive += player->model.device_bytes + player->model.host_bytes;
}

static void play_section(struct player *player, const struct section *section) {
    struct rehearsal *rehearsal = player->rehearsal;
    struct cursor cursor = {section};
    struct call *call = &player->call;
    call->device = 0;
    call->thread = section->thread;
    for (const struct statement *statement; (statement = cursor_next(&cursor));) {
        bindings_evaluate(&player->bindings, statement, call);
        if (statement->op == OP_REPEAT)
            cursor_enter_loop(&cursor, call);
        if (statement->op == OP_REPEAT || statement->op == OP_END)
            continue;
        play(player, call);
        bindings_assign(&player->bindings, statement, call);
        if (statement->op == OP_CLEAN_UP)
            clean_up(player);
        rehearsal->rule = call->rule;
        rehearsal->skip = call->skip;
        rehearsal->breach = call->breach;
        rehearsal->trusted = call->trusted;
    }
    while (model_next_capture_end(&player->model, call))
        play(player, call);
}

void rehearse(struct rehearsal *rehearsal, const char *lines) {
    struct text text = {0};
    struct program program;
    struct error error;
    program_print_header(&text);
    text_print(&text, "%s", lines);
    for (char *at = text.bytes; (at = strchr(at, ';'));)
        *at = '\n';
    if (!program_parse(&program, "test", text.bytes, text.length, &error))
        fail_msg("%s", error.message);
    struct player *player = memory_new(1, sizeof *player);
    player->rehearsal = rehearsal;
    model_init(&player->model, &rehearsal->target, (unsigned)program.sections.count);
    bindings_init(&player->bindings, &program, rehearsal->target.granularity);
    ARRAY_EACH (section, program.sections)
        play_section(player, section);
    clean_up(player);
    call_free(&player->call);
    call_free(&player->wait);
    bindings_free(&player->bindings);
    model_free(&player->model);
    free(player);
    program_free(&program);
    text_free(&text);
}
