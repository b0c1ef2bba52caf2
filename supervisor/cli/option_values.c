#include "supervisor/cli/option_values.h"

#include "collector/findings/shipped.h"
#include "collector/run/disk.h"
#include "collector/run/secrets.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "softgpu/settings.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool option_take_backend(struct options *options, const char *value, struct error *error) {
    options->backend_given = true;
    for (options->campaign.backend = 0; options->campaign.backend < BACKEND_COUNT; options->campaign.backend++)
        if (strcasecmp(backend_name(options->campaign.backend), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of hip, cuda and soft", value);
}

static bool take_path(const char **path, const char *value, struct error *error) {
    *path = value;
    return *value || error_set(error, "the path is empty");
}

bool option_take_runtime(struct options *options, const char *value, struct error *error) {
    return take_path(&options->campaign.runtime, value, error);
}

bool option_take_runtimes(struct options *options, const char *value, struct error *error) {
    return take_path(ARRAY_PUSH(options->runtimes), value, error);
}

bool option_take_va_cap(struct options *options, const char *value, struct error *error) {
    uint64_t *cap = &options->campaign.va_cap;
    return units_parse_size(value, cap, error) &&
           ((*cap >= GIB && *cap <= 65536 * TIB) || error_set(error, "'%s' is not from 1GiB to 65536TiB", value));
}

bool option_take_out(struct options *options, const char *value, struct error *error) {
    return take_path(&options->campaign.out, value, error);
}

bool option_take_kernel_log(struct options *options, const char *value, struct error *error) {
    return take_path(&options->campaign.kernel_log, value, error);
}

bool option_take_format(struct options *options, const char *value, struct error *error) {
    static const char *const names[REPORT_FORMATS] = {"text", "json", "junit", "html", "markdown"};
    for (options->format = 0; options->format < REPORT_FORMATS; options->format++)
        if (strcasecmp(names[options->format], value) == 0)
            return true;
    return error_set(error, "'%s' is not one of text, json, junit, html and markdown", value);
}

bool option_take_soft(struct options *options, const char *value, struct error *error) {
    struct softgpu_shape shape;
    options->campaign.soft = value;
    return softgpu_parse_shape(value, &shape, error);
}

bool option_take_inject(struct options *options, const char *value, struct error *error) {
    text_print(&options->injections, "%s%s", options->injections.length ? ";" : "", value);
    options->campaign.inject = text_string(&options->injections);
    char *all = memory_copy_string(options->campaign.inject);
    bool good = true;
    unsigned count = 0;
    for (char *rest = all, *one; good && (one = strsep(&rest, ";")); count++)
        good = softgpu_parse_injection(one, &(struct softgpu_injection){0}, error);
    free(all);
    return good &&
           (count <= SOFTGPU_MAX_INJECTIONS || error_set(error, "there can be at most %d", SOFTGPU_MAX_INJECTIONS));
}

static bool take_small_count(unsigned *count, const char *value, uint64_t most, struct error *error) {
    uint64_t number;
    bool good = units_parse_count(value, 1, most, &number, error);
    *count = (unsigned)number;
    return good;
}

bool option_take_workers(struct options *options, const char *value, struct error *error) {
    return take_small_count(&options->campaign.workers, value, MAX_PROCESSES, error);
}

bool option_take_threads(struct options *options, const char *value, struct error *error) {
    return take_small_count(&options->campaign.threads, value, MAX_THREADS, error);
}

bool option_take_calls(struct options *options, const char *value, struct error *error) {
    return units_parse_count(value, 1, 500000, &options->calls, error);
}

bool option_take_runs(struct options *options, const char *value, struct error *error) {
    return units_parse_count(value, 1, 1000000000, &options->campaign.runs, error);
}

bool option_take_seed(struct options *options, const char *value, struct error *error) {
    return units_parse_count(value, 0, INT64_MAX, &options->campaign.seed, error);
}

bool option_take_shard(struct options *options, const char *value, struct error *error) {
    struct shard *shard = &options->campaign.shard;
    char *index = memory_copy_string(value), *count = index;
    strsep(&count, "/");
    bool good = count && units_parse_count(count, 1, FOLDER_MOST_SHARDS, &shard->count, error) &&
                units_parse_count(index, 0, shard->count - 1, &shard->index, error);
    free(index);
    return good || error_set(error, "'%s' is not I/N, such as 0/4, with I from 0 to N-1 and N up to %d", value,
                             FOLDER_MOST_SHARDS);
}

bool option_take_device(struct options *options, const char *value, struct error *error) {
    options->campaign.device = value;
    return devices_parse(value, &options->campaign.devices, error);
}

bool option_take_disk(struct options *options, const char *value, struct error *error) {
    return units_parse_size(value, &options->campaign.disk, error) &&
           (options->campaign.disk >= DISK_LEAST ||
            error_set(error, "'%s' is less than the %s that a run needs", value, units_exact_size(DISK_LEAST).text));
}

static bool take_duration(uint64_t *duration, const char *value, struct error *error) {
    return units_parse_duration(value, duration, error) && (*duration || error_set(error, "it must be above zero"));
}

bool option_take_time(struct options *options, const char *value, struct error *error) {
    return take_duration(&options->campaign.time, value, error);
}

bool option_take_hang_after(struct options *options, const char *value, struct error *error) {
    return take_duration(&options->campaign.hang_after, value, error);
}

bool option_take_vram(struct options *options, const char *value, struct error *error) {
    char *end;
    double percent = strtod(value, &end);
    bool is_share = strcmp(end + strspn(end, " "), "%") == 0;
    options->campaign.vram = value;
    options->campaign.vram_bytes = 0;
    options->campaign.vram_share = percent / 100;
    if (is_share ? percent > 0 && percent <= 100
                 : units_parse_size(value, &options->campaign.vram_bytes, error) && options->campaign.vram_bytes >= MIB)
        return true;
    return error_set(error, "'%s' is neither a share of the device, such as 25%%, nor a size from 1MiB up", value);
}

bool option_take_profile(struct options *options, const char *value, struct error *error) {
    options->campaign.profile = profile_find(value);
    if (options->campaign.profile)
        return true;
    struct text names = {0};
    for (size_t i = 0; profile_at(i); i++)
        text_print(&names, "%s%s", i ? ", " : "", profile_name(profile_at(i)));
    error_format(error, "'%s' is not one of %s", value, text_string(&names));
    text_free(&names);
    return false;
}

bool option_take_class(struct options *options, const char *value, struct error *error) {
    options->class_given = true;
    for (options->campaign.class = 0; options->campaign.class < CLASS_COUNT; options->campaign.class ++)
        if (strcasecmp(call_class_name(options->campaign.class), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of valid, invalid and undefined", value);
}

static bool take_shipped(struct options *options, struct error *error) {
    struct stat file;
    if (stat(SHIPPED_WORD, &file) == 0 && !S_ISDIR(file.st_mode))
        return error_set(
            error, "'" SHIPPED_WORD
                   "' means the lists that come with hipshake, but a file here has that name too. Write ./" SHIPPED_WORD
                   " for the file, or rename it");
    shipped_add(&options->known);
    return true;
}

bool option_take_known(struct options *options, const char *value, struct error *error) {
    if (strcmp(value, SHIPPED_WORD) == 0)
        return take_shipped(options, error);
    struct text text = {0};
    bool good = file_read(value, 16 * MIB, &text, error) &&
                known_parse(&options->known, value, text_string(&text), text.length, error);
    text_free(&text);
    return good;
}

bool option_take_heap(struct options *options, const char *value, struct error *error) {
    options->heap_given = true;
    for (options->campaign.heap = HEAP_OFF; options->campaign.heap <= HEAP_GUARD; options->campaign.heap++)
        if (strcasecmp(heap_mode_name(options->campaign.heap), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of off, poison and guard", value);
}

bool option_take_start(struct options *options, const char *value, struct error *error) {
    for (options->campaign.start = START_COLD; options->campaign.start < START_KINDS; options->campaign.start++)
        if (strcasecmp(start_kind_name(options->campaign.start), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of cold, warm and mixed", value);
}

bool option_take_engine(struct options *options, const char *value, struct error *error) {
    for (options->fuzz.engine = 0; options->fuzz.engine <= ENGINE_BLIND; options->fuzz.engine++)
        if (strcasecmp(engine_name(options->fuzz.engine), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of libfuzzer, afl and blind", value);
}

bool option_take_target(struct options *options, const char *value, struct error *error) {
    options->fuzz.target = fuzz_target_find(value);
    return options->fuzz.target || error_set(error, "'%s' is not one of " FUZZ_TARGET_NAMES, value);
}

bool option_take_jobs(struct options *options, const char *value, struct error *error) {
    return take_small_count(&options->fuzz.jobs, value, MAX_PROCESSES, error);
}

bool option_take_corpus(struct options *options, const char *value, struct error *error) {
    return take_path(&options->fuzz.corpus, value, error);
}

bool option_take_output(struct options *options, const char *value, struct error *error) {
    return take_path(&options->output, value, error);
}

bool option_take_program(struct options *options, const char *value, struct error *error) {
    return take_path(&options->program, value, error);
}

bool option_take_finding(struct options *options, const char *value, struct error *error) {
    options->finding = value;
    return (strlen(value) == 12 && strspn(value, "0123456789abcdef") == 12) ||
           error_set(error, "'%s' is not a finding's id, which has 12 hex digits", value);
}

bool option_take_vary(struct options *options, const char *value, struct error *error) {
    options->vary = value;
    return *value || error_set(error, "give KEY=A,B, such as workers=1,8");
}

bool option_take_bisect(struct options *options, const char *value, struct error *error) {
    char *end;
    double number = strtod(value, &end);
    options->bisect_rate = *end == '%' ? number / 100 : number;
    return (!end[*end == '%'] && options->bisect_rate > 0 && options->bisect_rate <= 1) ||
           error_set(error, "'%s' is not a rate above 0 and up to 1, such as 0.02 or 2%%", value);
}

bool option_take_jitter(struct options *options, const char *value, struct error *error) {
    return units_parse_duration(value, &options->campaign.jitter, error) &&
           (options->campaign.jitter <= 3600 * SECOND || error_set(error, "'%s' is more than an hour", value));
}

/* The NAME=VALUE of our own environment, or null. */
static const char *find_variable(const char *name) {
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable;
    return NULL;
}

bool option_take_env(struct options *options, const char *value, struct error *error) {
    const char *variable = strchr(value, '=') ? value : find_variable(value);
    if (!variable || *variable == '=')
        return error_set(error, "'%s' is not NAME=VALUE, and no variable of that name is set: give its value", value);
    size_t length = strcspn(variable, "=");
    ARRAY_EACH (earlier, options->campaign.variables)
        if (strncmp(*earlier, variable, length + 1) == 0)
            return strcmp(*earlier, variable) == 0 ||
                   error_set(error, "%.*s is given twice, with different values: give one", (int)length, variable);
    *ARRAY_PUSH(options->campaign.variables) = variable;
    return true;
}

bool option_take_record_env(struct options *options, const char *value, struct error *error) {
    (void)options;
    if (!*value || strchr(value, '='))
        return error_set(error, "give a variable's name alone, and its value with --env");
    secrets_allow(value, strlen(value));
    return true;
}

bool option_take_wrap(struct options *options, const char *value, struct error *error) {
    options->campaign.wrap = value;
    return value[strspn(value, " ")] || error_set(error, "the command is empty");
}

bool option_take_neighbours(struct options *options, const char *value, struct error *error) {
    uint64_t number = 0;
    bool good = units_parse_count(value, 0, MAX_PROCESSES - 1, &number, error);
    options->campaign.neighbours = (unsigned)number;
    return good;
}
