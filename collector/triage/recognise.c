#include "collector/triage/recognise.h"

#include "collector/json.h"
#include "lib/program/import/observed.h"

#include <string.h>

static bool may_be(const char *function, const char *op) {
    struct observed_function known;
    return observed_find_function(function, &known) && observed_may_be(&known, op);
}

/* The GPU works while the process goes on. So its failure belongs to a call only if that call doesn't merely wait. */
static bool call_agrees(const json_t *trace, bool is_of_gpu, const char *op) {
    bool blames_a_call = false;
    JSON_EACH (item, json_object_get(trace, "in_flight")) {
        const char *function = json_string_value(item) ?: "";
        if (*op && may_be(function, op))
            return true;
        blames_a_call |= !strstr(function, "Synchronize");
    }
    return is_of_gpu && !blames_a_call;
}

/* A site is LIBRARY@BUILD+OFFSET. */
static bool is_of_one_build(const char *site, const char *other) {
    return strncmp(site, other, strcspn(site, "+") + 1) == 0;
}

/* A command's signature names no call, and a worker's does. Within one build, the site tells one crash from another. */
static bool recognise_from_command(const json_t *finding, const struct signature *signature, const char *op) {
    struct signature its = json_get_signature(finding);
    const char *site = its.fields[FIELD_SITE];
    if (!signature_has(signature, FIELD_KIND, its.fields[FIELD_KIND]) ||
        !signature_has(signature, FIELD_REASON, its.fields[FIELD_REASON]) ||
        !signature_has(signature, FIELD_INJECTED, its.fields[FIELD_INJECTED]))
        return false;
    if (text_starts_with(its.fields[FIELD_KIND], "gpu-") || (*site && signature_has(signature, FIELD_SITE, site)))
        return true;
    return *op && json_has_text(finding, "op", op) && !is_of_one_build(site, signature->fields[FIELD_SITE]);
}

bool recognise_is_possible(const json_t *finding) {
    return !json_get_flag(finding, "in_command") || *json_get_text(finding, "op") ||
           text_starts_with(json_get_text(finding, "kind"), "gpu-");
}

static bool recognise(const json_t *logged, const struct signature *signature, const char *op) {
    const json_t *trace = json_object_get(logged, "trace");
    struct signature its = json_get_signature(logged);
    const char *kind = its.fields[FIELD_KIND], *reason = its.fields[FIELD_REASON];
    if (json_get_flag(logged, "in_command"))
        return recognise_from_command(logged, signature, op);
    if (!trace || !signature_has(signature, FIELD_KIND, kind) ||
        !signature_has(signature, FIELD_INJECTED, its.fields[FIELD_INJECTED]))
        return false;
    if (text_starts_with(reason, "SIG") && text_starts_with(signature->fields[FIELD_REASON], "SIG") &&
        !signature_has(signature, FIELD_REASON, reason))
        return false;
    return call_agrees(trace, text_starts_with(kind, "gpu-"), op);
}

bool recognise_hit(const json_t *logged, const struct signature *signature, enum operation_id op) {
    return recognise(logged, signature, op ? operation_get(op)->name : "");
}

bool recognise_finding(const json_t *logged, const json_t *finding) {
    struct signature signature = json_get_signature(finding);
    const char *op;
    json_t *count;
    json_object_foreach (json_object_get(finding, "in_flight"), op, count)
        if (recognise(logged, &signature, op))
            return true;
    return recognise(logged, &signature, json_get_text(finding, "op"));
}
