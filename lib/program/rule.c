#include "lib/base/memory.h"
#include "lib/program/operations/row.h"

#include <string.h>

#define X(id) extern RULE(id);
EACH_RULE(X)
#undef X

static const struct rule no_rule = {"", ""};
#define X(id) &rule_##id,
const struct rule *const rule_rows[RULE_COUNT] = {&no_rule, EACH_RULE(X)};
#undef X

enum rule_id rule_find(const char *id) {
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (strcmp(rule_get(rule)->id, id) == 0)
            return rule;
    return RULE_NONE;
}

struct ruling rule_ruling(enum rule_id id, enum vendor vendor, int version) {
    const struct rule *rule = rule_get(id);
    if (vendor == VENDOR_CUDA)
        return rule->cuda;
    for (size_t i = 0; i < COUNT_OF(rule->hip_in); i++) {
        struct releases releases = rule->hip_in[i].releases;
        if ((releases.since || releases.before) && releases_hold(releases, version))
            return rule->hip_in[i].ruling;
    }
    return rule->hip;
}

bool rule_is_ordinary(enum rule_id id) {
    const char *suffix = strchr(rule_get(id)->id, '.');
    return (suffix && strcmp(suffix, ".ok") == 0) || id == RULE_DATA || id == RULE_COPY_MAPPING ||
           id == RULE_CALLBACK || id == RULE_QUERY_PENDING || id == RULE_QUERY_IDLE;
}

enum call_class outcome_class(enum outcome outcome) {
    return outcome == MUST_SUCCEED ? CLASS_VALID : outcome == UNDEFINED ? CLASS_UNDEFINED : CLASS_INVALID;
}

const char *call_class_name(enum call_class class) {
    return class == CLASS_VALID ? "valid" : class == CLASS_INVALID ? "invalid" : "undefined";
}

const char *authority_name(enum authority authority) {
    static const char *const names[] = {"nobody", "HIP's own tests", "HIP's header", "CUDA's documentation"};
    return names[authority];
}

enum rule_id rule_to_avoid(enum rule_id id) {
    return rule_get(id)->cause ? rule_get(id)->cause : id;
}
