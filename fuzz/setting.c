#include "fuzz/setting.h"

#include "lib/base/clock.h"
#include "lib/base/restart.h"
#include "lib/base/units.h"
#include "lib/ipc/root_audit.h"
#include "lib/locate/locate.h"
#include "lib/locate/root_links.h"
#include "softgpu/settings.h"
#include "stress/runtime/capabilities.h"
#include "stress/runtime/soft.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *variable(const char *name, const char *usual) {
    const char *value = getenv(name);
    return value && *value ? value : usual;
}

/* afl-fuzz throws a target's stderr away. It is opened for reading too, since a hit quotes it. */
static void open_log(void) {
    int log = open(variable(FUZZ_LOG_VARIABLE, ""), O_RDWR | O_APPEND | O_CLOEXEC);
    if (log < 0)
        return;
    dup2(log, STDERR_FILENO);
    close(log);
}

static bool read_choices(struct fuzz_state *state, struct error *error) {
    struct worker_config *config = &state->config;
    const char *backend = variable("HIPSHAKE_FUZZ_BACKEND", "soft");
    while (config->backend < BACKEND_COUNT && strcmp(backend_name(config->backend), backend) != 0)
        config->backend++;
    if (config->backend == BACKEND_COUNT)
        return error_set(error, "HIPSHAKE_FUZZ_BACKEND is hip, cuda or soft, not '%s'", backend);
    bool is_hardware = backend_get(config->backend)->is_hardware;
    const char *class = variable("HIPSHAKE_FUZZ_CLASS", is_hardware ? "valid" : "invalid");
    while (config->worst_class < CLASS_COUNT && strcmp(call_class_name(config->worst_class), class) != 0)
        config->worst_class++;
    if (config->worst_class == CLASS_COUNT || (config->worst_class == CLASS_UNDEFINED && is_hardware))
        return error_set(error, "HIPSHAKE_FUZZ_CLASS is valid or invalid, or on soft undefined, not '%s'", class);
    TEXT_SET(state->target, "%s", variable(FUZZ_TARGET_VARIABLE, "vmm"));
    return true;
}

static bool read_avoided(struct fuzz_state *state, struct error *error) {
    char *list = memory_copy_string(variable("HIPSHAKE_FUZZ_AVOID", ""));
    bool good = true;
    for (char *rest, *id = strtok_r(list, ", ", &rest); good && id; id = strtok_r(NULL, ", ", &rest)) {
        good = rule_find(id) || error_set(error, "HIPSHAKE_FUZZ_AVOID: there is no rule '%s'", id);
        state->avoided[rule_to_avoid(rule_find(id))] = good;
    }
    free(list);
    return good;
}

static bool probe_runtime(struct worker_config *config, struct error *error) {
    pid_t child = fork();
    if (child == 0) {
        struct error problem;
        struct runtime *runtime =
            runtime_open(&(struct runtime_options){config->backend, config->library, config->helpers}, &problem);
        if (runtime)
            capabilities_probe(runtime, &config->capabilities);
        else
            TEXT_SET(config->capabilities.why_not, "%s", problem.message);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        ;
    worker_config_derive_target(config);
    return config->capabilities.step > CAPABILITY_KERNELS ||
           error_set(error, "%s",
                     *config->capabilities.why_not ? config->capabilities.why_not
                                                   : "the runtime failed in a first trial");
}

/* Only the target gets softgpu, and not the engine that starts it. */
static bool preload_softgpu(const struct worker_config *config, struct error *error) {
    return !backend_get(config->backend)->needs_preloading || soft_preload(config->helpers, error);
}

/* Where the runtime lies in a root file system, the target starts again with that root's loader and libraries. */
static bool enter_root(struct worker_config *config, struct error *error) {
    if (getenv(ROOT_LIBRARIES_VARIABLE))
        return true;
    if (!root_links_make(config->library, config->helpers, &config->root, error))
        return false;
    if (!*config->root.folder)
        return true;
    root_links_export(&config->root, NULL);
    return restart_program(error);
}

static bool make_private(struct fuzz_state *state, struct error *error) {
    struct worker_config *config = &state->config;
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        return error_set(error, "cannot find this program's folder: %s", strerror(errno));
    TEXT_SET(config->helpers, "%s", dirname(path));
    setenv(SOFTGPU_SHAPE_VARIABLE, FUZZ_SHAPE, 0);
    state->hang_after = FUZZ_HANG_AFTER;
    state->wants_breakpoints = true;
    if (!read_choices(state, error) || !read_avoided(state, error) || !preload_softgpu(config, error) ||
        !locate_runtime(config->backend, variable("HIPSHAKE_FUZZ_RUNTIME", NULL), config->library, error) ||
        !enter_root(config, error) || !probe_runtime(config, error))
        return false;
    config->target.memory_budget = FUZZ_MEMORY;
    const struct fuzz_target *target = fuzz_target_find(state->target);
    fuzz_set_chaos(state, target && target->threads > 1 && !backend_get(config->backend)->is_hardware);
    config->heap = backend_get(config->backend)->has_heap_guard ? HEAP_POISON : HEAP_OFF;
    return true;
}

struct fuzz_state *setting_find(struct error *error) {
    const char *path = variable(FUZZ_STATE_VARIABLE, NULL);
    if (path) {
        open_log();
        struct fuzz_state *shared = fuzz_state_attach(path, error);
        return shared && preload_softgpu(&shared->config, error) ? shared : NULL;
    }
    struct fuzz_state *state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (state == MAP_FAILED)
        error_format(error, "out of memory");
    return state != MAP_FAILED && make_private(state, error) ? state : NULL;
}
