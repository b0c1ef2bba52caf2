#include "supervisor/options/option_values.h"

#include "collector/findings/shipped.h"
#include "collector/run/folder.h"
#include "collector/run/secrets.h"
#include "lib/base/file.h"
#include "lib/base/units.h"
#include "softgpu/settings.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool option_parse_runtimes(struct options *options, const char *value, struct error *error) {
    *ARRAY_PUSH(options->runtimes) = value;
    return *value || error_set(error, "the path is empty");
}

bool option_parse_soft(struct options *options, const char *value, struct error *error) {
    struct softgpu_shape shape;
    (void)options;
    return softgpu_parse_shape(value, &shape, error);
}

/* All the values are joined, as softgpu takes them. */
bool option_parse_inject(struct options *options, const char *value, struct error *error) {
    text_print(&options->injections, "%s%s", options->injections.length ? ";" : "", value);
    options->campaign.inject = text_string(&options->injections);
    char *all = memory_copy_string(options->campaign.inject);
    bool good = true;
    unsigned count = 0;
    for (char *rest = all, *one; good && (one = strsep(&rest, ";")); count++)
        good = softgpu_parse_injection(one, &(struct softgpu_injection){0}, error);
    free(all);
    return good && (count <= SOFTGPU_MAX_INJECTIONS ||
                    error_set(error, "there can be at most %d injections", SOFTGPU_MAX_INJECTIONS));
}

bool option_parse_shard(struct options *options, const char *value, struct error *error) {
    struct shard *shard = &options->campaign.shard;
    char *index = memory_copy_string(value), *count = index;
    strsep(&count, "/");
    bool good = count && units_parse_count(count, 1, FOLDER_MOST_SHARDS, &shard->count, error) &&
                units_parse_count(index, 0, shard->count - 1, &shard->index, error);
    free(index);
    return good || error_set(error, "'%s' is not I/N, such as 0/4, with I from 0 to N-1 and N up to %d", value,
                             FOLDER_MOST_SHARDS);
}

bool option_print_shard(const struct options *options, struct text *text) {
    const struct shard *shard = &options->campaign.shard;
    if (shard->count)
        text_print(text, "%" PRIu64 "/%" PRIu64, shard->index, shard->count);
    return shard->count != 0;
}

bool option_parse_device(struct options *options, const char *value, struct error *error) {
    return devices_parse(value, &options->campaign.devices, error);
}

bool option_parse_vram(struct options *options, const char *value, struct error *error) {
    char *end;
    double percent = strtod(value, &end);
    bool is_share = strcmp(end + strspn(end, " "), "%") == 0;
    options->campaign.vram_bytes = 0;
    options->campaign.vram_share = percent / 100;
    if (is_share ? percent > 0 && percent <= 100
                 : units_parse_size(value, &options->campaign.vram_bytes, error) && options->campaign.vram_bytes >= MIB)
        return true;
    return error_set(error, "'%s' is neither a share of the device, such as 25%%, nor a size from 1MiB up", value);
}

bool option_parse_profile(struct options *options, const char *value, struct error *error) {
    (void)error;
    options->campaign.profile = profile_find(value);
    return options->campaign.profile != NULL;
}

bool option_print_profile(const struct options *options, struct text *text) {
    text_print(text, "%s", profile_name(options->campaign.profile));
    return true;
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

bool option_parse_known(struct options *options, const char *value, struct error *error) {
    if (strcmp(value, SHIPPED_WORD) == 0)
        return take_shipped(options, error);
    struct text text = {0};
    bool good = file_read(value, 16 * MIB, &text, error) &&
                known_parse(&options->known, value, text_string(&text), text.length, error);
    text_free(&text);
    return good;
}

bool option_parse_target(struct options *options, const char *value, struct error *error) {
    (void)error;
    options->fuzz.target = fuzz_target_find(value);
    return options->fuzz.target != NULL;
}

bool option_print_target(const struct options *options, struct text *text) {
    text_print(text, "%s", options->fuzz.target->name);
    return true;
}

bool option_parse_finding(struct options *options, const char *value, struct error *error) {
    (void)options;
    return (*value && strlen(value) <= SIGNATURE_ID_LENGTH && !value[strspn(value, "0123456789abcdef")]) ||
           error_set(error, "'%s' is not a finding's id, which has 12 hex digits, or the start of one", value);
}

bool option_parse_only(struct options *options, const char *value, struct error *error) {
    (void)error;
    for (unsigned part = 0; part < PARTS; part++)
        if (strcmp(value, release_part_name(part)) == 0) {
            options->parts |= 1U << part;
            return true;
        }
    return false;
}

bool option_parse_vary(struct options *options, const char *value, struct error *error) {
    (void)options;
    return *value || error_set(error, "give KEY=A,B, such as workers=1,8");
}

bool option_parse_bisect(struct options *options, const char *value, struct error *error) {
    char *end;
    double number = strtod(value, &end);
    options->bisect_rate = *end == '%' ? number / 100 : number;
    return (!end[*end == '%'] && options->bisect_rate > 0 && options->bisect_rate <= 1) ||
           error_set(error, "'%s' is not a rate above 0 and up to 1, such as 0.02 or 2%%", value);
}

/* The NAME=VALUE of our own environment, or null. */
static const char *find_variable(const char *name) {
    for (char **variable = environ; *variable; variable++)
        if (text_starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable;
    return NULL;
}

bool option_parse_env(struct options *options, const char *value, struct error *error) {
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

bool option_parse_record_env(struct options *options, const char *value, struct error *error) {
    (void)options;
    if (!*value || strchr(value, '='))
        return error_set(error, "give a variable's name alone, and its value with --env");
    secrets_allow(value, strlen(value));
    return true;
}

bool option_parse_wrap(struct options *options, const char *value, struct error *error) {
    (void)options;
    return value[strspn(value, " ")] || error_set(error, "the command is empty");
}

bool option_parse_floor(struct options *options, const char *value, struct error *error) {
    return floors_parse(value, &options->floors, error);
}

bool option_parse_coverage_format(struct options *options, const char *value, struct error *error) {
    options->lcov = strcmp(value, "lcov") == 0;
    options->format = REPORT_TEXT;
    if (strcmp(value, "json") == 0)
        options->format = REPORT_JSON;
    else if (strcmp(value, "html") == 0)
        options->format = REPORT_HTML;
    else if (!options->lcov && strcmp(value, "text") != 0)
        return error_set(error, "'%s' is not one of text, json, html and lcov", value);
    return true;
}

bool option_parse_ops(struct options *options, const char *value, struct error *error) {
    return operation_set_parse(&options->campaign.operations, value, error);
}

static unsigned feature_of_keyword(const char *word) {
    for (unsigned feature = FEATURE_MANAGED; feature & FEATURES_ON_REQUEST; feature *= 2)
        if (strcasecmp(word, feature_keyword(feature)) == 0)
            return feature;
    return 0;
}

bool option_parse_allow(struct options *options, const char *value, struct error *error) {
    char *copy = memory_copy_string(value), *rest = copy;
    bool good = true;
    options->campaign.allowed = 0;
    for (const char *word; good && (word = strtok_r(rest, ", ", &rest));) {
        good = feature_of_keyword(word);
        options->campaign.allowed |= feature_of_keyword(word);
    }
    free(copy);
    return (good && options->campaign.allowed) ||
           error_set(error, "'%s' is not a list of managed, ipc, reset and queues", value);
}
