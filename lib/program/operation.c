#include "lib/program/operations/row.h"

#include <stddef.h>
#include <string.h>
#include <strings.h>

#define X(id) extern OPERATION(id);
EACH_OPERATION(X)
#undef X
#define X(id) extern PARAMETER(id);
EACH_PARAMETER(X)
#undef X
#define X(id) extern OBJECT_KIND(id);
EACH_OBJECT_KIND(X)
#undef X

static const struct operation no_operation = {"", FAMILY_CONTROL};
#define X(id) &operation_##id,
const struct operation *const operation_rows[OP_COUNT] = {&no_operation, EACH_OPERATION(X)};
#undef X

static const struct parameter no_parameter = {""};
#define X(id) &parameter_##id,
const struct parameter *const parameter_rows[ARG_COUNT] = {&no_parameter, EACH_PARAMETER(X)};
#undef X

const struct kind_info *kind_get(enum object_kind kind) {
    static const struct kind_info none = {OP_NONE};
#define X(id) &kind_##id,
    static const struct kind_info *const kinds[OBJECT_KINDS] = {&none, EACH_OBJECT_KIND(X)};
#undef X
    return kinds[kind];
}

/* The parser asks for each line, so the last answer for each hash is tried first. */
enum operation_id operation_find(const char *name) {
    enum { HASHES = 1024 };
    static _Atomic uint16_t answers[HASHES];
    size_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = hash * 31 + (unsigned char)*at;
    _Atomic uint16_t *last = &answers[hash % HASHES];
    enum operation_id id = *last;
    if (id && strcmp(operation_get(id)->name, name) == 0)
        return id;
    for (id = OP_NONE + 1; id < OP_COUNT; id++)
        if ((*name | ' ') == *operation_get(id)->name && strcasecmp(operation_get(id)->name, name) == 0) {
            *last = (uint16_t)id;
            return id;
        }
    return OP_NONE;
}

const char *family_name(enum family family) {
    static const char *const names[] = {"devices", "streams", "events", "allocations", "VMM", "copies", "kernels",
                                        "graphs",  "modules", "pools",  "managed",     "IPC", "control"};
    return names[family];
}

bool operation_takes(enum operation_id id, enum parameter_id parameter) {
    for (const enum parameter_id *own = operation_get(id)->parameters; *own; own++)
        if (*own == parameter)
            return true;
    return false;
}

enum parameter_id operation_subject(enum operation_id id) {
    const struct operation *operation = operation_get(id);
    if (operation->destroys || operation->changes)
        return operation->destroys ? operation->destroys : operation->changes;
    for (const enum parameter_id *own = operation->parameters; *own; own++)
        if (parameter_get(*own)->is_device)
            return *own;
    return operation->parameters[0];
}

const char *operation_output_type(enum operation_id id, enum vendor vendor, unsigned output) {
    const struct operation *operation = operation_get(id);
    if (!output)
        return operation->result_types[vendor] ?: type_get(operation->result)->c_types[vendor];
    const struct field *field = &operation->fields[output - 1];
    if (!field->name || field->members[vendor])
        return NULL;
    return field->is_int ? "int" : "size_t";
}

const char *feature_name(unsigned features) {
    static const char *const names[] = {"VMM",
                                        "VMM export and import",
                                        "stream-ordered pools",
                                        "the legacy stream",
                                        "a second device",
                                        "the calls of HIP 6.2",
                                        "managed memory",
                                        "IPC",
                                        "device reset",
                                        "a hardware queue for each stream",
                                        "cooperative launches",
                                        "waiting for a value"};
    return names[__builtin_ctz(features)];
}

const char *feature_keyword(unsigned features) {
    static const char *const words[] = {"managed", "ipc", "reset", "queues"};
    return words[__builtin_ctz(features / FEATURE_MANAGED)];
}
