#include "repro/emit/file.h"

#include "lib/base/clock.h"
#include "lib/ipc/hip_variables.h"
#include "lib/program/operations/vendor_types.h"
#include "repro/emit/library.h"

#include <inttypes.h>

#define USUAL_HANG_AFTER (30 * SECOND)

static void print_rules(const struct world *world, struct text *text) {
    for (enum rule_id id = RULE_NONE + 1; id < RULE_COUNT; id++) {
        struct ruling ruling = rule_ruling(id, world->vendor, world->version);
        text_print(text, "#define %s \"%s (%s, ", emit_step_rule_name(id).text, rule_get(id)->situation,
                   rule_get(id)->id);
        if (ruling.outcome >= UNSPECIFIED)
            text_print(text, "which is %s)\"\n\n", ruling.outcome == UNDEFINED ? "undefined" : "unspecified");
        else
            text_print(text, "according to %s)\"\n\n", authority_name(ruling.authority));
    }
    text_print(text,
               "#define IN_DOUBT \"a state that a race, or an unspecified or undefined call, has left in doubt\"\n\n");
}

static void print_settings(const struct writer *writer, const struct emit_options *options, bool is_gran_fixed,
                           struct text *text) {
    const struct plan *plan = writer->plan;
    uint64_t patience = (options->hang_after ? options->hang_after : USUAL_HANG_AFTER) + plan->longest_spins;
    text_print(text, "#define ONLY_PROCESS run_process%u\n\n", plan->program->sections.items->process);
    text_print(text, "#define PROCESSES %u\n\n", program_process_count(plan->program));
    text_print(text, "#define THREADS %zu\n\n", plan->program->sections.count);
    text_print(text, "#define BARRIERS %zu\n\n", plan->program->barriers.count);
    text_print(text, "#define CHECKS %u\n\n#define CHANNELS ", writer->checks);
    ARRAY_EACH (channel, writer->channels)
        text_print(text, "%s{.processes = {%u, %u}}", channel == writer->channels.items ? "" : ", ", channel->from,
                   channel->to);
    text_print(text, "\n\n#define HANG_SECONDS %" PRIu64 "\n\n",
               patience / SECOND < INT32_MAX ? (patience + SECOND - 1) / SECOND : INT32_MAX);
    if (is_gran_fixed)
        text_print(text, "/* The granularity of virtual memory. The calls and checks hold for no other. */\n");
    else
        text_print(text,
                   "/* The granularity of virtual memory. For another, up to 2 MiB, build with -DGRAN=2097152ul. */\n"
                   "#ifndef GRAN\n");
    text_print(text, "#define GRAN ((size_t)%" PRIu64 ")\n%s\n", plan->world.granularity,
               is_gran_fixed ? "" : "#endif\n");
}

static void print_temporaries(enum vendor vendor, struct text *text) {
    for (const struct vendor_temporary *temporary = vendor_temporaries; temporary->name; temporary++)
        if (temporary->c_types[vendor])
            text_print(text, "static _Thread_local %s %s;\n\n", temporary->c_types[vendor], temporary->name);
}

void file_list_devices(const struct program *program, int limit, int *needed, int *absent) {
    *needed = 1;
    *absent = INT32_MAX;
    ARRAY_EACH (section, program->sections)
        ARRAY_EACH (statement, section->statements)
            for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
                struct argument argument = statement->arguments[i];
                for (uint32_t item = 0;
                     item < argument.count && parameter_get(operation_get(statement->op)->parameters[i])->is_device;
                     item++) {
                    const struct value *value = &program->values.items[argument.first + item];
                    int device = value->term_count ? 0 : (int32_t)value->number;
                    *needed = device < limit && device >= *needed ? device + 1 : *needed;
                    *absent = device >= limit && device < *absent ? device : *absent;
                }
            }
}

/* The features that a device has if one of its attributes says so. */
static const struct {
    enum feature feature;
    const char *names[VENDOR_COUNT];
} attributes[] = {
    {FEATURE_POOLS, {"hipDeviceAttributeMemoryPoolsSupported", "CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED"}},
    {FEATURE_MANAGED, {"hipDeviceAttributeManagedMemory", "CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS"}},
    {FEATURE_COOPERATIVE, {"hipDeviceAttributeCooperativeLaunch", "CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH"}},
    {FEATURE_VALUES, {"hipDeviceAttributeCanUseStreamWaitValue", "CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS"}},
};

static void print_set_up(const struct writer *writer, struct dependence dependence, struct text *text) {
    const struct plan *plan = writer->plan;
    const struct world *world = &plan->world;
    bool is_hip = world->vendor == VENDOR_HIP;
    int needed;
    int absent;
    file_list_devices(plan->program, world->devices, &needed, &absent);
    text_print(text, "/* In a process of its own, so that each run starts cold. */\nstatic void set_up(void) {\n");
    if (absent == INT32_MAX)
        text_print(text, "    need_devices(%d, INT32_MAX);\n", world->devices);
    else
        text_print(text, "    need_devices(%d, %d);\n", world->devices, absent);
    if (dependence.on_peers)
        text_print(text, "    need_peers(%d, %s);\n", world->devices, world->peers ? "true" : "false");
    if (is_hip && plan->since > 602)
        text_print(text, "    need_version(%d, %d);\n", plan->since / 100, plan->since % 100);
    else if (is_hip && (plan->relies_on_drain || plan->features & (FEATURE_LEGACY_STREAM | FEATURE_RECENT)))
        text_print(text, "    need_version(6, 2);\n");
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        if (plan->features & attributes[i].feature)
            text_print(text, "    need_attribute(%s, \"%s\");\n", attributes[i].names[world->vendor],
                       feature_name(attributes[i].feature));
    if (plan->features & (FEATURE_VMM | FEATURE_SHARING))
        text_print(text, "    need_granularity();\n");
    if (plan->features & FEATURE_SHARING)
        text_print(text, "    need_sharing();\n");
    if (is_hip && (writer->launches_kernels || file_loads_code(text_string(writer->text))))
        text_print(text, "    compile_kernels();\n");
    text_print(text, "    _exit(PASSED);\n}\n");
}

static void print_variables(const struct emit_options *options, struct text *text) {
    text_print(text, "static void set_variables(void) {\n"
                     "    /* Without this, HIP 7 can hide a GPU fault's address and reason. */\n"
                     "    setenv(\"" HIP_SKIP_ABORT_VARIABLE "\", \"0\", 0);\n");
    if (options->starts_cold)
        text_print(text, "    /* It failed after a cold start, in which HIP compiles its own kernels. */\n"
                         "    setenv(\"" COMGR_CACHE_VARIABLE "\", \"0\", 0);\n");
    text_print(text, "}\n");
}

void file_print_code(const struct writer *writer, const struct emit_options *options, struct dependence dependence,
                     struct text *text) {
    bool is_hip = options->vendor == VENDOR_HIP;
    struct library library = {0};
    struct text made = {0};
    library_add_verbatim(&library, "#define _GNU_SOURCE");
    library_add(&library, support_includes);
    library_add(&library, is_hip ? support_hip_types : support_cuda_types);
    print_settings(writer, options, dependence.on_granularity, &made);
    print_rules(&writer->plan->world, &made);
    print_temporaries(options->vendor, &made);
    file_print_kernels(options->vendor, text_string(writer->text), &made);
    library_add(&library, text_string(&made));
    library_add(&library, support_judging);
    library_add(&library, is_hip ? support_hip_calls : support_cuda_calls);
    library_add(&library, support_data);
    library_add(&library, support_helpers);
    library_add(&library, support_hip_reset);
    library_add(&library, support_sections);
    text_clear(&made);
    print_variables(options, &made);
    library_add(&library, text_string(&made));
    text_clear(&made);
    print_set_up(writer, dependence, &made);
    library_add_verbatim(&library, text_string(&made));
    library_add_verbatim(&library, text_string(writer->text));
    library_add(&library, support_main);
    library_take(&library, "main");
    if (is_hip)
        library_take(&library, "set_variables");
    library_take(&library, writer_is_alone(writer) ? "ONLY_PROCESS" : "run_processes");
    library_print(&library, text);
    library_free(&library);
    text_free(&made);
}
