/* Reading back what a stream or an event was made with, and a stream's policy. */
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(STREAM_ASK) = {"stream-query.ok", "a stream that the program has made", OK(TESTS), OK(CUDA), .distinct = true};
RULE(STREAM_ASK_NULL) = {"stream-query.null", "the null stream", OK(CUDA), OK(CUDA), .distinct = true};
RULE(STREAM_ASK_LEGACY) = {"stream-query.legacy", "the legacy stream", OK(HEADER), OK(CUDA), .distinct = true};
RULE(ELAPSED_OK) = {"elapsed.finished", "two timed events that have happened", OK(TESTS), OK(CUDA), .distinct = true};
RULE(ELAPSED_PENDING) = {"elapsed.pending", "an event that may not have happened yet", ANY, ANY, .keeps_objects = true};
RULE(ELAPSED_UNTIMED) = {"elapsed.untimed", "an event that has no timing, or was never recorded", FAIL(TESTS, EHANDLE),
                         FAIL(CUDA, EHANDLE)};

PARAMETER(START) = {"start", TYPE_EVENT};
PARAMETER(FROM_STREAM) = {"from", TYPE_STREAM};
PARAMETER(WAITING) = {"policy", TYPE_NUMBER, .narrow = true,
                      KEYWORDS({"auto", 1, {"hipSyncPolicyAuto", "CU_SYNC_POLICY_AUTO"}},
                               {"spin", 2, {"hipSyncPolicySpin", "CU_SYNC_POLICY_SPIN"}},
                               {"yield", 3, {"hipSyncPolicyYield", "CU_SYNC_POLICY_YIELD"}},
                               {"blocking", 4, {"hipSyncPolicyBlockingSync", "CU_SYNC_POLICY_BLOCKING_SYNC"}})};

static void judge_ask(struct model *model, struct call *call) {
    bool is_legacy = !call_object(call, ARG_STREAM) && call_value(call, ARG_STREAM) == STREAM_LEGACY;
    model_judge_as(model, call,
                   is_legacy                      ? RULE_STREAM_ASK_LEGACY
                   : call_value(call, ARG_STREAM) ? RULE_STREAM_ASK
                                                  : RULE_STREAM_ASK_NULL);
}

static void expect_flags(const struct model *model, struct call *call) {
    (void)model;
    if (call_object(call, ARG_STREAM))
        call_expect(call, (struct expectation){"the flags", IS_EQUAL, call_object(call, ARG_STREAM)->flags});
}

static void expect_device(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the device", IS_EQUAL, (uint64_t)call->stream->device});
}

static void expect_setting(const struct model *model, struct call *call, enum parameter_id key, unsigned output) {
    const struct object *stream = call_object(call, ARG_STREAM);
    if (stream)
        model_expect_setting(model, call, &stream->settings, key);
    if (call->expectation_count)
        call->expectations[0].output = output;
}

static void expect_priority(const struct model *model, struct call *call) {
    expect_setting(model, call, ARG_PRIORITY, 0);
}

static void expect_mask(const struct model *model, struct call *call) {
    expect_setting(model, call, ARG_MASK, 0);
}

static void expect_policy(const struct model *model, struct call *call) {
    expect_setting(model, call, ARG_WAITING, 1);
}

/* A setting of the null stream's would outlast the program. */
static void judge_policy(struct model *model, struct call *call) {
    judge_ask(model, call);
    if (!call_object(call, ARG_STREAM) ||
        (operation_takes(call->op, ARG_WAITING) && call_value(call, ARG_WAITING) - 1 > 3))
        call->skip = SKIP_OCCUPIED;
}

/* CUDA copies the priority too. */
static void finish_policy(struct model *model, struct call *call) {
    (void)model;
    struct settings *settings = &call_object(call, ARG_STREAM)->settings;
    const struct object *from = call_object(call, ARG_FROM_STREAM);
    const uint64_t *given = from ? settings_find(&from->settings, ARG_WAITING) : &call->arguments[ARG_WAITING].value;
    uint64_t policy = given ? *given : 0;
    if (from)
        settings->list.count = 0;
    if (policy)
        settings_put(settings, ARG_WAITING, policy);
}

static bool has_time(const struct object *event) {
    return event->used && !(event->flags & EVENT_UNTIMED);
}

static void judge_elapsed(struct model *model, struct call *call) {
    const struct object *start = call_object(call, ARG_START), *stop = call_object(call, ARG_EVENT);
    if (!model_judge_as(model, call, RULE_ELAPSED_OK))
        return;
    if (start->capture || stop->capture || start->device != stop->device ||
        (start->flags | stop->flags) & EVENT_INTERPROCESS)
        call->rule = RULE_OTHER_DEVICE;
    else if (start->pending || stop->pending || start->is_of_graph || stop->is_of_graph)
        call->rule = RULE_ELAPSED_PENDING;
    else if (!has_time(start) || !has_time(stop))
        call->rule = RULE_ELAPSED_UNTIMED;
}

/* The result is the bits of a float, so this says that it is finite and not negative. */
static void expect_elapsed(const struct model *model, struct call *call) {
    (void)model;
    const struct clock *start = call_object(call, ARG_START)->recorded, *stop = call_object(call, ARG_EVENT)->recorded;
    const struct timeline *stream = call_object(call, ARG_START)->recorded_on;
    if (stream == call_object(call, ARG_EVENT)->recorded_on &&
        clock_tick(stop, stream->index) > clock_tick(start, stream->index))
        call_expect(call, (struct expectation){"the bits of the time", IS_AT_MOST, 0x7f7fffff, .needs_model = true});
}

/* clang-format off */
#define ASKS FAMILY_STREAM, {ARG_STREAM}, FEATURE_RECENT, .takes_any_stream = true, .judge = judge_ask
#define ASKED(op) MOVES({1, RULE_STREAM_ASK}, {1, RULE_STREAM_ASK_LEGACY, .script = op " stream=legacy;"})

OPERATION(STREAM_FLAGS) = {
    "stream_flags", ASKS, .result = TYPE_NUMBER, .result_types = {"unsigned", "unsigned"},
    HIP_FORMS({"hipStreamGetFlags($stream, &@out)"}, SPT("hipStreamGetFlags_spt($stream, &@out)")), CUDA("cuStreamGetFlags($stream, &@out)"),
    ASKED("stream_flags"), .expect = expect_flags,
};

OPERATION(STREAM_PRIORITY) = {
    "stream_priority", ASKS, .result = TYPE_NUMBER,
    HIP_FORMS({"hipStreamGetPriority($stream, &@out)"}, SPT("hipStreamGetPriority_spt($stream, &@out)")), CUDA("cuStreamGetPriority($stream, &@out)"),
    ASKED("stream_priority"), .expect = expect_priority,
};

OPERATION(STREAM_DEVICE) = {
    "stream_device", ASKS, .result = TYPE_NUMBER,
    HIP_FORMS({"hipStreamGetDevice($stream, &@out)"}, {"@out = hipGetStreamDeviceId($stream)"}), CUDA("cuStreamGetDevice($stream, &@out)"),
    ASKED("stream_device"), .expect = expect_device,
};

OPERATION(STREAM_ID) = {
    "stream_id", ASKS, .result = TYPE_NUMBER, .result_types = {"unsigned long long", "unsigned long long"},
    HIP("hipStreamGetId($stream, &@out)"), CUDA("cuStreamGetId($stream, &@out)"),
    MOVES({1, RULE_STREAM_ASK}),
};

/* The result is the mask's first word. */
OPERATION(STREAM_MASK) = {
    "stream_mask", ASKS, .result = TYPE_NUMBER, .result_types = {"unsigned"},
    HIP_FORMS({"make_room(&@some_room, 8) ?: hipExtStreamGetCUMask($stream, 16, (uint32_t *)@some_room) ?: first_word(&@out, @some_room)"},
              READ("hipExtStreamGetCUMask($stream, _, _)")),
    ASKED("stream_mask"), .expect = expect_mask,
};

OPERATION(STREAM_POLICY_SET) = {
    "stream_policy_set", FAMILY_STREAM, {ARG_STREAM, ARG_WAITING}, FEATURE_RECENT, .changes = ARG_STREAM,
    HIP("hipStreamSetAttribute($stream, hipLaunchAttributeSynchronizationPolicy, &(hipLaunchAttributeValue){.syncPolicy = $policy})"),
    CUDA("cuStreamSetAttribute($stream, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, &(CUlaunchAttributeValue){.syncPolicy = $policy})"),
    MOVES({1, RULE_STREAM_ASK, .script = "$s = stream_create;$t = stream_create;stream_policy_set stream=$s policy=<auto|spin|yield|blocking>;"
           "stream_policy stream=$s;stream_attributes_copy stream=$t from=$s;{stream_destroy stream=$s;|stream_policy stream=$t;}"
           "spin time=20us stream=$t;stream_sync stream=$t;stream_destroy stream=$t;"}),
    .judge = judge_policy, .finish = finish_policy,
};

OPERATION(STREAM_POLICY) = {
    "stream_policy", ASKS, .result = TYPE_PROPERTIES, .result_types = {"hipLaunchAttributeValue", "CUlaunchAttributeValue"},
    .fields = {{"policy", {"syncPolicy", "syncPolicy"}}},
    HIP("hipStreamGetAttribute($stream, hipLaunchAttributeSynchronizationPolicy, &@out)"),
    CUDA("cuStreamGetAttribute($stream, CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY, &@out)"),
    .expect = expect_policy,
};

OPERATION(STREAM_ATTRIBUTES_COPY) = {
    "stream_attributes_copy", FAMILY_STREAM, {ARG_STREAM, ARG_FROM_STREAM}, FEATURE_RECENT, .changes = ARG_STREAM,
    HIP("hipStreamCopyAttributes($stream, $from)"), CUDA("cuStreamCopyAttributes($stream, $from)"),
    .judge = judge_policy, .finish = finish_policy,
};

#define TWO_EVENTS(flags, calls) \
    "$e = event_create" flags ";$f = event_create;event_record event=$e~;spin time=20us~;event_record event=$f~;" \
    "{event_sync event=$e;|event_sync event=$f;}" calls "event_destroy event=$e;event_destroy event=$f;"

OPERATION(EVENT_ELAPSED) = {
    "event_elapsed", FAMILY_EVENT, {ARG_START, ARG_EVENT}, FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"float", "float"},
    HIP("hipEventElapsedTime(&@out, $start, $event)"), CUDA("cuEventElapsedTime(&@out, $start, $event)"),
    MOVES({1, RULE_ELAPSED_OK, .script = TWO_EVENTS("< flags=blocking|>", "event_elapsed start=$e event=$f;")},
          {0, RULE_ELAPSED_UNTIMED, .script = TWO_EVENTS(" flags=untimed", "event_elapsed start=$e event=$f;")}),
    .judge = judge_elapsed, .expect = expect_elapsed,
};
