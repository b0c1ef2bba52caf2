#include "supervisor/campaign/target_runtime.h"

#include "lib/base/clock.h"
#include "lib/locate/elf_file.h"
#include "lib/locate/locate.h"
#include "lib/locate/root_links.h"
#include "supervisor/campaign/trial.h"

#include <sys/param.h>

/* A first start compiles kernels, on a machine that may be busy. */
#define PROBE_TIMEOUT (180 * SECOND)
#define LEAST_PROBE_TIMEOUT (5 * SECOND)

bool target_runtime_locate(struct target_runtime *target_runtime, enum backend backend, const char *library,
                           struct error *error) {
    *target_runtime = (struct target_runtime){.config.backend = backend};
    target_runtime->config.target.vendor = backend_get(backend)->is_cuda ? VENDOR_CUDA : VENDOR_HIP;
    struct worker_config *config = &target_runtime->config;
    Elf64_Phdr stack;
    if (!locate_helpers(config->helpers, error) || !locate_runtime(backend, library, config->library, error))
        return false;
    config->has_executable_stack = elf_file_find_segment(config->library, PT_GNU_STACK, &stack) && stack.p_flags & PF_X;
    return root_links_make(config->library, config->helpers, &config->root, error);
}

/* What one try of the probe has shown. */
struct probe_end {
    struct capabilities *capabilities; /* where to put what it found */
    struct safety *safety;
    bool finds_no_gpu, lacked_memory;
    const char *gpu_trouble; /* as from incident_reason_to_stop */
    bool has_failed;
    struct outside_hit failure; /* if it has failed; the caller frees it */
};

/* If the worker died in a step, its incident stands in for the step's own explanation. */
static bool take_capabilities(void *context, struct child *child) {
    struct probe_end *end = context;
    struct capabilities *capabilities = end->capabilities;
    const struct incident *incident = &child->incident;
    *capabilities = child->trial->shm->config.capabilities;
    end->lacked_memory = (capabilities->step < CAPABILITY_STEPS && child->evidence.journal->shortage.imposed) ||
                         (capabilities->step <= CAPABILITY_KERNELS && capabilities->status == RUNTIME_OUT_OF_MEMORY);
    end->finds_no_gpu = !capabilities->devices && *capabilities->why_not && !end->lacked_memory;
    end->gpu_trouble = incident_reason_to_stop(incident);
    if (capabilities->status == RUNTIME_LAUNCH_TIMEOUT)
        end->gpu_trouble = INCIDENT_HANG;
    if (capabilities->status == RUNTIME_LAUNCH_FAILURE && child->evidence.vendor == VENDOR_HIP)
        end->gpu_trouble = INCIDENT_RESET;
    safety_note_gpu_trouble(end->safety, end->gpu_trouble);
    end->has_failed =
        incident->outcome == OUTCOME_FINDING && outside_hit_is_failure(incident->signature.fields[FIELD_KIND]);
    if (end->has_failed) {
        end->failure = (struct outside_hit){.incident = *incident, .backtrace = child->backtrace};
        child->backtrace = (struct backtrace){0};
        program_print_header(&end->failure.program);
        text_add(&end->failure.output, text_string(child->evidence.output), child->evidence.output->length);
    }
    if (capabilities->step < CAPABILITY_STEPS && !*capabilities->why_not)
        TEXT_SET(capabilities->why_not, "%s%s",
                 incident->outcome == OUTCOME_FINDING ? "the runtime failed in a first trial: " : "", incident->detail);
    return true;
}

static bool run_probe(struct supervisor *supervisor, struct probe_end *end, struct error *error) {
    struct text empty = {0};
    struct trial_request request = {.program = &empty, .worker_ended = take_capabilities, .context = end};
    struct trial_result result = {0};
    program_print_header(&empty);
    bool started = trial_run(supervisor, &request, &result, error);
    trial_result_free(&result);
    text_free(&empty);
    return started && (!end->safety->signal || error_set(error, "interrupted before the run began"));
}

static void describe(struct target_runtime *target_runtime) {
    const struct capabilities *capabilities = &target_runtime->config.capabilities;
    if (target_runtime->config.target.vendor == VENDOR_CUDA)
        TEXT_SET(target_runtime->version, "CUDA %d.%d", capabilities->major, capabilities->minor);
    else
        TEXT_SET(target_runtime->version, "HIP %d.%d.%d", capabilities->major, capabilities->minor,
                 capabilities->patch);
    if (capabilities->step < CAPABILITY_STEPS)
        TEXT_SET(target_runtime->unsupported, "%s (%s)",
                 capabilities->step == CAPABILITY_VMM ? "VMM" : "VMM export and import", capabilities->why_not);
    worker_config_derive_target(&target_runtime->config);
}

/* Returns whether to try again. */
static bool keep_failure(struct target_runtime *target_runtime, struct probe_end *end) {
    target_runtime->tries++;
    if (!end->has_failed || !target_runtime->keeps_failures || target_runtime->failure_count == TARGET_RUNTIME_TRIES) {
        outside_hit_free(&end->failure);
        return false;
    }
    target_runtime->failures[target_runtime->failure_count++] = end->failure;
    return !end->gpu_trouble && target_runtime->config.capabilities.step < CAPABILITY_STEPS &&
           target_runtime->failure_count < TARGET_RUNTIME_TRIES;
}

static bool try_runtime(struct target_runtime *target_runtime, const struct visibility *visible, const char *scratch,
                        const char *soft, struct error *error) {
    struct supervisor supervisor;
    struct safety own_safety = {.is_hardware = backend_get(target_runtime->config.backend)->is_hardware};
    struct safety *safety = target_runtime->safety ? target_runtime->safety : &own_safety;
    struct capabilities *capabilities = &target_runtime->config.capabilities;
    *capabilities = (struct capabilities){0};
    uint64_t patience =
        target_runtime->hang_after ? MAX(target_runtime->hang_after, LEAST_PROBE_TIMEOUT) : PROBE_TIMEOUT;
    struct supervisor_settings settings = {
        .safety = safety, .config = target_runtime->config, .scratch = scratch, .soft = soft, .hang_after = patience};
    settings.config.is_probing = true;
    settings.launcher = target_runtime->launcher;
    settings.launcher.devices.chosen = *visible;
    /* A wrapper may be the emulator that provides the GPU. Over softgpu it would only be slow. */
    if (!safety->is_hardware)
        settings.launcher.wrapper.count = 0;
    struct probe_end end;
    bool done = supervisor_open(&supervisor, &settings, error);
    do {
        end = (struct probe_end){.capabilities = capabilities, .safety = safety};
        done = done && run_probe(&supervisor, &end, error);
    } while (keep_failure(target_runtime, &end) && done && !safety_check(safety));
    supervisor_close(&supervisor);
    if (*safety->unkillable || safety->gpu_trouble)
        return error_set(error, "stopped after %s, in the worker that first tries the runtime. %.800s",
                         safety_check(safety), capabilities->why_not);
    if (done && end.lacked_memory)
        return error_set(error, "the GPU is short of memory, even for the worker that first tries the runtime: free "
                                "some, or choose another --device");
    if (done && capabilities->devices < (int)visible->count && !target_runtime->launcher.devices.is_default)
        return error_set(
            error, "--device names a GPU that is not there, or not visible: with %s, the runtime finds %d. %.700s",
            text_string(&visible->variable), capabilities->devices, capabilities->why_not);
    return done && (capabilities->step > CAPABILITY_KERNELS || error_set(error, "%s", capabilities->why_not));
}

bool target_runtime_probe(struct target_runtime *target_runtime, const char *scratch, const char *soft,
                          struct error *error) {
    const struct narrowing *devices = &target_runtime->launcher.devices;
    bool works = (!devices->proof.count || try_runtime(target_runtime, &devices->proof, scratch, soft, error)) &&
                 try_runtime(target_runtime, &devices->chosen, scratch, soft, error);
    if (works || target_runtime->failure_count)
        describe(target_runtime);
    return works;
}

bool target_runtime_is_gone(const struct supervisor *running, struct error *error) {
    struct capabilities capabilities = {0};
    struct supervisor supervisor;
    struct supervisor_settings settings = running->settings;
    struct probe_end end = {.capabilities = &capabilities, .safety = settings.safety};
    settings.config.capabilities = (struct capabilities){0};
    settings.config.is_probing = true;
    settings.config.heap = HEAP_OFF;
    settings.inject = NULL;
    if (supervisor_open(&supervisor, &settings, error))
        run_probe(&supervisor, &end, error);
    supervisor_close(&supervisor);
    outside_hit_free(&end.failure);
    error_format(error, "%s", capabilities.why_not);
    return end.finds_no_gpu;
}

const char *target_runtime_import_form(const struct target_runtime *target_runtime) {
    const struct worker_config *config = &target_runtime->config;
    if (!(config->target.features & FEATURE_SHARING))
        return NULL;
    return config->capabilities.import_by_value || backend_get(config->backend)->is_cuda ? "by value" : "by address";
}

void target_runtime_choose_calls(struct target_runtime *target_runtime, const struct campaign_options *options,
                                 unsigned needs) {
    target_runtime->config.allowed = options->allowed | needs;
    target_runtime->config.operations = options->operations;
    worker_config_derive_target(&target_runtime->config);
}
