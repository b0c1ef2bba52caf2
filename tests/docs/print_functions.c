/* Prints docs/reference/functions.md, from the exports of HIP 7.2.4 and the table in collector/coverage/reasons.c. It
 * fails if a function is neither called nor has a reason. An argument names a library to read in place of HIP. */
#include "collector/coverage/reasons.h"
#include "collector/coverage/symbols.h"
#include "lib/program/vendor_call.h"
#include "stress/runtime/abi.h"
#include "tests/releases.h"

enum { WIDTH = 120 };

#define SYMBOL(name, symbol, ...) #symbol,

static const char *const workers_own[] = {"hipGetErrorName",
                                          ABI_SHARED_FUNCTIONS(SYMBOL) ABI_HIP_FUNCTIONS(SYMBOL)
                                              ABI_HIP_6_FUNCTIONS(SYMBOL) ABI_HIP_COMPILER_FUNCTIONS(SYMBOL)};

static bool is_called(const char *function) {
    for (size_t i = 0; i < COUNT_OF(workers_own); i++)
        if (strcmp(workers_own[i], function) == 0)
            return true;
    const struct release *release = &releases[RELEASE_7_2];
    ARRAY_EACH (call, vendor_calls_get(VENDOR_HIP)->list)
        ARRAY_EACH (invocation, call->invocations)
            if (!call->form->only_read && releases_hold(call->form->releases, release->major * 100 + release->minor) &&
                strcmp(invocation->symbol, function) == 0)
                return true;
    return false;
}

static void print_group(const struct function_reason *reason, const struct code_functions *uncalled) {
    size_t column = 0;
    ARRAY_EACH (function, uncalled->list) {
        if (function_reason_find(function->name) != reason)
            continue;
        size_t length = strlen(function->name) + strlen(" ``,");
        bool starts_line = !column || column + length > WIDTH;
        if (column)
            fputs(starts_line ? ",\n" : ", ", stdout);
        else
            printf("\n## %s\n\n%s\n\n", reason->title, reason->text);
        printf("`%s`", function->name);
        column = starts_line ? length : column + length;
    }
    fputs(column ? "\n" : "", stdout);
}

int main(int argc, char **argv) {
    struct error error;
    struct symbols *symbols = symbols_open(argc > 1 ? argv[1] : release_library(&releases[RELEASE_7_2]), &error);
    if (!symbols) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    struct code_functions exported = symbols_exported(symbols), uncalled = {0};
    bool is_complete = true;
    ARRAY_EACH (function, exported.list)
        if (!is_called(function->name))
            *ARRAY_PUSH(uncalled.list) = *function;
    ARRAY_EACH (function, uncalled.list)
        if (!function_reason_find(function->name)) {
            fprintf(stderr, "%s is not called, and has no reason in collector/coverage/reasons.c\n", function->name);
            is_complete = false;
        }
    printf(
        "# Functions that are not called\n\n"
        "This page is generated from the operations' rows, the worker's own calls and collector/coverage/reasons.c.\n"
        "After you change one, run `cmake --build build --target reference-pages`, in a build that has the tests.\n\n"
        "HIP %s exports %zu functions. hipshake has a call of %zu, in [an operation](operations.md) or in the worker\n"
        "itself. These are the other %zu, by reason. [`coverage`](coverage.md) says which functions a run did call.\n",
        releases[RELEASE_7_2].version, exported.list.count, exported.list.count - uncalled.list.count,
        uncalled.list.count);
    for (const struct function_reason *reason = function_reasons; reason->title; reason++)
        print_group(reason, &uncalled);
    ARRAY_FREE(exported.list);
    ARRAY_FREE(uncalled.list);
    symbols_close(symbols);
    return !is_complete || fflush(stdout) != 0 || ferror(stdout);
}
