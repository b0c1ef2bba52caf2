#include "supervisor/process/variables.h"

#include "lib/base/random.h"
#include "lib/base/variable.h"
#include "lib/ipc/hip_variables.h"
#include "lib/ipc/redirect.h"
#include "lib/locate/root.h"
#include "lib/locate/root_links.h"
#include "softgpu/settings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct word {
    char text[PATH_MAX];
};

static void set(const char *name, const char *value) {
    if (value && *value)
        setenv(name, value, 1);
    else
        unsetenv(name);
}

static struct word number(uint64_t value) {
    struct word result;
    TEXT_SET(result.text, "%" PRIu64, value);
    return result;
}

/* A command may close the descriptors that it inherits, or start its children without them. */
static struct word path_of(const struct supervisor *supervisor, int descriptor) {
    struct word result;
    TEXT_SET(result.text, "/proc/%s/fd/%d", supervisor->proc_name, descriptor);
    return result;
}

/* The loader splits its lists at spaces and colons. */
static struct word helper(const struct supervisor *supervisor, const char *name) {
    struct word result;
    const char *helpers = supervisor->settings.config.helpers;
    TEXT_SET(result.text, "%s/%s", strpbrk(helpers, " :") ? path_of(supervisor, supervisor->helpers).text : helpers,
             name);
    return result;
}

static void preload(const struct supervisor *supervisor, const char *name) {
    variable_put_first("LD_PRELOAD", helper(supervisor, name).text, ":");
    if (!strstr(getenv("ASAN_OPTIONS") ?: "", SOFTGPU_ASAN_OPTION))
        variable_put_first("ASAN_OPTIONS", SOFTGPU_ASAN_OPTION, ":");
}

static void audit(const struct supervisor *supervisor, const char *name) {
    static const char no_clean_up[] = "--run-libc-freeres=no";
    variable_put_first("LD_AUDIT", helper(supervisor, name).text, ":");
    /* With any audit library, glibc's last clean-up frees what it never allocated. */
    if (!text_starts_with(getenv("VALGRIND_OPTS") ?: "", no_clean_up))
        variable_put_first("VALGRIND_OPTS", no_clean_up, " ");
}

static void set_softgpu(const struct supervisor *supervisor, const struct child *child) {
    const struct supervisor_settings *settings = &supervisor->settings;
    preload(supervisor, SOFTGPU_LIBRARY);
    set(SOFTGPU_SHAPE_VARIABLE, settings->soft);
    set(SOFTGPU_INJECT_VARIABLE, settings->inject);
    set(SOFTGPU_SEED_VARIABLE, number(random_derive(settings->seed, supervisor->starts)).text);
    if (child->is_command) {
        set(SOFTGPU_SHARED_VARIABLE, path_of(supervisor, supervisor->soft_shared).text);
        return;
    }
    fcntl(supervisor->soft_shared, F_SETFD, 0);
    set(SOFTGPU_SHARED_VARIABLE, number((uint64_t)supervisor->soft_shared).text);
}

static void redirect_runtime(const struct supervisor *supervisor) {
    const struct worker_config *config = &supervisor->settings.config;
    const struct backend_info *backend = backend_get(config->backend);
    bool cuda = backend->is_cuda;
    char beside[PATH_MAX];
    char hiprtc[PATH_MAX];
    int folder = (int)(basename(config->library) - config->library);
    TEXT_SET(beside, "%.*slibhiprtc.so.%d", folder, config->library, config->capabilities.major);
    set(REDIRECT_CUDA_VARIABLE, cuda ? config->library : NULL);
    set(REDIRECT_HIP_VARIABLE, cuda ? NULL : config->library);
    set(REDIRECT_HIPRTC_VARIABLE, !cuda && root_resolve(beside, hiprtc) ? hiprtc : NULL);
    set(REDIRECT_HSA_VARIABLE, config->capabilities.rocr);
    set(REDIRECT_COMGR_VARIABLE, backend->needs_preloading ? config->capabilities.compiler : NULL);
    audit(supervisor, REDIRECT_LIBRARY);
}

/* From 2.41 on, glibc refuses to dlopen a library that asks for an executable stack, unless the process began with one.
 */
void variables_set_loader(const struct worker_config *config, const char *first) {
    if (config->has_executable_stack)
        variable_put_first("GLIBC_TUNABLES", "glibc.rtld.execstack=2", ":");
    root_links_export(&config->root, first);
}

bool variables_give_command_runtime(const struct supervisor_settings *settings) {
    return backend_get(settings->config.backend)->needs_preloading || settings->launcher.names_runtime;
}

/* The last two make ctest print the output of a test that fails, and pytest name the tests that pass. */
static void set_for_tests(const struct child *child) {
    set("HIPSHAKE_WORKER", number(child->slot).text);
    setenv("CTEST_OUTPUT_ON_FAILURE", "1", 0);
    variable_put_first("PYTEST_ADDOPTS", "-rap", " ");
}

static void set_for_command(const struct supervisor *supervisor, const struct child *child) {
    set(LAUNCH_JOURNAL_VARIABLE, path_of(supervisor, child->journal_descriptor).text);
    if (child->recording.memory) {
        set(RECORDING_VARIABLE, path_of(supervisor, child->recording.descriptor).text);
        preload(supervisor, RECORDING_LIBRARY);
        audit(supervisor, RECORDING_AUDIT_LIBRARY);
    }
    if (supervisor->settings.chaos) {
        set(CHAOS_VARIABLE, path_of(supervisor, supervisor->chaos_descriptor).text);
        preload(supervisor, CHAOS_LIBRARY);
    }
    set_for_tests(child);
    preload(supervisor, LAUNCH_CRASH_HANDLER_LIBRARY);
    if (!backend_get(supervisor->settings.config.backend)->is_cuda)
        setenv(HIP_SKIP_ABORT_VARIABLE, "0", 0);
    if (variables_give_command_runtime(&supervisor->settings))
        redirect_runtime(supervisor);
}

void variables_name_tmpdir(const struct supervisor *supervisor, const struct child *child, char path[PATH_MAX]) {
    const struct supervisor_settings *settings = &supervisor->settings;
    if (settings->config.is_probing)
        text_format(path, PATH_MAX, "%s", settings->scratch);
    else if (child->is_command)
        text_format(path, PATH_MAX, "%s/command-%u", settings->scratch, child->slot);
    else
        text_format(path, PATH_MAX, "%s/%" PRIu64, settings->scratch, child->number);
}

void variables_set(const struct supervisor *supervisor, const struct child *child) {
    const struct supervisor_settings *settings = &supervisor->settings;
    char tmpdir[PATH_MAX];
    variables_name_tmpdir(supervisor, child, tmpdir);
    set("TMPDIR", mkdir(tmpdir, 0700) == 0 ? tmpdir : settings->scratch);
    if (child->is_command)
        set("HIPSHAKE_SCRATCH", getenv("TMPDIR"));
    launcher_export(&settings->launcher);
    if (backend_get(settings->config.backend)->needs_preloading)
        set_softgpu(supervisor, child);
    if (child->is_command)
        set_for_command(supervisor, child);
}
