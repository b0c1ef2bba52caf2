#include "collector/findings/signature.h"

#include "lib/base/memory.h"

#include <ctype.h>
#include <string.h>
#include <xxhash.h>

const char *signature_field_name(enum signature_field field) {
    static const char *const names[FIELD_COUNT] = {"kind", "reason", "rule", "op", "phase", "injected", "site", "test"};
    return names[field];
}

bool signature_is_kind(const char *kind) {
    static const char *const kinds[] = {"gpu-fault",    "gpu-hang",   "gpu-exception", "crash",        "hang",
                                        "wrong-status", "wrong-data", "leak",          "test-failure", "race"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i], kind) == 0)
            return true;
    return false;
}

void signature_set(struct signature *signature, enum signature_field field, const char *value) {
    TEXT_SET(signature->fields[field], "%s", value);
    for (char *at = signature->fields[field]; *at; at++)
        if (!isgraph((unsigned char)*at) || *at == '#')
            *at = '_';
}

bool signature_has(const struct signature *signature, enum signature_field field, const char *value) {
    return strcmp(signature->fields[field], value) == 0;
}

void signature_print_fields(const struct signature *signature, struct text *text) {
    for (enum signature_field field = 0; field < FIELD_COUNT; field++)
        if (*signature->fields[field])
            text_print(text, "%s%s=%s", field ? " " : "", signature_field_name(field), signature->fields[field]);
}

struct signature_id signature_id(const struct signature *signature) {
    struct text text = {0};
    struct signature_id id;
    signature_print_fields(signature, &text);
    TEXT_SET(id.text, "%012llx", (unsigned long long)XXH64(text_string(&text), text.length, SIGNATURE_FORMAT) >> 16);
    text_free(&text);
    return id;
}

void signature_print(const struct signature *signature, struct text *text) {
    static const struct {
        enum signature_field field;
        const char *before, *after;
    } parts[] = {{FIELD_OP, " in ", ""},
                 {FIELD_RULE, " (", ")"},
                 {FIELD_PHASE, " during ", ""},
                 {FIELD_SITE, " at ", ""},
                 {FIELD_TEST, ", test ", ""}};
    text_print(text, "%s%s", *signature->fields[FIELD_INJECTED] ? "injected " : "", signature->fields[FIELD_REASON]);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (*signature->fields[parts[i].field])
            text_print(text, "%s%s%s", parts[i].before, signature->fields[parts[i].field], parts[i].after);
}
