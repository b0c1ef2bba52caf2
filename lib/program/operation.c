#include "lib/program/operation.h"

#include "lib/base/memory.h"
#include "lib/program/operations/tables.h"

#include <strings.h>

static const struct keyword access_words[] = {
    {"none", ACCESS_NONE}, {"r", ACCESS_READ}, {"rw", ACCESS_READ_WRITE}, {0}};
static const struct keyword shareable_words[] = {{"none", 0},  {"fd", 1},   {"no", 0}, {"yes", 1},
                                                 {"false", 0}, {"true", 1}, {0}};
static const struct keyword stream_words[] = {{"default", 0}, {"nonblocking", STREAM_NONBLOCKING}, {0}};
static const struct keyword priority_words[] = {{"high", -1}, {"normal", 0}, {"low", 1}, {0}};
static const struct keyword event_words[] = {{"default", 0}, {"blocking", 1}, {"untimed", 2}, {0}};

static const struct keyword special_streams[] = {{"legacy", STREAM_LEGACY}, {"per_thread", STREAM_PER_THREAD}, {0}};
static const struct keyword type_words[] = {{"invalid", 0}, {"pinned", ALLOCATION_PINNED}, {0}};
static const struct keyword location_words[] = {{"invalid", 0}, {"device", LOCATION_DEVICE}, {"host", 2}, {0}};
static const struct keyword prop_words[] = {{"null", POINTER_NULL}, {"given", POINTER_GIVEN}, {0}};
static const struct keyword desc_words[] = {
    {"null", POINTER_NULL}, {"given", POINTER_GIVEN}, {"empty", POINTER_EMPTY}, {0}};
static const struct keyword option_words[] = {{"minimum", 0}, {"recommended", 1}, {0}};
static const struct keyword handle_words[] = {{"none", 0}, {"fd", HANDLE_DESCRIPTOR}, {"win32", 2}, {0}};
static const struct keyword wait_words[] = {{"auto", 0}, {"never", 1}, {0}};
static const struct keyword kind_words[] = {{"explicit", 0}, {"default", KIND_DEFAULT}, {0}};
static const struct keyword attribute_words[] = {
    {"threshold", POOL_THRESHOLD}, {"reserved", POOL_RESERVED}, {"used", POOL_USED}, {0}};
static const struct keyword mode_words[] = {{"global", 0}, {"thread_local", 1}, {"relaxed", 2}, {0}};

#define CHOICE(name, words, usual)                                                                                     \
    { name, TYPE_NUMBER, .optional = true, .narrow = true, .keywords = (words), .fallback = (usual) }

static const struct parameter parameters[ARG_COUNT] = {
    [ARG_ADDR] = {"addr", TYPE_ADDRESS},
    [ARG_DST] = {"dst", TYPE_ADDRESS},
    [ARG_SRC] = {"src", TYPE_ADDRESS},
    [ARG_SIZE] = {"size", TYPE_SIZE},
    [ARG_ALIGN] = {"align", TYPE_SIZE, .optional = true},
    [ARG_HANDLE] = {"handle", TYPE_HANDLE},
    [ARG_FD] = {"fd", TYPE_DESCRIPTOR},
    [ARG_DEVICE] = {"device", TYPE_NUMBER, .optional = true, .narrow = true},
    [ARG_DEVICES] = {"device", TYPE_NUMBER, .optional = true, .narrow = true, .list = true},
    [ARG_SHAREABLE] = {"shareable", TYPE_NUMBER, .optional = true, .narrow = true, .keywords = shareable_words},
    [ARG_ACCESS] = {"access", TYPE_NUMBER, .narrow = true, .list = true, .keywords = access_words},
    [ARG_VALUE] = {"value", TYPE_NUMBER, .optional = true, .narrow = true},
    [ARG_SEED] = {"seed", TYPE_NUMBER, .optional = true},
    [ARG_STREAM] = {"stream", TYPE_STREAM, .optional = true, .keywords = special_streams},
    [ARG_STREAM_FLAGS] = {"flags", TYPE_NUMBER, .optional = true, .narrow = true, .keywords = stream_words},
    [ARG_PRIORITY] = {"priority", TYPE_NUMBER, .optional = true, .narrow = true, .keywords = priority_words},
    [ARG_EVENT] = {"event", TYPE_EVENT},
    [ARG_EVENT_FLAGS] = {"flags", TYPE_NUMBER, .optional = true, .narrow = true, .keywords = event_words},
    [ARG_TIMES] = {"times", TYPE_NUMBER},
    [ARG_TIME] = {"time", TYPE_DURATION},
    [ARG_AFTER] = {"after", TYPE_DURATION, .optional = true},
    [ARG_TO] = {"to", TYPE_NUMBER, .narrow = true},
    [ARG_FROM] = {"from", TYPE_NUMBER, .narrow = true},
    [ARG_HINT] = {"hint", TYPE_ADDRESS, .optional = true, .only_number = true},
    [ARG_OFFSET] = {"offset", TYPE_SIZE, .optional = true},
    [ARG_FLAGS] = {"flags", TYPE_NUMBER, .optional = true, .narrow = true},
    [ARG_TYPE] = CHOICE("type", type_words, ALLOCATION_PINNED),
    [ARG_LOCATION] = CHOICE("location", location_words, LOCATION_DEVICE),
    [ARG_PROP] = CHOICE("prop", prop_words, POINTER_GIVEN),
    [ARG_DESC] = CHOICE("desc", desc_words, POINTER_GIVEN),
    [ARG_OPTION] = CHOICE("option", option_words, 0),
    [ARG_HANDLE_TYPE] = CHOICE("type", handle_words, HANDLE_DESCRIPTOR),
    [ARG_WAIT] = CHOICE("wait", wait_words, 0),
    [ARG_KIND] = CHOICE("kind", kind_words, 0),
    [ARG_PEER] = {"peer", TYPE_NUMBER, .narrow = true},
    [ARG_DST_DEVICE] = {"dst_device", TYPE_NUMBER, .optional = true, .narrow = true},
    [ARG_SRC_DEVICE] = {"src_device", TYPE_NUMBER, .optional = true, .narrow = true},
    [ARG_WIDTH] = {"width", TYPE_SIZE},
    [ARG_HEIGHT] = {"height", TYPE_NUMBER},
    [ARG_DEPTH] = {"depth", TYPE_NUMBER},
    [ARG_PITCH] = {"pitch", TYPE_SIZE},
    [ARG_ROWS] = {"rows", TYPE_NUMBER},
    [ARG_DST_PITCH] = {"dst_pitch", TYPE_SIZE},
    [ARG_DST_ROWS] = {"dst_rows", TYPE_NUMBER},
    [ARG_SRC_PITCH] = {"src_pitch", TYPE_SIZE},
    [ARG_SRC_ROWS] = {"src_rows", TYPE_NUMBER},
    [ARG_ATTRIBUTE] = CHOICE("attribute", attribute_words, POOL_THRESHOLD),
    [ARG_MODE] = CHOICE("mode", mode_words, 0),
    [ARG_GRAPH] = {"graph", TYPE_GRAPH},
    [ARG_EXEC] = {"exec", TYPE_EXEC},
};

static const struct operation no_operation = {"", FAMILY_CONTROL};
static const struct operation *operations[OP_COUNT];

__attribute__((constructor)) static void index_operations(void) {
    static const struct operation *const tables[] = {
        data_operations,   address_operations, handle_operations, stream_operations, memory_operations,
        device_operations, control_operations, access_operations, pool_operations,   graph_operations};
    for (enum operation_id id = OP_NONE; id < OP_COUNT; id++)
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            if (tables[i][id].name)
                operations[id] = &tables[i][id];
}

const struct operation *operation_get(enum operation_id id) {
    return id < OP_COUNT && operations[id] ? operations[id] : &no_operation;
}

enum operation_id operation_find(const char *name) {
    for (enum operation_id id = OP_NONE + 1; id < OP_COUNT; id++)
        if ((*name | ' ') == *operations[id]->name && strcasecmp(operations[id]->name, name) == 0)
            return id;
    return OP_NONE;
}

const struct parameter *parameter_get(enum parameter_id id) {
    return &parameters[id];
}

const char *family_name(enum family family) {
    static const char *const names[] = {"devices", "streams", "events", "allocations", "VMM",
                                        "copies",  "kernels", "graphs", "control"};
    return names[family];
}

const char *type_name(enum type type) {
    static const char *const names[] = {
        "nothing",      "a number", "a size",   "a duration", "an address",          "a handle",
        "a descriptor", "a stream", "an event", "a graph",    "an executable graph", "a set of properties"};
    return names[type];
}

bool operation_takes(enum operation_id id, enum parameter_id parameter) {
    for (const enum parameter_id *own = operation_get(id)->parameters; *own; own++)
        if (*own == parameter)
            return true;
    return false;
}

const char *feature_name(unsigned features) {
    static const char *const names[] = {"VMM", "VMM export and import", "stream-ordered pools", "the legacy stream",
                                        "a second device"};
    return names[__builtin_ctz(features)];
}
