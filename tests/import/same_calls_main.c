/* same_calls_check as a command, for tests/bench/round-trip. It prints how many calls it compared. */
#include "lib/base/file.h"
#include "lib/program/vendor_call.h"
#include "tests/import/same_calls.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Those that the release has, as a value for --ops. */
static void print_operations(int version) {
    const char *comma = "";
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (operation_get(op)->family != FAMILY_CONTROL && vendor_call_exists(op, VENDOR_HIP, version)) {
            printf("%s%s", comma, operation_get(op)->name);
            comma = ",";
        }
    printf("\n");
}

static void print_functions(int version) {
    ARRAY_EACH (call, vendor_calls_get(VENDOR_HIP)->list)
        if (!call->form->only_read &&
            releases_hold((struct releases){call->since, call->form->releases.before}, version))
            printf("via=%s\n", call->api);
}

int main(int count, char **arguments) {
    static struct text original, copy;
    struct error error;
    size_t compared;
    if (count == 3) {
        (strcmp(arguments[1], "operations") == 0 ? print_operations
                                                 : print_functions)((int)strtol(arguments[2], NULL, 10));
        return 0;
    }
    if (count != 6) {
        fputs("usage: same_calls trace|recording VERSION DEVICES ORIGINAL COPY\n"
              "       same_calls operations|functions VERSION\n",
              stderr);
        return 2;
    }
    struct same_calls_request request = {&original, &copy, (int)strtol(arguments[2], NULL, 10),
                                         (int)strtol(arguments[3], NULL, 10), strcmp(arguments[1], "trace") == 0};
    if (!file_read(arguments[4], SIZE_MAX, &original, &error) || !file_read(arguments[5], SIZE_MAX, &copy, &error) ||
        !same_calls_check(&request, &compared, &error)) {
        fprintf(stderr, "%s: %s\n", arguments[4], error.message);
        return 1;
    }
    printf("%zu\n", compared);
    return 0;
}
