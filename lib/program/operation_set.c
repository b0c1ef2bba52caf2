/* The choice of operations that --ops makes. */
#include "lib/base/memory.h"
#include "lib/program/vendor_call.h"

#include <string.h>
#include <strings.h>

static bool mark(struct operation_set *set, const char *name, bool is_left_out) {
    bool is_known = false;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        const struct operation *operation = operation_get(op);
        if (operation->family == FAMILY_CONTROL ||
            (strcasecmp(name, operation->name) != 0 && strcasecmp(name, family_name(operation->family)) != 0))
            continue;
        set->is_left_out[op] = is_left_out;
        is_known = true;
    }
    return is_known;
}

static bool mark_all(struct operation_set *set, const char *list, bool is_left_out, struct error *error) {
    char *copy = memory_copy_string(list), *rest = copy;
    bool is_good = true, is_first = true;
    for (const char *name; is_good && (name = strtok_r(rest, ", ", &rest));) {
        if ((*name == '-') != is_left_out)
            continue;
        for (enum family family = 0; is_first && !is_left_out && family < FAMILY_CONTROL; family++)
            mark(set, family_name(family), true);
        is_first = false;
        is_good = mark(set, name + is_left_out, is_left_out) ||
                  error_set(error,
                            "'%.60s' is neither an operation nor a family. The families are devices, streams, events, "
                            "allocations, VMM, copies, kernels, graphs, modules, pools, managed and IPC",
                            name + is_left_out);
    }
    free(copy);
    return is_good;
}

bool operation_set_parse(struct operation_set *set, const char *list, struct error *error) {
    *set = (struct operation_set){{false}};
    if (!list[strspn(list, ", ")])
        return error_set(error, "the list is empty");
    if (!mark_all(set, list, false, error) || !mark_all(set, list, true, error))
        return false;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (!set->is_left_out[op] && operation_get(op)->family != FAMILY_CONTROL)
            return true;
    return error_set(error, "it leaves no operation");
}

void operation_set_fit(struct operation_set *set, enum vendor vendor, int version) {
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        set->is_left_out[op] |= !vendor_call_exists(op, vendor, version);
}
