/* `hipshake doctor`: runs a worker on each backend, and says which work and what the others need. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "lib/locate/locate.h"
#include "supervisor/cli/commands.h"

/* The report is built as JSON, and its text form is printed from that. */
static void describe(json_t *report, const struct target_runtime *target_runtime) {
    const struct capabilities *capabilities = &target_runtime->config.capabilities;
    const struct target *target = &target_runtime->config.target;
    char line[800];
    json_set_text(report, "version", target_runtime->version);
    if (*capabilities->rocr)
        json_set_text(report, "rocr", capabilities->rocr);
    TEXT_SET(line, "%d x %s (%s, %s)", capabilities->devices, capabilities->device.name, capabilities->device.target,
             units_size(capabilities->device.memory).text);
    json_set_text(report, "devices", line);
    json_set_text(report, "kernels",
                  *capabilities->kernels_file ? "compiled with hiprtc; their results match those on the CPU"
                                              : "prebuilt; their results match those on the CPU");
    TEXT_SET(line, "works, in granules of %s%s", units_size(target->granularity).text,
             target->features & FEATURE_SHARING ? ", with export and import" : "");
    if (target->features & FEATURE_VMM)
        json_set_text(report, "vmm", line);
    json_set_text(report, "import", target_runtime_import_form(target_runtime));
    json_set_text(report, "pools", target->features & FEATURE_POOLS ? "supported" : "not supported");
    if (*target_runtime->unsupported)
        json_set_text(report, "unsupported", target_runtime->unsupported);
    if (!backend_get(target_runtime->config.backend)->is_hardware && target->version > 702)
        json_set_text(report, "caution", "softgpu is verified only up to HIP 7.2");
}

static bool examine(json_t *report, const struct options *options, enum backend backend, const char *scratch,
                    struct error *error) {
    static struct target_runtime target_runtime;
    const struct backend_info *info = backend_get(backend);
    if (info->is_hardware && !options_given(options, "backend") && !locate_has_gpu(backend))
        return error_set(error, "no %s GPU here: %s doesn't exist. In a container, pass the device in", info->gpu_maker,
                         info->device_file);
    if (!target_runtime_locate(&target_runtime, backend, options->campaign.runtime, error))
        return false;
    json_set_text(report, "runtime", target_runtime.config.library);
    bool works = launcher_set_devices(&target_runtime.launcher, &options->campaign.devices, info->is_cuda, error) &&
                 target_runtime_probe(&target_runtime, scratch, options->campaign.soft, error);
    if (works)
        describe(report, &target_runtime);
    launcher_free(&target_runtime.launcher);
    return works;
}

static void examine_host(json_t *report) {
    struct text scope = {0};
    struct error error;
    char cache[PATH_MAX];
    file_read("/proc/sys/kernel/yama/ptrace_scope", 16, &scope, &error);
    json_set_text(report, "backtraces",
                  strtol(text_string(&scope), NULL, 10) < 2
                      ? "available: kernel.yama.ptrace_scope allows them"
                      : "one frame only, unless run as root: set kernel.yama.ptrace_scope to 1");
    text_free(&scope);
    bool cached = file_cache_folder(cache, sizeof cache) && file_make_folder(cache, &error);
    json_set_text(report, "cache",
                  cached ? cache : "none, so starts on soft are slow: set HIPSHAKE_CACHE to a writable folder");
}

static void print_facts(json_t *facts) {
    const char *key;
    json_t *value;
    json_object_foreach (facts, key, value) {
        if (json_is_string(value))
            printf("  %-12s%s\n", key, json_string_value(value));
    }
}

static void print_report(json_t *report) {
    const char *name;
    json_t *backend;
    printf("hipshake " HIPSHAKE_VERSION "\n");
    print_facts(json_object_get(report, "host"));
    json_object_foreach (json_object_get(report, "backends"), name, backend) {
        printf("\n%s: %s\n", name, json_is_true(json_object_get(backend, "works")) ? "works" : "not available");
        print_facts(backend);
    }
}

/* Returns the first backend that works, or BACKEND_COUNT. */
static enum backend examine_all(json_t *backends, const struct options *options, const char *scratch) {
    enum backend first = BACKEND_COUNT;
    for (enum backend backend = 0; backend < BACKEND_COUNT; backend++) {
        if (options_given(options, "backend") && options->campaign.backend != backend)
            continue;
        struct error problem;
        json_t *report = json_object();
        bool works = examine(report, options, backend, scratch, &problem);
        json_object_set_new(report, "works", json_boolean(works));
        if (!works)
            json_set_text(report, "problem", problem.message);
        json_object_set_new(backends, backend_name(backend), report);
        if (works && first == BACKEND_COUNT)
            first = backend;
    }
    return first;
}

enum exit_status command_doctor(struct options *options, struct error *error) {
    char scratch[PATH_MAX];
    if (!file_make_scratch(scratch, sizeof scratch, error))
        return EXIT_COULD_NOT_TEST;
    json_t *report = json_pack("{sisss{}s{}}", "format", 1, "hipshake", HIPSHAKE_VERSION, "host", "backends");
    examine_host(json_object_get(report, "host"));
    enum backend working = examine_all(json_object_get(report, "backends"), options, scratch);
    file_remove_tree(scratch);
    if (options->json) {
        json_dumpf(report, stdout, JSON_INDENT(2));
        printf("\n");
    } else {
        print_report(report);
        if (working != BACKEND_COUNT)
            printf("\nNext: hipshake soak --backend %s --workers 2 --time 20s\n", backend_name(working));
    }
    json_decref(report);
    return working == BACKEND_COUNT ? EXIT_COULD_NOT_TEST : EXIT_NOTHING_NEW;
}
