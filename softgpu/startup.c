#include "softgpu/startup.h"

#include "lib/base/random.h"
#include "lib/base/units.h"
#include "softgpu/card.h"
#include "softgpu/comgr_loader.h"
#include "softgpu/inject.h"
#include "softgpu/ledger.h"
#include "softgpu/prepare.h"
#include "softgpu/report.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t seed;
static struct error failure; /* empty if the settings are good */

/* A user's command is given the shared file by its path. */
static bool is_in_command(void) {
    const char *shared = getenv(SOFTGPU_SHARED_VARIABLE);
    return shared && *shared == '/';
}

/* Each of these reads one variable, which is "" when unset. */

/* If a command's processes had the same seed, an injection would fire in all of them at once. So each derives its own
 * from its distance to the first, which leads the process group. */
static bool read_seed(const char *text, struct error *error) {
    seed = (uint64_t)getpid();
    if (*text && !units_parse_count(text, 0, UINT64_MAX, &seed, error))
        return false;
    if (is_in_command())
        seed = random_derive(seed, (uint64_t)(getpid() - getpgrp()));
    return true;
}

static bool read_injections(const char *text, struct error *error) {
    return inject_configure(text, seed, error);
}

/* Under another /proc, a path in /proc may lead to any file. */
static bool join_by_path(const char *path, struct error *error) {
    char target[64] = "";
    if (text_starts_with(path, "/proc/") &&
        (readlink(path, target, sizeof target - 1) <= 0 || !text_starts_with(target, "/memfd:" SOFTGPU_SHARED_NAME)))
        return error_set(error, "cannot reach %s: run the program as hipshake's user, and with its /proc", path);
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    return descriptor >= 0 ? ledger_join(descriptor, error)
                           : error_set(error, "cannot open %s: %s", path, strerror(errno));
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
    {SOFTGPU_SHAPE_VARIABLE, card_configure},
    {SOFTGPU_SEED_VARIABLE, read_seed},
    {SOFTGPU_INJECT_VARIABLE, read_injections},
    {SOFTGPU_SHARED_VARIABLE, read_shared_file},
    {0},
};

static void read_variables(void) {
    for (const struct variable *variable = variables; variable->name; variable++) {
        const char *text = getenv(variable->name);
        struct error error;
        if (!variable->read(text ? text : "", &error)) {
            error_format(&failure, "%s: %s", variable->name, error.message);
            return;
        }
    }
}

static bool configure(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_variables);
    return !*failure.message;
}

void startup_configure(void) {
    if (!configure())
        report_error("%s", failure.message);
}

bool softgpu_prepare(const char *hip_library_path, struct error *error) {
    if (!configure()) {
        *error = failure;
        return false;
    }
    comgr_load_proxy(hip_library_path);
    return true;
}
