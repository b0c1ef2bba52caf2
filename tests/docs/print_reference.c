/* Prints docs/reference/operations.md or docs/reference/rules.md, from the rows in lib/program/operations/. */
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/program/vendor_call.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GENERATED                                                                                                      \
    "This page is generated from the rows in lib/program/operations/. After you change one, run\n"                     \
    "`cmake --build build --target reference-pages`, in a build that has the tests.\n\n"

static const char operations_introduction[] =
    "# Operations\n\n" GENERATED
    "An operation is a call that a [program](../programs.md) can make. The `hip` and `soft` backends make HIP's call,\n"
    "and the `cuda` backend makes the CUDA driver's. [The model](model.md#notes-on-operations) has notes on what the\n"
    "operations mean, and on their limits.\n\n"
    "An argument in square brackets may be left out. It then has the keyword that is shown in bold, or else is 0 or\n"
    "null. A number can take the place of any keyword. A field is written after the name of a result, as in "
    "`p.pitch`.\n\n"
    "Where several calls are listed, the worker makes the first that suits the arguments. `triage` takes any of HIP's\n"
    "for that operation when it finds one in a log, except for the launch of a kernel or of a host function.\n";

static const char rules_introduction[] =
    "# Rules\n\n" GENERATED
    "For each call, [the model](../programs.md#how-calls-are-judged) picks the rule that describes the situation.\n"
    "The rule says what each vendor's runtime must do:\n\n"
    "| Ruling | Meaning | Class of the call |\n"
    "|---|---|---|\n"
    "| Must succeed | Any error is a finding. | `valid` |\n"
    "| Must fail | Success is a finding. Another error than the one named is only a note. | `invalid` |\n"
    "| Unspecified | Any status is accepted, but a crash is a finding. | `invalid` |\n"
    "| Undefined | The runtime may do anything. | `undefined` |\n\n"
    "The source of each ruling follows it in brackets. Where HIP's ruling rests on CUDA's documentation alone, a\n"
    "finding is marked `portability`. Errors have HIP's names here, and CUDA's have the same numbers.\n\n"
    "A *distinct* rule is valid but rare, so the signature of a crash or of wrong data under it names it. A known\n"
    "list that names a *former* rule still matches the findings of the present one.\n\n"
    "| Rule | A call with | HIP | CUDA | Remarks |\n"
    "|---|---|---|---|---|\n";

static void print_releases(struct releases releases) {
    if (releases.since)
        printf("from %d.%d%s", releases.since / 100, releases.since % 100, releases.before ? " and " : "");
    if (releases.before)
        printf("before %d.%d", releases.before / 100, releases.before % 100);
}

static void print_keywords(const struct parameter *parameter) {
    bool has_shown_default = !parameter->optional;
    for (const struct keyword *keyword = parameter->keywords; keyword && keyword->name; keyword++) {
        bool is_default = !has_shown_default && keyword->value == parameter->fallback;
        has_shown_default |= is_default;
        fputs(keyword == parameter->keywords ? ": " : ", ", stdout);
        printf(is_default ? "**`%s`**" : "`%s`", keyword->name);
    }
    if (parameter->is_flags)
        fputs(", or a sum of these", stdout);
}

static void print_arguments(const struct operation *operation) {
    for (const enum parameter_id *id = operation->parameters; *id; id++) {
        const struct parameter *parameter = parameter_get(*id);
        printf("%s%s`%s`", id == operation->parameters ? "" : "; ", parameter->optional ? "[" : "", parameter->name);
        if (parameter->list)
            fputs(" (may be a list)", stdout);
        print_keywords(parameter);
        if (parameter->optional)
            putchar(']');
    }
}

static void print_result(const struct operation *operation) {
    if (operation->is_query)
        fputs("1 for ready, and otherwise 0", stdout);
    else if (operation->result)
        fputs(type_get(operation->result)->name, stdout);
    for (size_t i = 0; i < MAX_FIELDS && operation->fields[i].name; i++)
        printf("%s`.%s`", i ? ", " : ", with ", operation->fields[i].name);
}

static void print_vendor_calls(enum operation_id op, enum vendor vendor) {
    const char *previous = "";
    struct text listed = {0};
    ARRAY_EACH (call, vendor_calls_get(vendor)->list) {
        char word[80];
        TEXT_SET(word, " %s ", call->api);
        if (call->op != op || call->form->only_read || !*call->api || strstr(text_string(&listed), word))
            continue;
        text_print(&listed, "%s", word);
        printf("%s%s", *previous ? ", " : "", call->api);
        previous = call->api;
    }
    text_free(&listed);
    if (!*previous)
        fputs(operation_get(op)->host_only ? "None: the host does it" : "None", stdout);
}

static void print_operation(enum operation_id op) {
    const struct operation *operation = operation_get(op);
    printf("| `%s` | ", operation->name);
    print_arguments(operation);
    fputs(" | ", stdout);
    print_result(operation);
    for (enum vendor vendor = 0; vendor < VENDOR_COUNT; vendor++) {
        fputs(" | ", stdout);
        print_vendor_calls(op, vendor);
    }
    printf(" | %s |\n", operation->needs ? feature_name(operation->needs) : "");
}

static void print_control_statements(void) {
    const char *separator = "";
    fputs("\n## Control statements\n\n"
          "These make no call of the runtime's. [The manual](../programs.md#processes-threads-and-loops) explains "
          "them:\n",
          stdout);
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        if (operation_get(op)->family != FAMILY_CONTROL)
            continue;
        printf("%s`%s`", separator, operation_get(op)->name);
        separator = ", ";
    }
    puts(".");
}

static void print_operations(void) {
    fputs(operations_introduction, stdout);
    for (enum family family = 0; family < FAMILY_CONTROL; family++) {
        printf("\n## Operations for %s\n\n", family_name(family));
        puts("| Operation | Arguments | Result | HIP's call | CUDA's call | Needs |\n|---|---|---|---|---|---|");
        for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
            if (operation_get(op)->family == family)
                print_operation(op);
    }
    print_control_statements();
}

/* Only a loaded runtime can name every status, so one that is missing here is shown as its number. */
static void print_status(int status) {
    static const struct {
        int status;
        const char *name;
    } names[] = {
        {1, "hipErrorInvalidValue"},
        {2, "hipErrorOutOfMemory"},
        {101, "hipErrorInvalidDevice"},
        {401, "hipErrorIllegalState"},
        {704, "hipErrorPeerAccessAlreadyEnabled"},
        {705, "hipErrorPeerAccessNotEnabled"},
        {712, "hipErrorHostMemoryAlreadyRegistered"},
        {713, "hipErrorHostMemoryNotRegistered"},
        {900, "hipErrorStreamCaptureUnsupported"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].status == status) {
            printf(" with %s", names[i].name);
            return;
        }
    }
    printf(" with status %d", status);
}

static void print_ruling(struct ruling ruling) {
    static const char *const outcomes[] = {[MUST_SUCCEED] = "Must succeed",
                                           [MUST_FAIL] = "Must fail",
                                           [UNSPECIFIED] = "Unspecified",
                                           [UNDEFINED] = "Undefined"};
    fputs(outcomes[ruling.outcome], stdout);
    if (ruling.status)
        print_status(ruling.status);
    if (ruling.authority)
        printf(" (%s)", authority_name(ruling.authority));
}

static void print_remarks(const struct rule *rule) {
    if (rule->distinct)
        fputs(" Distinct.", stdout);
    if (rule->cause)
        printf(" A breach shows later, and is blamed on the call under `%s`.", rule_get(rule->cause)->id);
    for (size_t i = 0; i < COUNT_OF(rule->formerly) && rule->formerly[i]; i++)
        printf("%s`%s`", i ? ", " : " Formerly ", rule_get(rule->formerly[i])->id);
    if (rule->formerly[0])
        putchar('.');
}

static void print_rule(const struct rule *rule) {
    printf("| `%s` | %s | ", rule->id, rule->situation);
    print_ruling(rule->hip);
    for (size_t i = 0; i < COUNT_OF(rule->hip_in); i++) {
        struct releases releases = rule->hip_in[i].releases;
        if (!releases.since && !releases.before)
            continue;
        fputs(". In releases ", stdout);
        print_releases(releases);
        fputs(": ", stdout);
        print_ruling(rule->hip_in[i].ruling);
    }
    fputs(" | ", stdout);
    print_ruling(rule->cuda);
    fputs(" |", stdout);
    print_remarks(rule);
    puts(" |");
}

static int compare_ids(const void *left, const void *right) {
    return strcmp(rule_get(*(const enum rule_id *)left)->id, rule_get(*(const enum rule_id *)right)->id);
}

static void print_rules(void) {
    enum rule_id sorted[RULE_COUNT - 1];
    for (size_t i = 0; i < COUNT_OF(sorted); i++)
        sorted[i] = RULE_NONE + 1 + i;
    qsort(sorted, COUNT_OF(sorted), sizeof *sorted, compare_ids);
    fputs(rules_introduction, stdout);
    for (size_t i = 0; i < COUNT_OF(sorted); i++)
        print_rule(rule_get(sorted[i]));
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "operations") == 0) {
        print_operations();
    } else if (argc == 2 && strcmp(argv[1], "rules") == 0) {
        print_rules();
    } else {
        fputs("usage: print_reference operations|rules\n", stderr);
        return 2;
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
