/* Questions about the runtime, the device and a stream, which applications ask all the time. */
#include "lib/program/model/capture.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

#include <string.h>

RULE(ERROR_AFTER_GRAPH) = {"last-error.after-graph", "calls on graphs before it that all succeeded", OK(HEADER),
                           OK(CUDA), .distinct = true};
RULE(ATTRIBUTE_OTHER) = {"attribute.other", "an attribute that not every release has", ANY, ANY, .takes_effect = true};

enum { CUDA_MULTIPROCESSORS = 16 };

PARAMETER(DEVICE_ATTRIBUTE) = {"attribute", TYPE_NUMBER, .narrow = true, .is_indirect = true,
                               KEYWORDS({"major", 23, {"hipDeviceAttributeComputeCapabilityMajor"}},
                                        {"block_threads", 56, {"hipDeviceAttributeMaxThreadsPerBlock"}},
                                        {"minor", 61, {"hipDeviceAttributeComputeCapabilityMinor"}},
                                        {"multiprocessors", 63, {"hipDeviceAttributeMultiprocessorCount"}},
                                        {"block_shared", 74, {"hipDeviceAttributeMaxSharedMemoryPerBlock"}},
                                        {"warp_size", 87, {"hipDeviceAttributeWarpSize"}})};

/* An attribute is given by HIP's number. For one that has no keyword, CUDA is asked for its multiprocessors. */
static uint64_t find_cuda_attribute(const struct call *call) {
    static const uint64_t numbers[][2] = {{23, 75}, {56, 1}, {61, 76}, {74, 8}, {87, 10}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i][0] == call_value(call, ARG_DEVICE_ATTRIBUTE))
            return numbers[i][1];
    return CUDA_MULTIPROCESSORS;
}

PARAMETER(CUDA_ATTRIBUTE) = {"cuda_attribute", TYPE_NUMBER, .derive = find_cuda_attribute};

static void judge_attribute(struct model *model, struct call *call) {
    const struct keyword *word = parameter_get(ARG_DEVICE_ATTRIBUTE)->keywords;
    while (word->name && (uint64_t)word->value != call_value(call, ARG_DEVICE_ATTRIBUTE))
        word++;
    if (!model_has_device(model, (int32_t)call_value(call, ARG_DEVICE)))
        call->rule = call->null_output ? RULE_NULL_OUT : RULE_BAD_DEVICE;
    else if (!word->name && !call->null_output)
        call->rule = RULE_ATTRIBUTE_OTHER;
}

static void expect_current_device(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the device", IS_EQUAL, (uint64_t)call->device});
}

static void expect_version(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the version", IS_AT_LEAST, 1});
}

static void expect_last_error(const struct model *model, struct call *call) {
    const struct per_thread *state = &model->thread_states[call->thread];
    if (model->target.vendor == VENDOR_HIP && state->knows_last_error && model->target.features & FEATURE_RECENT)
        call_expect(call, (struct expectation){"the last error", IS_EQUAL, (uint64_t)state->last_error,
                                               .needs_model = state->last_error});
}

/* Before HIP 7, looking at the error is a call that sets it. */
static void finish_last_error(struct model *model, struct call *call) {
    struct per_thread *state = &model->thread_states[call->thread];
    bool peeks = call->via && strstr(call->via, "Peek");
    state->knows_last_error = !peeks || (state->knows_last_error && model->target.version >= 700);
    state->last_error = peeks ? state->last_error : 0;
    state->used_graph &= peeks;
}

/* Only a helper of ours would meet the null output. */
static void judge_last_error(struct model *model, struct call *call) {
    const struct per_thread *state = &model->thread_states[call->thread];
    if (call->null_output)
        call->skip = SKIP_UNBOUND;
    else if (state->knows_last_error && state->used_graph)
        call->rule = RULE_ERROR_AFTER_GRAPH;
}

/* A runtime may take a question about the null stream for a use of it, which breaks a capture. */
static void judge_is_capturing(struct model *model, struct call *call) {
    call->stream = model_stream(model, call);
    if (call->stream && call->stream->is_null && model->captures.count)
        call->rule = RULE_CAPTURE_UNSAFE;
}

static void expect_capturing(const struct model *model, struct call *call) {
    call_expect(call, (struct expectation){"the status of the capture", model->threads == 1 ? IS_EQUAL : IS_USUALLY,
                                           capture_find(model, call->stream) != NULL});
}

/* clang-format off */
#define ASKS .result = TYPE_NUMBER, .safety = SAFE_IN_CAPTURE

OPERATION(INIT) = {
    "init", FAMILY_DEVICE, .safety = SAFE_IN_CAPTURE,
    HIP("hipInit(0)"), CUDA("cuInit(0)"),
    MOVES({1, RULE_OK}),
};

OPERATION(VERSION) = {
    "version", FAMILY_DEVICE, ASKS,
    HIP_FORMS({"hipRuntimeGetVersion(&@out)"}, {"hipDriverGetVersion(&@out)"}), CUDA("cuDriverGetVersion(&@out)"),
    MOVES({3, RULE_OK, .script = "version;version;"}),
    .expect = expect_version,
};

OPERATION(GET_DEVICE) = {
    "get_device", FAMILY_DEVICE, ASKS,
    HIP_FORMS({"hipGetDevice(&@out)"}, {"hipCtxGetDevice(&@out)"}), CUDA("cuCtxGetDevice(&@out)"),
    MOVES({3, RULE_OK}),
    .expect = expect_current_device,
};

OPERATION(DEVICE_ATTRIBUTE) = {
    "device_attribute", FAMILY_DEVICE, {ARG_DEVICE_ATTRIBUTE, ARG_DEVICE}, ASKS,
    HIP("hipDeviceGetAttribute(&@out, $attribute, $device)"),
    CUDA("cuInit(0) ?: cuDeviceGetAttribute(&@out, (CUdevice_attribute)$cuda_attribute, $device)"),
    MOVES({1, RULE_OK, .script = "device_attribute attribute=multiprocessors;device_attribute attribute=warp_size;"}),
    .judge = judge_attribute,
};

OPERATION(PRIORITY_RANGE) = {
    "priority_range", FAMILY_DEVICE, .result = TYPE_PROPERTIES, .safety = SAFE_IN_CAPTURE,
    .fields = {{"least", .is_int = true}, {"greatest", .is_int = true}},
    HIP("hipDeviceGetStreamPriorityRange(&@least, &@greatest)"),
    CUDA("cuCtxGetStreamPriorityRange(&@least, &@greatest)"),
    MOVES({1, RULE_OK}),
};

/* CUDA's driver keeps no last error, so there the operation only asks for the device. */
OPERATION(LAST_ERROR) = {
    "last_error", FAMILY_DEVICE, ASKS,
    HIP_FORMS({"last_error(&@out)", .api = "hipGetLastError"}, {"peek_at_error(&@out)", .api = "hipPeekAtLastError"},
              READ("hipGetLastError()"), READ("hipPeekAtLastError()"), READ("hipExtGetLastError()")),
    CUDA("cuCtxGetDevice(&@out)"),
    MOVES({8, RULE_OK}, {0, RULE_BAD_DEVICE, .script = "set_device device=99;<get_device;|>last_error;last_error;"}),
    .judge = judge_last_error, .expect = expect_last_error, .finish = finish_last_error,
};

OPERATION(IS_CAPTURING) = {
    "is_capturing", FAMILY_GRAPH, {ARG_STREAM}, ASKS, .takes_any_stream = true,
    .result_types = {"hipStreamCaptureStatus", "CUstreamCaptureStatus"},
    HIP_FORMS({"hipStreamIsCapturing($stream, &@out)"}, SPT("hipStreamIsCapturing_spt($stream, &@out)"),
              {"hipStreamGetCaptureInfo($stream, &@out, &@capture_id)", .releases.since = 602},
              SPT("hipStreamGetCaptureInfo_spt($stream, &@out, &@capture_id)"),
              {"hipStreamGetCaptureInfo_v2($stream, &@out, &@capture_id, NULL, NULL, NULL)", .releases.since = 602},
              SPT("hipStreamGetCaptureInfo_v2_spt($stream, &@out, &@capture_id, NULL, NULL, NULL)"),
              READ("hipStreamGetCaptureInfo($stream, &@out, _)"),
              READ("hipStreamGetCaptureInfo_v2($stream, &@out, _, &@captured_graph, &@last_nodes, &@node_count)")),
    CUDA("cuStreamIsCapturing($stream, &@out)"),
    MOVES({1, RULE_OK}),
    .judge = judge_is_capturing, .expect = expect_capturing,
};
