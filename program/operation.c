#include "program/operation.h"

#include "base/memory.h"
#include "program/operations/tables.h"

#include <strings.h>

static const struct keyword access_words[] = {
    {"none", ACCESS_NONE}, {"r", ACCESS_READ}, {"rw", ACCESS_READ_WRITE}, {0}};
static const struct keyword shareable_words[] = {{"none", 0},  {"fd", 1},   {"no", 0}, {"yes", 1},
                                                 {"false", 0}, {"true", 1}, {0}};
static const struct keyword stream_words[] = {{"default", 0}, {"nonblocking", STREAM_NONBLOCKING}, {0}};
static const struct keyword priority_words[] = {{"high", -1}, {"normal", 0}, {"low", 1}, {0}};
static const struct keyword event_words[] = {{"default", 0}, {"blocking", 1}, {"untimed", 2}, {0}};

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
    [ARG_STREAM] = {"stream", TYPE_STREAM, .optional = true},
    [ARG_STREAM_FLAGS] = {"flags", TYPE_NUMBER, .optional = true, .narrow = true, .keywords = stream_words},
    [ARG_PRIORITY] = {"priority", TYPE_NUMBER, .optional = true, .narrow = true, .keywords = priority_words},
    [ARG_EVENT] = {"event", TYPE_EVENT},
    [ARG_EVENT_FLAGS] = {"flags", TYPE_NUMBER, .optional = true, .narrow = true, .keywords = event_words},
    [ARG_TIMES] = {"times", TYPE_NUMBER},
    [ARG_TIME] = {"time", TYPE_DURATION},
    [ARG_AFTER] = {"after", TYPE_DURATION, .optional = true},
    [ARG_TO] = {"to", TYPE_NUMBER, .narrow = true},
    [ARG_FROM] = {"from", TYPE_NUMBER, .narrow = true},
};

const struct operation *operation_get(enum operation_id id) {
    static const struct operation none = {"", FAMILY_CONTROL};
    static const struct operation *const tables[] = {data_operations,   address_operations, handle_operations,
                                                     stream_operations, memory_operations,  device_operations,
                                                     control_operations};
    for (size_t i = 0; id < OP_COUNT && i < COUNT_OF(tables); i++)
        if (tables[i][id].name)
            return &tables[i][id];
    return &none;
}

enum operation_id operation_find(const char *name) {
    for (enum operation_id id = OP_NONE + 1; id < OP_COUNT; id++)
        if (strcasecmp(operation_get(id)->name, name) == 0)
            return id;
    return OP_NONE;
}

const struct parameter *parameter_get(enum parameter_id id) {
    return &parameters[id];
}

const char *family_name(enum family family) {
    static const char *const names[] = {"devices", "streams", "events",  "allocations",
                                        "VMM",     "copies",  "kernels", "control"};
    return names[family];
}

const char *type_name(enum type type) {
    static const char *const names[] = {"nothing",  "a number",     "a size",   "a duration", "an address",
                                        "a handle", "a descriptor", "a stream", "an event",   "a set of properties"};
    return names[type];
}

const char *type_field(enum type type) {
    return type == TYPE_PROPERTIES ? "memory" : NULL;
}
