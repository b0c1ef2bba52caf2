#include "supervisor/fuzz/fuzz_engine.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "softgpu/settings.h"
#include "supervisor/process/spawn.h"
#include "supervisor/process/variables.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

static const struct {
    const char *program, *package;
} engines[ENGINES] = {
    [ENGINE_LIBFUZZER] = {"hipshake-fuzz-libfuzzer", "libclang-rt-dev and a static libstdc++"},
    [ENGINE_AFL] = {"hipshake-fuzz-afl", "afl++"},
    [ENGINE_BLIND] = {"hipshake-fuzz-plain"},
    [ENGINE_MINIMIZE_CORPUS] = {"hipshake-fuzz-plain"},
    [ENGINE_MEASURE] = {"hipshake-fuzz-plain"},
};

static bool is_on_path(const char *program) {
    char *path = launcher_find_program(program, &(struct error){""});
    bool found = path != NULL;
    free(path);
    return found;
}

bool engine_is_installed(enum fuzz_engine engine, const char *helpers, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", helpers, engines[engine].program);
    if (file_exists(path) && (engine != ENGINE_AFL || is_on_path("afl-fuzz")))
        return true;
    if (!engines[engine].package)
        return error_set(error, "%s is missing: run scripts/build", path);
    return error_set(error, "the engine '%s' is missing: install the package %s, and run scripts/build again",
                     engine_name(engine), engines[engine].package);
}

/* afl-fuzz waits for its own target. And a real GPU gets no more work while it may be hanging. */
bool engine_steps_aside(const struct engine_setting *setting) {
    return (setting->engine == ENGINE_LIBFUZZER || setting->engine == ENGINE_BLIND) &&
           !backend_get(setting->state->config.backend)->is_hardware;
}

static void name_tmpdir(const struct engine_setting *setting, unsigned job, char path[PATH_MAX]) {
    text_format(path, PATH_MAX, "%s/job-%u", setting->scratch, job);
}

void engine_log(const struct engine_setting *setting, unsigned job, char path[PATH_MAX]) {
    text_format(path, PATH_MAX, "%s/job-%u/engine.log", setting->scratch, job);
}

struct command {
    char *words[24];
    size_t count;
};

/* In the child, which has no need to free them. */
#define ADD(command, ...) ((void)(asprintf(&(command)->words[(command)->count++], __VA_ARGS__) >= 0))

static void set_number(const char *name, unsigned value) {
    char text[16];
    TEXT_SET(text, "%u", value);
    setenv(name, text, 1);
}

static void set_operations(const struct worker_config *config) {
    struct operation_set operations = config->operations;
    char left_out[OP_COUNT + 1] = "";
    operation_set_fit(&operations, config->target.vendor, config->target.version);
    for (enum operation_id op = OP_NONE; op < OP_COUNT; op++)
        left_out[op] = operations.is_left_out[op] ? '1' : '0';
    setenv(FUZZ_LEFT_OUT_VARIABLE, left_out, 1);
    set_number(FUZZ_VERSION_VARIABLE, config->target.vendor == VENDOR_HIP ? (unsigned)config->target.version : 0);
}

/* A process is replaced now and then, since what tainted objects leave behind goes only with it. */
static void command_libfuzzer(const struct engine_setting *setting, uint64_t seed, struct command *command) {
    ADD(command, "-seed=%" PRIu64, 1 + seed % INT32_MAX);
    ADD(command, "-max_len=%d", FUZZ_MAX_INPUT);
    ADD(command, "-runs=500000");
    ADD(command, "-timeout=%" PRIu64, 2 * setting->state->hang_after / SECOND + 5);
    ADD(command, "-verbosity=0");
    ADD(command, "-artifact_prefix=%s/", getenv("TMPDIR"));
    ADD(command, "%s", setting->corpus);
}

/* Job 0 is the main one, which passes the others' finds round. */
static void command_afl(const struct engine_setting *setting, unsigned job, uint64_t seed, struct command *command) {
    static const char *const switches[] = {"AFL_CUSTOM_MUTATOR_ONLY",
                                           "AFL_DISABLE_TRIM",
                                           "AFL_FAST_CAL",
                                           "AFL_NO_UI",
                                           "AFL_NO_COLOR",
                                           "AFL_NO_AFFINITY",
                                           "AFL_SKIP_CPUFREQ",
                                           "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
                                           "AFL_AUTORESUME",
                                           "AFL_QUIET"};
    char mutator[PATH_MAX];
    prctl(PR_SET_PDEATHSIG, SIGTERM); /* it must give back its shared memory, and end its targets, itself */
    TEXT_SET(mutator, "%s/hipshake-afl-mutator.so", setting->state->config.helpers);
    setenv("AFL_CUSTOM_MUTATOR_LIBRARY", mutator, 1);
    set_number("AFL_FORKSRV_INIT_TMOUT", 180000);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        setenv(switches[i], "1", 1);
    ADD(command, "afl-fuzz");
    ADD(command, "-i%s", setting->corpus);
    ADD(command, "-o%s/afl", setting->scratch);
    ADD(command, "-%cjob%u", job ? 'S' : 'M', job);
    ADD(command, "-s%" PRIu64, seed % INT32_MAX);
    ADD(command, "-t%" PRIu64, 2 * setting->state->hang_after / MILLISECOND + 5000);
    ADD(command, "--");
}

static void set_injections(const struct engine_setting *setting, uint64_t seed) {
    char number[24];
    TEXT_SET(number, "%" PRIu64, seed);
    setenv(SOFTGPU_INJECT_VARIABLE, setting->inject, 1);
    setenv(SOFTGPU_SEED_VARIABLE, number, 1);
    setenv(SOFTGPU_SHARED_VARIABLE, setting->soft_shared, 1);
}

static _Noreturn void become_engine(const struct engine_setting *setting, unsigned job, uint64_t seed) {
    const struct worker_config *config = &setting->state->config;
    struct command command = {0};
    setenv(FUZZ_STATE_VARIABLE, setting->state_file, 1);
    setenv(FUZZ_TARGET_VARIABLE, setting->state->target, 1);
    set_number(FUZZ_FEATURES_VARIABLE, config->target.features);
    set_operations(config);
    set_number(FUZZ_DEVICES_VARIABLE, backend_get(config->backend)->is_hardware ? 1 : (unsigned)config->target.devices);
    setenv(SOFTGPU_SHAPE_VARIABLE, setting->soft ? setting->soft : "", 1);
    if (setting->inject)
        set_injections(setting, seed);
    char tmpdir[PATH_MAX];
    name_tmpdir(setting, job, tmpdir);
    setenv("TMPDIR", tmpdir, 1);
    char log[PATH_MAX];
    engine_log(setting, job, log);
    setenv(FUZZ_LOG_VARIABLE, log, 1);
    if (engine_steps_aside(setting))
        set_number(FUZZ_SLOT_VARIABLE, job);
    launcher_export(setting->launcher);
    if (setting->engine == ENGINE_AFL)
        command_afl(setting, job, seed, &command);
    char target[PATH_MAX];
    TEXT_SET(target, "%s/%s", config->helpers, engines[setting->engine].program);
    variables_set_loader(config, setting->engine == ENGINE_AFL ? target : NULL);
    ADD(&command, "%s", target);
    if (setting->engine == ENGINE_LIBFUZZER) {
        command_libfuzzer(setting, seed, &command);
    } else if (setting->engine == ENGINE_BLIND) {
        ADD(&command, "blind");
        ADD(&command, "%" PRIu64, seed);
    } else if (setting->engine == ENGINE_MINIMIZE_CORPUS) {
        ADD(&command, "minimize");
        ADD(&command, "%s", setting->corpus);
        ADD(&command, "%s", setting->minimized);
    } else if (setting->engine == ENGINE_MEASURE) {
        ADD(&command, "measure");
        ADD(&command, "%s", setting->corpus);
    }
    execvp(command.words[0], command.words);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", command.words[0], strerror(errno));
    _exit(3);
}

pid_t engine_start(const struct engine_setting *setting, unsigned job, uint64_t seed) {
    char path[PATH_MAX];
    name_tmpdir(setting, job, path);
    file_remove_tree(path);
    mkdir(path, 0700);
    engine_log(setting, job, path);
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    pid_t parent = getpid();
    pid_t pid = log < 0 ? -1 : fork();
    if (pid == 0) {
        spawn_detach(parent, log);
        become_engine(setting, job, seed);
    }
    if (log >= 0)
        close(log);
    return pid;
}

static bool ends_on(pid_t pid, int number, uint64_t patience) {
    kill(pid, number);
    for (uint64_t deadline = clock_now() + patience; clock_now() < deadline; clock_sleep(2 * MILLISECOND))
        if (waitpid(pid, NULL, WNOHANG) != 0)
            return true;
    return false;
}

bool engine_stop(const struct engine_setting *setting, pid_t pid, bool is_hurried) {
    return (setting->engine == ENGINE_AFL && ends_on(pid, SIGTERM, 5 * SECOND)) ||
           ends_on(pid, SIGKILL, is_hurried ? PATIENCE_TO_STOP : PATIENCE_TO_DIE);
}

uint64_t engine_files_size(const struct engine_setting *setting, unsigned jobs) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/afl", setting->scratch);
    uint64_t size = file_tree_size(path);
    for (unsigned job = 0; job < jobs; job++) {
        name_tmpdir(setting, job, path);
        size += file_tree_size(path);
    }
    return size;
}

void engine_remove_files(const struct engine_setting *setting) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/afl", setting->scratch);
    file_remove_tree(path);
}

/* Its name comes from its text, so that it is never there twice. Those that came from the corpus are there already. */
static bool collect_file(const char *folder, const char *name, const char *corpus, struct error *error) {
    char path[PATH_MAX];
    struct text text = {0};
    TEXT_SET(path, "%s/%s", folder, name);
    bool good = !text_starts_with(name, "id:") || strstr(name, ",orig:") || file_read(path, MIB, &text, error);
    TEXT_SET(path, "%s/%016" PRIx64, corpus, (uint64_t)XXH3_64bits(text.bytes, text.length));
    good = good && (!text.length || file_exists(path) || file_write(path, text.bytes, text.length, error));
    text_free(&text);
    return good;
}

bool engine_collect(const struct engine_setting *setting, unsigned jobs, struct error *error) {
    bool good = true;
    for (unsigned job = 0; job < jobs && setting->engine == ENGINE_AFL; job++) {
        char path[PATH_MAX];
        TEXT_SET(path, "%s/afl/job%u/queue", setting->scratch, job);
        DIR *folder = opendir(path);
        for (const struct dirent *file; good && folder && (file = readdir(folder));)
            good = collect_file(path, file->d_name, setting->corpus, error);
        if (folder)
            closedir(folder);
    }
    return good;
}
