#include "collector/findings/title.h"

#include "collector/findings/deadlock.h"
#include "collector/findings/race.h"
#include "collector/json.h"
#include "collector/logs/pattern.h"
#include "lib/program/vendor_call.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#define INJECTION_SITE "softgpu:"
#define EXIT_SITE ":status-" /* as in "make:status-2" */

#define ON " on "
#define WHEN ", when called with "

/* The first row that fits a signature's kind and reason gives its title. Both are patterns for fnmatch. */
static const struct wording {
    const char *kind, *reason;
    const char *subject; /* for a signature that blames no call */
    const char *predicate;
    const char *joint; /* leads to the rule's situation; null where the situation would explain nothing */
    bool names_reason;
} wordings[] = {
    {"crash", "exit", "The runtime", "ends the process", ON},
    {"crash", "assertion", "The process", "fails an assertion", ON},
    {"crash", "heap-damage", "The process", "crashes on a damaged heap"},
    {"crash", "use-after-free", "The runtime", "uses memory that it has freed", WHEN},
    {"crash", "oops-*", "The Linux kernel", "crashes", .names_reason = true},
    {"crash", "*", "The process", "crashes", ON, .names_reason = true},
    {"hang", "no-return", "The process", "hangs", ON},
    {"hang", "timeout", "The process", "runs past ctest's time limit"},
    {"hang", "*", "The process", "hangs", ON, .names_reason = true},
    {"wrong-status", "false-success", "A call", "wrongly succeeds", ON},
    {"wrong-status", "false-failure", "A call", "wrongly fails", ON},
    {"wrong-status", "wrong-result", "A call", "gives a wrong result", ON},
    {"wrong-status", "refused-beneath", "A call", "reports success after an error from ROCr", WHEN},
    {"wrong-status", "no-effect", "A call", "reports success but has no effect", ON},
    {"wrong-status", "freed-early", "A call", "lets an allocation be freed while the program still holds it"},
    {"wrong-status", "copy-failed", "A copy", "fails"},
    {"wrong-status", "*", "A call", "returns a wrong status", ON, .names_reason = true},
    {"wrong-data", "kernel-not-run", "A call", "has not run its kernel when a wait for it returns"},
    {"wrong-data", "corruption", "A call", "leaves wrong data", WHEN},
    {"wrong-data", "*", "A call", "leaves wrong data", WHEN, .names_reason = true},
    {"leak", "descriptors", "The runtime", "leaks file descriptors"},
    {"leak", "detected-memory-leaks", "The process", "leaks host memory"},
    {"leak", "host-memory", "The runtime", "leaks host memory"},
    {"leak", "ipc-memory", "The runtime", "keeps another process's memory mapped"},
    {"leak", "allocation", "The runtime", "leaks an allocation", WHEN},
    {"leak", "handle", "The runtime", "leaks an allocation handle"},
    {"leak", "imported-handle", "The runtime", "leaks an imported handle"},
    {"leak", "mapping", "The runtime", "leaks a mapping"},
    {"leak", "reservation", "The runtime", "leaks an address reservation"},
    {"leak", "pool-memory", "The runtime", "leaks pool memory"},
    {"leak", "pool-reservation", "The runtime", "leaks a pool's address reservation"},
    {"leak", "driver-buffer", "The runtime", "leaks an allocation in the driver"},
    {"leak", "*", "The runtime", "leaks", .names_reason = true},
    {"gpu-fault", "*", "The GPU", "has a memory fault", .names_reason = true},
    {"gpu-hang", "*", "The GPU", "hangs", .names_reason = true},
    {"gpu-exception", "*", "The GPU", "raises an exception", .names_reason = true},
    {"*", "*", "The process", "fails", ON, .names_reason = true},
};

static const struct wording *wording_of(const struct signature *signature) {
    const struct wording *row = wordings;
    while (row + 1 < wordings + COUNT_OF(wordings) && (fnmatch(row->kind, signature->fields[FIELD_KIND], 0) != 0 ||
                                                       fnmatch(row->reason, signature->fields[FIELD_REASON], 0) != 0))
        row++;
    return row;
}

const char *title_name_call(enum operation_id op, enum vendor vendor) {
    const char *api = vendor_call_api(op, vendor);
    return *api ? api : operation_get(op)->name;
}

const char *title_name_entry(const struct journal_entry *entry, enum vendor vendor) {
    const struct vendor_calls *calls = vendor_calls_get(vendor);
    size_t index = calls->first[entry->op < OP_COUNT ? entry->op : OP_NONE] + entry->form - 1;
    return entry->form && index < calls->list.count ? calls->list.items[index].api : title_name_call(entry->op, vendor);
}

/* An operation may have several functions. The detail names the one that was called. */
static const char *find_function_in(const char *detail, enum operation_id op, enum vendor vendor) {
    const struct vendor_calls *calls = vendor_calls_get(vendor);
    for (size_t i = calls->first[op]; i < calls->first[op + 1]; i++) {
        const char *api = calls->list.items[i].api, *at = *api ? strstr(detail, api) : NULL;
        if (at && strchr(" ,.", at[strlen(api)]))
            return api;
    }
    return NULL;
}

const char *title_name_stored_call(const char *op, enum vendor vendor) {
    return operation_find(op) ? title_name_call(operation_find(op), vendor) : op;
}

enum vendor title_vendor_of(const json_t *summary, const json_t *finding) {
    const json_t *holder = *json_get_text(finding, "backend") ? finding : summary;
    return json_has_text(holder, "backend", "cuda") ? VENDOR_CUDA : VENDOR_HIP;
}

/* In a finding from a log, `op` is the vendor's name already. */
static const char *subject_of(const struct signature *signature, const struct wording *wording, const char *detail,
                              enum vendor vendor) {
    const char *op = signature->fields[FIELD_OP];
    return *op ? find_function_in(detail, operation_find(op), vendor) ?: title_name_stored_call(op, vendor)
               : wording->subject;
}

/* In a finding from a log, `rule` is the name of a status. */
static void print_situation(const struct signature *signature, const struct wording *wording, const char *detail,
                            struct text *text) {
    const char *id = signature->fields[FIELD_RULE];
    enum rule_id rule = rule_find(id);
    if (*id && !rule)
        text_print(text, " with %s", id);
    else if (rule && strstr(detail, TITLE_EARLIER_MISUSE))
        text_print(text, " after an earlier call with %s", rule_get(rule)->situation);
    else if (rule && wording->joint && !rule_is_ordinary(rule))
        text_print(text, "%s%s", wording->joint, rule_get(rule)->situation);
}

/* The phase `run` is all the rest of a process's life, and so needs no words. */
static void print_phase(const char *phase, struct text *text) {
    static const char *const words[][2] = {
        {"load", " while the runtime loads"}, {"startup", " during start-up"}, {"run", ""}, {"exit", " at exit"}};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcmp(words[i][0], phase) == 0) {
            text_print(text, "%s", words[i][1]);
            return;
        }
    if (*phase)
        text_print(text, " during %s", phase);
}

/* The site is shown only where there is no call to tell one finding from another. */
static void print_failure(const struct signature *signature, const char *detail, enum vendor vendor,
                          struct text *text) {
    const struct wording *wording = wording_of(signature);
    const char *site = signature->fields[FIELD_SITE];
    text_print(text, "%s %s", subject_of(signature, wording, detail, vendor), wording->predicate);
    if (wording->names_reason && *signature->fields[FIELD_REASON])
        text_print(text, " (%s)", signature->fields[FIELD_REASON]);
    print_situation(signature, wording, detail, text);
    print_phase(signature->fields[FIELD_PHASE], text);
    if (*site && !*signature->fields[FIELD_OP] && !text_starts_with(site, INJECTION_SITE))
        text_print(text, " in %s", site);
}

static void print_test(const char *name, struct text *text) {
    const char *quote = strchr(name, ' ') ? "\"" : "";
    text_print(text, "%s%s%s", quote, name, quote);
}

static void print_test_failure(const struct signature *signature, struct text *text) {
    const char *test = signature->fields[FIELD_TEST], *site = signature->fields[FIELD_SITE];
    text_print(text, "%s", *test ? "The test " : "The command");
    print_test(test, text);
    text_print(text, " ");
    if (signature_has(signature, FIELD_REASON, "check"))
        text_print(text, "fails its check at %s", site);
    else if (signature_has(signature, FIELD_REASON, "not-run"))
        text_print(text, "cannot be started");
    else
        text_print(text, "fails%s%s", *site ? " in " : "", site);
}

/* Its detail starts with what was held. */
static void print_race(const char *site, const char *detail, struct text *text) {
    const char *end = strstr(detail, TITLE_HELD);
    text_print(text, "%.*s races with another thread, in the function at %s", end ? (int)(end - detail) : INT_MAX,
               end ? detail : "A call", site);
}

struct title title_of(const struct signature *signature, const char *detail, enum vendor vendor) {
    struct text text = {0};
    struct title title;
    const char *site = signature->fields[FIELD_SITE], *status = strstr(site, EXIT_SITE);
    bool is_of_test = signature_has(signature, FIELD_KIND, "test-failure");
    if (status && signature_has(signature, FIELD_REASON, "exit"))
        text_print(&text, "The command %.*s exits with status %s", (int)(status - site), site,
                   status + strlen(EXIT_SITE));
    else if (deadlock_is_signature(signature))
        text_print(&text, "Threads deadlock on locks that they take in opposite orders, one of them at %s", site);
    else if (signature_has(signature, FIELD_KIND, RACE_KIND))
        print_race(site, detail, &text);
    else if (is_of_test)
        print_test_failure(signature, &text);
    else
        print_failure(signature, detail, vendor, &text);
    if (*signature->fields[FIELD_TEST] && !is_of_test) {
        text_print(&text, ", in the test ");
        print_test(signature->fields[FIELD_TEST], &text);
    }
    if (text_starts_with(site, INJECTION_SITE))
        text_print(&text, ", injected at %s", site + strlen(INJECTION_SITE));
    else if (*signature->fields[FIELD_INJECTED])
        text_print(&text, ", after an injected failure");
    TEXT_SET(title.text, "%s", text_string(&text));
    text_free(&text);
    return title;
}

/* A GPU failure blames no call, so its `op`, and with it its `api`, is only the call that was in flight. */
static const char *api_of(const json_t *finding, const struct signature *signature, enum vendor vendor) {
    const char *op = *signature->fields[FIELD_OP] ? signature->fields[FIELD_OP] : json_get_text(finding, "op");
    if (*json_get_text(finding, "call"))
        return json_get_text(finding, "call");
    if (!operation_find(op))
        return op;
    return find_function_in(json_get_text(finding, "detail"), operation_find(op), vendor)
               ?: vendor_call_api(operation_find(op), vendor);
}

void title_add_to_finding(json_t *finding, enum vendor vendor) {
    struct signature signature = json_get_signature(finding);
    if (!*signature.fields[FIELD_KIND])
        return;
    if (*json_get_text(finding, "test"))
        log_span_copy(signature.fields[FIELD_TEST], sizeof *signature.fields,
                      log_span_of(json_get_text(finding, "test")));
    if (!*json_get_text(finding, "title"))
        json_set_text(finding, "title", title_of(&signature, json_get_text(finding, "detail"), vendor).text);
    if (!*json_get_text(finding, "api"))
        json_set_text(finding, "api", api_of(finding, &signature, vendor));
}

void title_add_to_summary(json_t *summary) {
    JSON_EACH (finding, json_object_get(summary, "findings"))
        title_add_to_finding(finding, title_vendor_of(summary, finding));
    JSON_EACH (event, json_object_get(json_object_get(summary, "kernel_log"), "events"))
        title_add_to_finding(event, VENDOR_HIP);
}
