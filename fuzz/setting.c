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

static struct fuzz_state *attach(const char *path, struct error *error) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    bool fits = file >= 0 && lseek(file, 0, SEEK_END) == sizeof(struct fuzz_state);
    struct fuzz_state *state =
        fits ? mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (state != MAP_FAILED)
        return state;
    error_format(error, "%s is not the state of a campaign of this build", path);
    return NULL;
}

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
    struct orders *orders = &state->orders;
    const char *backend = variable("HIPSHAKE_FUZZ_BACKEND", "soft");
    while (orders->backend < BACKEND_COUNT && strcmp(backend_name(orders->backend), backend) != 0)
        orders->backend++;
    if (orders->backend == BACKEND_COUNT)
        return error_set(error, "HIPSHAKE_FUZZ_BACKEND is hip, cuda or soft, not '%s'", backend);
    const char *class = variable("HIPSHAKE_FUZZ_CLASS", orders->backend == BACKEND_SOFT ? "invalid" : "valid");
    while (orders->worst_class < CLASS_COUNT && strcmp(call_class_name(orders->worst_class), class) != 0)
        orders->worst_class++;
    if (orders->worst_class == CLASS_COUNT ||
        (orders->worst_class == CLASS_UNDEFINED && orders->backend != BACKEND_SOFT))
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

static bool survey(struct orders *orders, struct error *error) {
    pid_t child = fork();
    if (child == 0) {
        struct error problem;
        struct runtime *runtime =
            runtime_open(&(struct runtime_options){orders->backend, orders->library, orders->helpers}, &problem);
        if (runtime)
            survey_run(runtime, &orders->survey);
        else
            TEXT_SET(orders->survey.why_not, "%s", problem.message);
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        ;
    orders_derive_target(orders);
    return orders->survey.step > SURVEY_KERNELS ||
           error_set(error, "%s",
                     *orders->survey.why_not ? orders->survey.why_not : "the runtime failed in a first trial");
}

/* Only the target gets softgpu, and not the engine that starts it. */
static bool has_gpu(const struct orders *orders, struct error *error) {
    return orders->backend != BACKEND_SOFT || soft_preload(orders->helpers, error);
}

/* Where the runtime lies in a root file system, the target starts again with that root's loader and libraries. */
static bool enter_root(struct orders *orders, struct error *error) {
    if (getenv(ROOT_LIBRARIES_VARIABLE))
        return true;
    if (!root_links_make(orders->library, orders->helpers, &orders->root, error))
        return false;
    if (!*orders->root.folder)
        return true;
    root_links_export(&orders->root, NULL);
    return restart_program(error);
}

static bool make_private(struct fuzz_state *state, struct error *error) {
    struct orders *orders = &state->orders;
    char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path))
        return error_set(error, "cannot find this program's folder: %s", strerror(errno));
    TEXT_SET(orders->helpers, "%s", dirname(path));
    setenv(SOFTGPU_SHAPE_VARIABLE, FUZZ_SHAPE, 0);
    state->hang_after = FUZZ_HANG_AFTER;
    state->wants_breakpoints = true;
    if (!read_choices(state, error) || !read_avoided(state, error) || !has_gpu(orders, error) ||
        !locate_runtime(orders->backend, variable("HIPSHAKE_FUZZ_RUNTIME", NULL), orders->library, error) ||
        !enter_root(orders, error) || !survey(orders, error))
        return false;
    orders->target.memory_budget = FUZZ_MEMORY;
    orders->heap = orders->backend == BACKEND_CUDA ? HEAP_OFF : HEAP_POISON;
    return true;
}

struct fuzz_state *setting_find(struct error *error) {
    const char *path = variable(FUZZ_STATE_VARIABLE, NULL);
    if (path) {
        open_log();
        struct fuzz_state *shared = attach(path, error);
        return shared && has_gpu(&shared->orders, error) ? shared : NULL;
    }
    struct fuzz_state *state = mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (state == MAP_FAILED)
        error_format(error, "out of memory");
    return state != MAP_FAILED && make_private(state, error) ? state : NULL;
}
