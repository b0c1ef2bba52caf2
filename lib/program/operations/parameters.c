/* The parameters of operations. Two with one name belong to different operations. */
#include "lib/program/model/call.h"
#include "lib/program/operations/row.h"

#define OPTIONAL_INT TYPE_NUMBER, .optional = true, .narrow = true
#define NO_HANDLE_TYPE                                                                                                 \
    { "hipMemHandleTypeNone", "CU_MEM_HANDLE_TYPE_NONE" }
#define DESCRIPTOR_TYPE                                                                                                \
    { "hipMemHandleTypePosixFileDescriptor", "CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR" }

PARAMETER(ADDR) = {"addr", TYPE_ADDRESS};
PARAMETER(DST) = {"dst", TYPE_ADDRESS};
PARAMETER(SRC) = {"src", TYPE_ADDRESS};
PARAMETER(SIZE) = {"size", TYPE_SIZE};
PARAMETER(FLAGS) = {"flags", OPTIONAL_INT};
PARAMETER(VALUE) = {"value", OPTIONAL_INT, .is_byte = true, .is_indirect = true};
PARAMETER(SEED) = {"seed", TYPE_NUMBER, .optional = true, .is_indirect = true};
PARAMETER(WAIT) = {"wait", OPTIONAL_INT, .is_indirect = true, KEYWORDS({"auto", 0}, {"never", 1})};

/* Devices */
PARAMETER(DEVICE) = {"device", OPTIONAL_INT, .is_device = true};
PARAMETER(DEVICES) = {"device", OPTIONAL_INT, .is_device = true, .list = true};
PARAMETER(PEER) = {"peer", TYPE_NUMBER, .narrow = true, .is_device = true};
PARAMETER(DST_DEVICE) = {"dst_device", OPTIONAL_INT, .is_device = true};
PARAMETER(SRC_DEVICE) = {"src_device", OPTIONAL_INT, .is_device = true};

/* Streams, events and graphs */
PARAMETER(STREAM) = {"stream", TYPE_STREAM, .optional = true,
                     KEYWORDS({"legacy", STREAM_LEGACY, {"hipStreamLegacy", "CU_STREAM_LEGACY"}},
                              {"per_thread", STREAM_PER_THREAD, {"hipStreamPerThread", "CU_STREAM_PER_THREAD"}})};
PARAMETER(STREAM_FLAGS) = {
    "flags", OPTIONAL_INT,
    KEYWORDS({"default", 0, {"hipStreamDefault", "CU_STREAM_DEFAULT"}},
             {"nonblocking", STREAM_NONBLOCKING, {"hipStreamNonBlocking", "CU_STREAM_NON_BLOCKING"}})};
PARAMETER(PRIORITY) = {"priority", OPTIONAL_INT, KEYWORDS({"high", -1}, {"normal", 0}, {"low", 1})};
PARAMETER(EVENT) = {"event", TYPE_EVENT};
PARAMETER(EVENT_FLAGS) = {
    "flags", OPTIONAL_INT, .is_flags = true,
    KEYWORDS({"default", 0, {"hipEventDefault", "CU_EVENT_DEFAULT"}},
             {"blocking", 1, {"hipEventBlockingSync", "CU_EVENT_BLOCKING_SYNC"}},
             {"untimed", EVENT_UNTIMED, {"hipEventDisableTiming", "CU_EVENT_DISABLE_TIMING"}},
             {"interprocess", EVENT_INTERPROCESS, {"hipEventInterprocess", "CU_EVENT_INTERPROCESS"}})};
PARAMETER(MODE) = {
    "mode", OPTIONAL_INT,
    KEYWORDS({"global", 0, {"hipStreamCaptureModeGlobal", "CU_STREAM_CAPTURE_MODE_GLOBAL"}},
             {"thread_local", 1, {"hipStreamCaptureModeThreadLocal", "CU_STREAM_CAPTURE_MODE_THREAD_LOCAL"}},
             {"relaxed", 2, {"hipStreamCaptureModeRelaxed", "CU_STREAM_CAPTURE_MODE_RELAXED"}})};
PARAMETER(GRAPH) = {"graph", TYPE_GRAPH};
PARAMETER(EXEC) = {"exec", TYPE_EXEC};

/* VMM and pools */
PARAMETER(ALIGN) = {"align", TYPE_SIZE, .optional = true};
PARAMETER(HINT) = {"hint", TYPE_ADDRESS, .optional = true, .only_number = true};
PARAMETER(OFFSET) = {"offset", TYPE_SIZE, .optional = true};
PARAMETER(HANDLE) = {"handle", TYPE_HANDLE};
PARAMETER(FD) = {"fd", TYPE_DESCRIPTOR};
PARAMETER(SHAREABLE) = {"shareable", OPTIONAL_INT,
                        KEYWORDS({"none", 0, NO_HANDLE_TYPE}, {"fd", HANDLE_DESCRIPTOR, DESCRIPTOR_TYPE}, {"no", 0},
                                 {"yes", 1}, {"false", 0}, {"true", 1})};
PARAMETER(HANDLE_TYPE) = {"type", OPTIONAL_INT, .fallback = HANDLE_DESCRIPTOR,
                          KEYWORDS({"none", 0, NO_HANDLE_TYPE}, {"fd", HANDLE_DESCRIPTOR, DESCRIPTOR_TYPE},
                                   {"win32", 2, {"hipMemHandleTypeWin32", "CU_MEM_HANDLE_TYPE_WIN32"}})};
PARAMETER(ACCESS) = {
    "access", TYPE_NUMBER, .narrow = true, .list = true,
    KEYWORDS({"none", ACCESS_NONE, {"hipMemAccessFlagsProtNone", "CU_MEM_ACCESS_FLAGS_PROT_NONE"}},
             {"r", ACCESS_READ, {"hipMemAccessFlagsProtRead", "CU_MEM_ACCESS_FLAGS_PROT_READ"}},
             {"rw", ACCESS_READ_WRITE, {"hipMemAccessFlagsProtReadWrite", "CU_MEM_ACCESS_FLAGS_PROT_READWRITE"}})};
PARAMETER(TYPE) = {
    "type", OPTIONAL_INT, .fallback = ALLOCATION_PINNED,
    KEYWORDS({"invalid", 0, {"hipMemAllocationTypeInvalid", "CU_MEM_ALLOCATION_TYPE_INVALID"}},
             {"pinned", ALLOCATION_PINNED, {"hipMemAllocationTypePinned", "CU_MEM_ALLOCATION_TYPE_PINNED"}})};
PARAMETER(LOCATION) = {
    "location", OPTIONAL_INT, .fallback = LOCATION_DEVICE,
    KEYWORDS({"invalid", 0, {"hipMemLocationTypeInvalid", "CU_MEM_LOCATION_TYPE_INVALID"}},
             {"device", LOCATION_DEVICE, {"hipMemLocationTypeDevice", "CU_MEM_LOCATION_TYPE_DEVICE"}}, {"host", 2})};
PARAMETER(PROP) = {"prop", OPTIONAL_INT, .fallback = POINTER_GIVEN,
                   KEYWORDS({"null", POINTER_NULL}, {"given", POINTER_GIVEN})};
PARAMETER(DESC) = {"desc", OPTIONAL_INT, .fallback = POINTER_GIVEN,
                   KEYWORDS({"null", POINTER_NULL}, {"given", POINTER_GIVEN}, {"empty", POINTER_EMPTY})};
PARAMETER(OPTION) = {
    "option", OPTIONAL_INT,
    KEYWORDS({"minimum", 0, {"hipMemAllocationGranularityMinimum", "CU_MEM_ALLOC_GRANULARITY_MINIMUM"}},
             {"recommended", 1, {"hipMemAllocationGranularityRecommended", "CU_MEM_ALLOC_GRANULARITY_RECOMMENDED"}})};
PARAMETER(ATTRIBUTE) = {
    "attribute", OPTIONAL_INT, .fallback = POOL_THRESHOLD,
    KEYWORDS(
        {"threshold", POOL_THRESHOLD, {"hipMemPoolAttrReleaseThreshold", "CU_MEMPOOL_ATTR_RELEASE_THRESHOLD"}},
        {"reserved", POOL_RESERVED, {"hipMemPoolAttrReservedMemCurrent", "CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT"}},
        {"used", POOL_USED, {"hipMemPoolAttrUsedMemCurrent", "CU_MEMPOOL_ATTR_USED_MEM_CURRENT"}},
        {"most_reserved", POOL_MOST_RESERVED, {"hipMemPoolAttrReservedMemHigh", "CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH"}},
        {"most_used", POOL_MOST_USED, {"hipMemPoolAttrUsedMemHigh", "CU_MEMPOOL_ATTR_USED_MEM_HIGH"}})};

/* Copies, and calls in two and three dimensions */
PARAMETER(KIND) = {"kind", OPTIONAL_INT, .is_indirect = true, KEYWORDS({"explicit", 0}, {"default", KIND_DEFAULT})};
PARAMETER(WIDTH) = {"width", TYPE_SIZE};
PARAMETER(HEIGHT) = {"height", TYPE_NUMBER};
PARAMETER(DEPTH) = {"depth", TYPE_NUMBER};
PARAMETER(PITCH) = {"pitch", TYPE_SIZE};
PARAMETER(ROWS) = {"rows", TYPE_NUMBER};
PARAMETER(DST_PITCH) = {"dst_pitch", TYPE_SIZE};
PARAMETER(DST_ROWS) = {"dst_rows", TYPE_NUMBER};
PARAMETER(SRC_PITCH) = {"src_pitch", TYPE_SIZE};
PARAMETER(SRC_ROWS) = {"src_rows", TYPE_NUMBER};

/* Control statements */
PARAMETER(TIMES) = {"times", TYPE_NUMBER};
PARAMETER(TIME) = {"time", TYPE_DURATION};
PARAMETER(AFTER) = {"after", TYPE_DURATION, .optional = true};
PARAMETER(TO) = {"to", TYPE_NUMBER, .narrow = true};
PARAMETER(FROM) = {"from", TYPE_NUMBER, .narrow = true};

/* Those that only the vendors' calls have */

static uint64_t count_items(const struct call *call) {
    return call_value(call, ARG_DESC) <= POINTER_GIVEN ? call_item_count(call) : 0;
}

static uint64_t find_direction(const struct call *call) {
    bool from_host = object_is_host_memory(call_object(call, ARG_SRC));
    if (call_value(call, ARG_KIND))
        return ANY_DIRECTION;
    if (object_is_host_memory(call_object(call, ARG_DST)))
        return from_host ? HOST_TO_HOST : DEVICE_TO_HOST;
    return from_host ? HOST_TO_DEVICE : DEVICE_TO_DEVICE;
}

static const struct keyword memory_types[] = {{"host", SIDE_HOST, {NULL, "CU_MEMORYTYPE_HOST"}},
                                              {"device", SIDE_DEVICE, {NULL, "CU_MEMORYTYPE_DEVICE"}},
                                              {"unified", SIDE_UNIFIED, {NULL, "CU_MEMORYTYPE_UNIFIED"}},
                                              {0}};

static const struct keyword hip_memory_types[] = {{"host", SIDE_HOST, {"hipMemoryTypeHost"}},
                                                  {"device", SIDE_DEVICE, {"hipMemoryTypeDevice"}},
                                                  {"unified", HIP_SIDE_UNIFIED, {"hipMemoryTypeUnified"}},
                                                  {0}};

static uint64_t find_memory_type(const struct call *call, enum parameter_id side) {
    if (call_value(call, ARG_KIND))
        return SIDE_UNIFIED;
    return object_is_host_memory(call_object(call, side)) ? SIDE_HOST : SIDE_DEVICE;
}

static uint64_t find_dst_type(const struct call *call) {
    return find_memory_type(call, ARG_DST);
}

static uint64_t find_src_type(const struct call *call) {
    return find_memory_type(call, ARG_SRC);
}

static uint64_t find_hip_dst_type(const struct call *call) {
    return call_value(call, ARG_KIND) ? HIP_SIDE_UNIFIED : find_dst_type(call);
}

static uint64_t find_hip_src_type(const struct call *call) {
    return call_value(call, ARG_KIND) ? HIP_SIDE_UNIFIED : find_src_type(call);
}

static uint64_t names_stream(const struct call *call) {
    return call_value(call, ARG_STREAM) == STREAM_PER_THREAD ||
           (call_object(call, ARG_STREAM) && call_object(call, ARG_STREAM)->kind == OBJECT_STREAM);
}

static uint64_t repeat_in_64_bits(const struct call *call) {
    return (call_value(call, ARG_VALUE) & 0xff) * UINT64_C(0x0101010101010101);
}

static uint64_t repeat_in_32_bits(const struct call *call) {
    return (uint32_t)repeat_in_64_bits(call);
}

static uint64_t repeat_in_element(const struct call *call) {
    return call_value(call, ARG_ELEMENT_SIZE) == 2 ? (uint16_t)repeat_in_64_bits(call) : repeat_in_32_bits(call);
}

PARAMETER(NAMES_STREAM) = {"names_stream", TYPE_NUMBER, .derive = names_stream};
/* A value is one byte over and over, which is what the model can follow. */
PARAMETER(VALUE_64) = {"value64", TYPE_NUMBER, .derive = repeat_in_64_bits};
PARAMETER(VALUE_32) = {"value32", TYPE_NUMBER, .derive = repeat_in_32_bits};
PARAMETER(ELEMENT) = {"element", TYPE_NUMBER, .derive = repeat_in_element};
PARAMETER(ITEM_COUNT) = {"count", TYPE_NUMBER, .derive = count_items};
PARAMETER(DIRECTION) = {"direction", TYPE_NUMBER, .derive = find_direction,
                        KEYWORDS({"host_to_host", HOST_TO_HOST, {"hipMemcpyHostToHost"}},
                                 {"host_to_device", HOST_TO_DEVICE, {"hipMemcpyHostToDevice"}},
                                 {"device_to_host", DEVICE_TO_HOST, {"hipMemcpyDeviceToHost"}},
                                 {"device_to_device", DEVICE_TO_DEVICE, {"hipMemcpyDeviceToDevice"}},
                                 {"default", ANY_DIRECTION, {"hipMemcpyDefault"}})};
PARAMETER(DST_TYPE) = {"dst_type", TYPE_NUMBER, .derive = find_dst_type, .keywords = memory_types};
PARAMETER(SRC_TYPE) = {"src_type", TYPE_NUMBER, .derive = find_src_type, .keywords = memory_types};
PARAMETER(HIP_DST_TYPE) = {"hip_dst_type", TYPE_NUMBER, .derive = find_hip_dst_type, .keywords = hip_memory_types};
PARAMETER(HIP_SRC_TYPE) = {"hip_src_type", TYPE_NUMBER, .derive = find_hip_src_type, .keywords = hip_memory_types};
