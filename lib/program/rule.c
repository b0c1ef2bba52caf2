#include "lib/program/rule.h"

#include <string.h>

enum { EINV = 1, OOM = 2, EDEV = 101, ESTATE = 401, EENABLED = 704, EDISABLED = 705, ECAPTURE = 900 };
enum { TESTS = BY_HIP_TESTS, HEADER = BY_HIP_HEADER, CUDA = BY_CUDA_DOCS };

/* clang-format off */
#define OK(by) {MUST_SUCCEED, (enum authority)(by)}
#define FAIL(by, status) {MUST_FAIL, (enum authority)(by), status}
#define FAIL_SINCE(status, version, older) {MUST_FAIL, BY_HIP_TESTS, status, version, older}
#define ANY {UNSPECIFIED}
#define UB {UNDEFINED}
/* clang-format on */

static const struct rule rules[RULE_COUNT] = {
    [RULE_NONE] = {"", ""},
#define RULE(symbol, ...) [RULE_##symbol] = {__VA_ARGS__},
#include "lib/program/rules.def"
};

const struct rule *rule_get(enum rule_id id) {
    return &rules[id < RULE_COUNT ? id : RULE_NONE];
}

enum rule_id rule_find(const char *id) {
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (strcmp(rules[rule].id, id) == 0)
            return rule;
    return RULE_NONE;
}

struct ruling rule_ruling(enum rule_id id, enum vendor vendor, int version) {
    struct ruling ruling = vendor == VENDOR_HIP ? rule_get(id)->hip : rule_get(id)->cuda;
    if (version < ruling.status_since)
        ruling.status = ruling.older_status;
    return ruling;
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
