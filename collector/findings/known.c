#include "collector/findings/known.h"

#include "collector/json.h"
#include "lib/base/lines.h"
#include "lib/base/units.h"
#include "lib/program/vendor_call.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#define NO_VALUE "none" /* the field must be empty */

static const char *const conditions[KNOWN_CONDITIONS] = {"kernel", "command", "last-line"};

/* A log's finding has the runtime's own name for a call or a status, where a worker's has an operation or a rule. */
static bool is_name_in_log(const char *value) {
    return !operation_find(value) && !rule_find(value) &&
           (strpbrk(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") || text_starts_with(value, "hsa_") ||
            strcmp(value, "collective-timeout") == 0);
}

static bool is_id(const char *word) {
    return strlen(word) == SIGNATURE_ID_LENGTH && strspn(word, "0123456789abcdefABCDEF") == SIGNATURE_ID_LENGTH;
}

static bool read_id(struct known_entry *entry, const char *value, struct error *error) {
    if (!is_id(value))
        return error_set(error, "'%s' is not an id of %d hexadecimal digits", value, SIGNATURE_ID_LENGTH);
    for (size_t i = 0; i < SIGNATURE_ID_LENGTH; i++)
        entry->id[i] = (char)tolower((unsigned char)value[i]);
    return true;
}

/* "6", "6.3" or "6.3.3". Runtimes report a build number in place of the last part, so that is ignored. */
static bool read_version(const char *text, const char *end, int unnamed_minor, int *version) {
    char *at;
    if (!isdigit((unsigned char)*text))
        return false;
    long major = strtol(text, &at, 10);
    long minor = at < end && *at == '.' && isdigit((unsigned char)at[1]) ? strtol(at + 1, &at, 10) : unnamed_minor;
    if (at < end && *at == '.')
        at += 1 + strspn(at + 1, "0123456789");
    if (major > 1000 || minor > 99)
        return false;
    *version = (int)(major * 100 + minor);
    return at == end;
}

static bool read_versions(struct known_entry *entry, const char *value, struct error *error) {
    const char *dots = strstr(value, "..");
    const char *end = value + strlen(value);
    const char *last = dots ? dots + 2 : value;
    bool good = (dots == value || read_version(value, dots ? dots : end, 0, &entry->first_version)) &&
                ((dots && last == end) || read_version(last, end, 99, &entry->last_version));
    if (!good || entry->first_version > entry->last_version)
        return error_set(error, "'%s' is not a version or a range, such as 6.3, 6.1..6.3 or 6.2..", value);
    return true;
}

static bool read_vendor(struct known_entry *entry, const char *value, struct error *error) {
    entry->vendors = strcasecmp(value, "hip") == 0    ? 1U << VENDOR_HIP
                     : strcasecmp(value, "cuda") == 0 ? 1U << VENDOR_CUDA
                                                      : 0;
    return entry->vendors || error_set(error, "runtime is hip or cuda, not '%s'", value);
}

/* Values are checked, since a typing mistake would make an entry that silently never matches. */
static bool read_field(struct known_entry *entry, enum signature_field field, const char *value, struct error *error) {
    if (*entry->pattern.fields[field])
        return error_set(error, "%s is given twice", signature_field_name(field));
    if (field == FIELD_INJECTED && strcmp(value, "false") == 0)
        return true;
    bool exists = field == FIELD_KIND       ? signature_is_kind(value)
                  : field == FIELD_RULE     ? rule_find(value) != RULE_NONE || (!entry->avoid && is_name_in_log(value))
                  : field == FIELD_OP       ? operation_find(value) != OP_NONE || is_name_in_log(value)
                  : field == FIELD_INJECTED ? strcmp(value, "true") == 0
                                            : true;
    if (!exists)
        return error_set(error, "no finding has %s=%s: copy the line from the finding's finding.txt",
                         signature_field_name(field), value);
    signature_set(&entry->pattern, field, value);
    return true;
}

static bool read_pair(struct known_entry *entry, const char *key, const char *value, struct error *error) {
    if (!*value)
        return error_set(error, "%s has no value", key);
    if (strcasecmp(key, "id") == 0)
        return read_id(entry, value, error);
    if (strcasecmp(key, "version") == 0)
        return read_versions(entry, value, error);
    if (strcasecmp(key, "runtime") == 0)
        return read_vendor(entry, value, error);
    for (enum signature_field field = 0; field < FIELD_COUNT; field++)
        if (strcasecmp(key, signature_field_name(field)) == 0)
            return read_field(entry, field, value, error);
    for (size_t i = 0; i < KNOWN_CONDITIONS; i++)
        if (strcasecmp(key, conditions[i]) == 0) {
            if (*entry->conditions[i])
                return error_set(error, "%s is given twice", conditions[i]);
            TEXT_SET(entry->conditions[i], "%s", value);
            return true;
        }
    return error_set(error,
                     "unknown key '%s': use id, kind, reason, rule, op, phase, injected, site, test, kernel, "
                     "command, last-line, runtime or version",
                     key);
}

static void close_up_equals_signs(char *line) {
    char *out = line;
    for (const char *at = line; *at; at++)
        if (*at != ' ' || (at[strspn(at, " ")] != '=' && (out == line || out[-1] != '=')))
            *out++ = *at;
    *out = '\0';
}

static bool read_entry(struct known *known, char *line, struct error *error) {
    struct known_entry entry = {.vendors = ~0U, .last_version = INT_MAX};
    close_up_equals_signs(line);
    char *rest;
    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        char *value = strchr(word, '=');
        if (word == line && strcasecmp(word, "avoid") == 0) {
            entry.avoid = true;
            continue;
        }
        if (!value && !is_id(word))
            return error_set(error, "'%s' is neither an id nor key=value; a comment starts with #", word);
        if (value)
            *value++ = '\0';
        if (!read_pair(&entry, value ? word : "id", value ? value : word, error))
            return false;
    }
    if (entry.avoid && (!*entry.pattern.fields[FIELD_RULE] || *entry.id || *entry.pattern.fields[FIELD_KIND]))
        return error_set(error, "avoid takes a rule, and perhaps a runtime and version");
    if (!entry.avoid && !*entry.id && !*entry.pattern.fields[FIELD_KIND])
        return error_set(error, "an entry needs an id or a kind");
    *ARRAY_PUSH(known->entries) = entry;
    return true;
}

/* A list with no header is format 1. */
static bool read_line(struct known *known, char *line, struct error *error) {
    static const char header[] = "hipshake-known ";
    uint64_t format;
    if (strncasecmp(line, header, strlen(header)) != 0)
        return read_entry(known, line, error);
    line += strlen(header);
    if (!units_parse_count(line + strspn(line, " "), 1, INT_MAX, &format, error))
        return false;
    return format <= KNOWN_FORMAT ||
           error_set(error, "this is format %d, and this hipshake reads up to %d: upgrade hipshake", (int)format,
                     KNOWN_FORMAT);
}

bool known_parse(struct known *known, const char *file, const char *bytes, size_t length, struct error *error) {
    struct lines lines;
    bool done = lines_open(&lines, bytes, length, error);
    for (char *line; done && (line = lines_next(&lines));) {
        size_t before = known->entries.count;
        done = read_line(known, line, error);
        if (known->entries.count > before)
            TEXT_SET(known->entries.items[before].location, "%.240s:%u", file, lines.number);
    }
    if (!done)
        error_prefix(error, "%s:%u: ", file, lines.number);
    lines_close(&lines);
    return done;
}

void known_free(struct known *known) {
    ARRAY_FREE(known->entries);
}

bool known_entry_applies(const struct known_entry *entry, enum vendor vendor, int version) {
    return entry->vendors >> vendor & 1 && entry->first_version <= version && version <= entry->last_version;
}

/* A failure that an injection can cause directly is never taken for a listed real defect, unless the entry has its id
 * or `injected=true`. */
static bool must_ask_for_injected(const struct known_entry *entry, const struct signature *signature) {
    return !*entry->id && (text_starts_with(signature->fields[FIELD_KIND], "gpu-") ||
                           text_starts_with(signature->fields[FIELD_SITE], "softgpu:"));
}

static bool is_same_call(const char *wanted, const char *call) {
    return strcasecmp(wanted, call) == 0 || strcasecmp(wanted, operation_get(vendor_call_operation(call))->name) == 0 ||
           (*call && strcmp(operation_get(vendor_call_operation(wanted))->name, call) == 0);
}

/* If the signature has no call, phase or test, the hit's own are compared. */
static bool field_matches(enum signature_field field, const char *wanted, const struct signature *signature,
                          const json_t *circumstances) {
    const char *value = signature->fields[field];
    if (field == FIELD_OP)
        return is_same_call(wanted, *value ? value : json_get_text(circumstances, "call"));
    if ((field == FIELD_PHASE || field == FIELD_TEST) && !*value)
        value = json_get_text(circumstances, signature_field_name(field));
    return strcasecmp(wanted, value) == 0 || (field == FIELD_SITE && !*value && strcmp(wanted, NO_VALUE) == 0);
}

static bool names(const struct known_entry *entry, const struct signature *signature, const json_t *circumstances) {
    for (enum signature_field field = 0; field < FIELD_COUNT; field++) {
        bool matters =
            *entry->pattern.fields[field] || (field == FIELD_INJECTED && must_ask_for_injected(entry, signature));
        if (matters && !field_matches(field, entry->pattern.fields[field], signature, circumstances))
            return false;
    }
    for (size_t i = 0; i < KNOWN_CONDITIONS; i++)
        if (*entry->conditions[i] && !json_has_text(circumstances, conditions[i], entry->conditions[i]))
            return false;
    return !*entry->id || strcmp(entry->id, signature_id(signature).text) == 0;
}

/* Returns the signature without the test, and without the call and the status that a log names. Lists from earlier
 * releases have none of those. */
static struct signature without_later_fields(const struct signature *signature) {
    struct signature former = *signature;
    if (signature_has(signature, FIELD_RULE, "collective-timeout"))
        signature_set(&former, FIELD_KIND, "crash");
    if (is_name_in_log(former.fields[FIELD_RULE]))
        signature_set(&former, FIELD_RULE, "");
    if (is_name_in_log(former.fields[FIELD_OP]))
        signature_set(&former, FIELD_OP, "");
    signature_set(&former, FIELD_TEST, "");
    return former;
}

/* An entry for the command's exit status accepts the results of its tests that led to that status. */
static bool names_exit(const struct known_entry *entry, const struct signature *signature,
                       const json_t *circumstances) {
    struct signature exit = {{"crash", "exit"}};
    signature_set(&exit, FIELD_SITE, json_get_text(circumstances, "exit"));
    signature_set(&exit, FIELD_INJECTED, signature->fields[FIELD_INJECTED]);
    return *exit.fields[FIELD_SITE] && names(entry, &exit, circumstances);
}

/* An entry may have been written before the finding's rule existed. The finding then had a wider rule, or none if the
 * wider one was ordinary. */
static bool entry_matches(const struct known_entry *entry, const struct signature *signature,
                          const json_t *circumstances) {
    struct signature former = without_later_fields(signature);
    if (names(entry, signature, circumstances) || names(entry, &former, circumstances) ||
        names_exit(entry, signature, circumstances))
        return true;
    const struct rule *rule = rule_get(rule_find(signature->fields[FIELD_RULE]));
    for (size_t i = 0; i < COUNT_OF(rule->formerly) && rule->formerly[i]; i++) {
        signature_set(&former, FIELD_RULE, rule_get(rule->formerly[i])->id);
        if (names(entry, &former, circumstances))
            return true;
    }
    signature_set(&former, FIELD_RULE, "");
    return rule->formerly[0] && names(entry, &former, circumstances);
}

static bool applies_in(const struct known_entry *entry, const json_t *circumstances) {
    const char *text = json_get_text(circumstances, "version");
    int version;
    if (!read_version(text, text + strlen(text), 0, &version))
        return entry->vendors == ~0U && !entry->first_version && entry->last_version == INT_MAX;
    return known_entry_applies(entry, json_has_text(circumstances, "runtime", "cuda") ? VENDOR_CUDA : VENDOR_HIP,
                               version);
}

bool known_entry_accepts(const struct known_entry *entry, const struct signature *signature,
                         const json_t *circumstances) {
    return !entry->avoid && applies_in(entry, circumstances) && entry_matches(entry, signature, circumstances);
}

const struct known_entry *known_find_in(const struct known *known, const struct signature *signature,
                                        const json_t *circumstances) {
    ARRAY_EACH (entry, known->entries)
        if (known_entry_accepts(entry, signature, circumstances))
            return entry;
    return NULL;
}

bool known_accepts(const struct known *known, const struct signature *signature, const json_t *list) {
    JSON_EACH (circumstances, list)
        if (!known_find_in(known, signature, circumstances))
            return false;
    return json_array_size(list);
}

const struct known_entry *known_find(const struct known *known, const struct signature *signature, enum vendor vendor,
                                     int version) {
    ARRAY_EACH (entry, known->entries)
        if (!entry->avoid && known_entry_applies(entry, vendor, version) && entry_matches(entry, signature, NULL))
            return entry;
    return NULL;
}

bool known_matches(const struct known *known, const struct signature *signature, enum vendor vendor, int version) {
    return known_find(known, signature, vendor, version) != NULL;
}

const struct known_entry *known_find_avoid(const struct known *known, enum rule_id rule, enum vendor vendor,
                                           int version) {
    ARRAY_EACH (entry, known->entries)
        if (entry->avoid && known_entry_applies(entry, vendor, version) &&
            rule_find(entry->pattern.fields[FIELD_RULE]) == rule)
            return entry;
    return NULL;
}

bool known_lacks_release(const struct known *known, const struct signature *signature, const json_t *circumstances) {
    if (json_object_get(circumstances, "version") || known_find_in(known, signature, circumstances))
        return false;
    ARRAY_EACH (entry, known->entries)
        if (!entry->avoid && entry_matches(entry, signature, circumstances))
            return true;
    return false;
}

static void print_condition(const char *key, const json_t *circumstances, struct text *line) {
    const char *value = json_get_text(circumstances, key);
    if (*value)
        text_print(line, " %s=%.*s", key, (int)strcspn(value, " \r\n"), value);
}

/* A site identifies a crash or an injection, whichever call reached it. It is printed last, since it may end in any
 * character. */
static void print_line(const struct signature *signature, const json_t *circumstances, struct text *line) {
    struct signature fields = *signature;
    const char *site = signature->fields[FIELD_SITE];
    bool is_crash = signature_has(signature, FIELD_KIND, "crash");
    bool site_names_it = *site && (is_crash || text_starts_with(site, "softgpu:"));
    if (!site_names_it && !*fields.fields[FIELD_OP])
        signature_set(&fields, FIELD_OP, json_get_text(circumstances, "call"));
    if (!site_names_it && !*fields.fields[FIELD_PHASE])
        signature_set(&fields, FIELD_PHASE, json_get_text(circumstances, "phase"));
    if (!operation_find(fields.fields[FIELD_OP]) && !is_name_in_log(fields.fields[FIELD_OP]))
        signature_set(&fields, FIELD_OP, "");
    if (json_object_get(circumstances, "test"))
        signature_set(&fields, FIELD_TEST, json_get_text(circumstances, "test"));
    signature_set(&fields, FIELD_SITE, "");
    signature_print_fields(&fields, line);
    for (size_t i = 0; i < KNOWN_CONDITIONS; i++)
        print_condition(conditions[i], circumstances, line);
    print_condition("runtime", circumstances, line);
    print_condition("version", circumstances, line);
    if (*site || is_crash)
        text_print(line, " site=%s", *site ? site : NO_VALUE);
}

void known_print_lines(const struct signature *signature, const json_t *list, struct text *text) {
    json_t *lines = json_array();
    JSON_EACH (circumstances, list) {
        struct text line = {0};
        print_line(signature, circumstances, &line);
        json_include_text(lines, text_string(&line));
        text_free(&line);
    }
    JSON_EACH (line, lines)
        text_print(text, "%s\n", json_string_value(line));
    json_decref(lines);
}
