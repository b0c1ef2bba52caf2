#include "collector/json.h"
#include "collector/report/facts.h"

enum parent { IN_SUMMARY, IN_RUNTIME, IN_ROCR, IN_ENVIRONMENT, IN_GPU, PARENTS };

static const struct row {
    const char *label;
    enum parent parent;
    bool is_size;
    const char *key;
} rows[] = {
    {"Backend", IN_SUMMARY, false, "backend"},
    {"Runtime", IN_RUNTIME, false, "version"},
    {"Runtime path", IN_RUNTIME, false, "path"},
    {"Runtime XXH128", IN_RUNTIME, false, "xxh128"},
    {"ROCr path", IN_ROCR, false, "path"},
    {"ROCr XXH128", IN_ROCR, false, "xxh128"},
    {"Device", IN_SUMMARY, false, "device"},
    {"Chosen by --device", IN_SUMMARY, false, "devices"},
    {"Granularity", IN_SUMMARY, true, "granularity"},
    {"GPU", IN_GPU, false, "name"},
    {"GPU target", IN_GPU, false, "target"},
    {"GPU memory", IN_GPU, true, "memory"},
    {"GPU PCI address", IN_GPU, false, "pci"},
    {"Driver", IN_ENVIRONMENT, false, "driver"},
    {"OS", IN_ENVIRONMENT, false, "os"},
    {"Kernel", IN_ENVIRONMENT, false, "kernel"},
    {"CPU", IN_ENVIRONMENT, false, "cpu"},
    {"Cores", IN_ENVIRONMENT, false, "cores"},
    {"Boot id", IN_ENVIRONMENT, false, "boot_id"},
    {"Sees host's pids", IN_ENVIRONMENT, false, "host_pids"},
    {"Random addresses", IN_ENVIRONMENT, false, "random_addresses"},
    {"Profile", IN_SUMMARY, false, "profile"},
    {"Class", IN_SUMMARY, false, "class"},
    {"Seed", IN_SUMMARY, false, "seed"},
    {"Workers", IN_SUMMARY, false, "workers"},
    {"Threads", IN_SUMMARY, false, "threads"},
    {"Software GPU", IN_SUMMARY, false, "soft"},
    {"Injected", IN_SUMMARY, false, "inject"},
    {"Wrapper", IN_SUMMARY, false, "wrap"},
    {"Jitter", IN_SUMMARY, false, "jitter"},
    {"Kind of start", IN_SUMMARY, false, "start"},
    {"Started", IN_SUMMARY, false, "started"},
    {"Run id", IN_SUMMARY, false, "id"},
    {"hipshake", IN_SUMMARY, false, "hipshake"},
};

static void add_row(const struct row *row, const json_t *parent, struct facts *facts) {
    const json_t *value = json_object_get(parent, row->key);
    if (json_is_boolean(value))
        facts_add_row(facts, row->label, json_is_true(value) ? "yes" : "no");
    else if (!json_is_integer(value))
        facts_add_row(facts, row->label, json_get_text(parent, row->key));
    else if (row->is_size)
        facts_add_row(facts, row->label, units_size(json_get_count(parent, row->key)).text);
    else
        facts_add(facts, row->label, "%lld", json_integer_value(value));
}

static void add_variables(json_t *variables, struct facts *facts) {
    struct text lines = {0};
    const char *name;
    json_t *value;
    json_object_foreach (variables, name, value)
        text_print(&lines, "%s%s=%s", lines.length ? "\n" : "", name, json_get_text(variables, name));
    facts_add_row(facts, "Variables", text_string(&lines));
    text_free(&lines);
}

void facts_of_environment(const json_t *summary, struct facts *facts) {
    const json_t *environment = json_object_get(summary, "environment");
    const json_t *runtime = json_object_get(summary, "runtime");
    const json_t *parents[PARENTS] = {summary, runtime, json_object_get(runtime, "rocr"), environment,
                                      json_object_get(environment, "gpu")};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        add_row(&rows[i], parents[rows[i].parent], facts);
    add_variables(json_object_get(environment, "variables"), facts);
    if (json_array_size(json_object_get(environment, "set_by_hipshake")))
        facts_print_some(json_object_get(environment, "set_by_hipshake"), SIZE_MAX,
                         &facts_add(facts, "Set by hipshake", "%s", "")->text);
    if (json_array_size(json_object_get(summary, "env")))
        facts_print_some(json_object_get(summary, "env"), SIZE_MAX, &facts_add(facts, "Set by --env", "%s", "")->text);
}
