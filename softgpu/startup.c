/* The library's life in a process: settings, start, fork and shut-down. */
#include "base/random.h"
#include "base/units.h"
#include "softgpu/comgr_loader.h"
#include "softgpu/copies.h"
#include "softgpu/handlers.h"
#include "softgpu/inject.h"
#include "softgpu/ledger.h"
#include "softgpu/machine.h"
#include "softgpu/prepare.h"
#include "softgpu/queues.h"
#include "softgpu/report.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t life = PTHREAD_MUTEX_INITIALIZER; /* guards the three below */
static bool configured, shut_down;
static unsigned users;
static uint64_t seed;

/* Each of these reads one variable, which is "" when unset. */

static bool read_shape(const char *text, struct error *error) {
    return softgpu_parse_shape(text, &machine_shape, error);
}

static bool read_seed(const char *text, struct error *error) {
    return !*text || units_parse_count(text, 0, UINT64_MAX, &seed, error);
}

static bool read_injections(const char *text, struct error *error) {
    return inject_configure(text, seed, error);
}

/* Under another /proc, the path may lead to any file. */
static bool join_by_path(const char *path, struct error *error) {
    char target[64] = "";
    bool is_ours =
        readlink(path, target, sizeof target - 1) > 0 && text_starts_with(target, "/memfd:" SOFTGPU_SHARED_NAME);
    int descriptor = is_ours ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return error_set(error, "cannot reach %s: run the program as hipshake's user, and with its /proc", path);
    return ledger_join(descriptor, error);
}

static bool read_shared_file(const char *text, struct error *error) {
    uint64_t descriptor = 0;
    if (!*text)
        return ledger_join(-1, error);
    if (*text == '/')
        return join_by_path(text, error);
    return units_parse_count(text, 0, INT_MAX, &descriptor, error) && ledger_join((int)descriptor, error);
}

static const struct variable {
    const char *name;
    bool (*read)(const char *text, struct error *error);
} variables[] = {
    {SOFTGPU_SHAPE_VARIABLE, read_shape},
    {SOFTGPU_SEED_VARIABLE, read_seed},
    {SOFTGPU_INJECT_VARIABLE, read_injections},
    {SOFTGPU_SHARED_VARIABLE, read_shared_file},
    {0},
};

/* A user's command is given the shared file by its path. */
static bool is_in_command(void) {
    const char *shared = getenv(SOFTGPU_SHARED_VARIABLE);
    return shared && *shared == '/';
}

/* A command's processes all inherit one seed, and would all be struck at once. The first leads their group. */
static void vary_seed(void) {
    if (is_in_command())
        inject_reseed(random_derive(seed, (uint64_t)(getpid() - getpgrp())));
}

static void after_fork_in_child(void) {
    vary_seed();
    threads_after_fork_in_child();
    ledger_after_fork();
    service_restart(&handlers_service);
    service_restart(&copies_service);
    queues_after_fork();
}

static bool configure(struct error *error) {
    if (configured)
        return true;
    for (const struct variable *variable = variables; variable->name; variable++) {
        const char *text = getenv(variable->name);
        if (!variable->read(text ? text : "", error)) {
            error_prefix(error, "%s: ", variable->name);
            return false;
        }
    }
    vary_seed();
    pthread_atfork(threads_before_fork, threads_after_fork_in_parent, after_fork_in_child);
    configured = true;
    return true;
}

/* A command calls no softgpu_prepare, but it too counts as alive once it has loaded HIP. hsa_init tells of an error. */
__attribute__((constructor)) static void prepare_in_command(void) {
    struct error ignored;
    if (is_in_command())
        configure(&ignored);
}

bool softgpu_prepare(const char *hip_library_path, struct error *error) {
    pthread_mutex_lock(&life);
    bool ready = configure(error);
    pthread_mutex_unlock(&life);
    if (ready)
        comgr_load_proxy(hip_library_path);
    return ready;
}

hsa_status_t hsa_init(void) {
    struct error error;
    pthread_mutex_lock(&life);
    if (!configure(&error))
        report_error("%s", error.message);
    if (shut_down)
        service_restart(&handlers_service);
    shut_down = false;
    users++;
    pthread_mutex_unlock(&life);
    return HSA_STATUS_SUCCESS;
}

/* HIP goes on to destroy what its handlers use, so none may run after this. */
hsa_status_t hsa_shut_down(void) {
    pthread_mutex_lock(&life);
    hsa_status_t status = users ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR;
    if (users && --users == 0) {
        service_stop(&handlers_service);
        shut_down = true;
    }
    pthread_mutex_unlock(&life);
    return status;
}
