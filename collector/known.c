#include "collector/known.h"

#include "base/lines.h"
#include "base/units.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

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

/* A slip of the pen would make an entry that silently never matches. */
static bool read_field(struct known_entry *entry, enum signature_field field, const char *value, struct error *error) {
    if (*entry->pattern.fields[field])
        return error_set(error, "%s is given twice", signature_field_name(field));
    if (field == FIELD_INJECTED && strcmp(value, "false") == 0)
        return true;
    bool exists = field == FIELD_KIND       ? signature_is_kind(value)
                  : field == FIELD_RULE     ? rule_find(value) != RULE_NONE
                  : field == FIELD_OP       ? operation_find(value) != OP_NONE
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
    return error_set(
        error, "unknown key '%s': use id, kind, reason, rule, op, phase, injected, site, runtime or version", key);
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
    for (char *line; done && (line = lines_next(&lines));)
        done = read_line(known, line, error);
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

/* What an injection can bring about by itself is never taken for a real defect that is listed. */
static bool must_ask_for_injected(const struct known_entry *entry, const struct signature *signature) {
    return !*entry->id && (text_starts_with(signature->fields[FIELD_KIND], "gpu-") ||
                           text_starts_with(signature->fields[FIELD_SITE], "softgpu:"));
}

static bool names(const struct known_entry *entry, const struct signature *signature) {
    if (*entry->id && strcmp(entry->id, signature_id(signature).text) != 0)
        return false;
    for (enum signature_field field = 0; field < FIELD_COUNT; field++) {
        bool matters =
            *entry->pattern.fields[field] || (field == FIELD_INJECTED && must_ask_for_injected(entry, signature));
        if (matters && strcasecmp(signature->fields[field], entry->pattern.fields[field]) != 0)
            return false;
    }
    return true;
}

/* An entry may be older than the finding's rule. The finding then had a wider rule, or none if that was ordinary. */
static bool entry_matches(const struct known_entry *entry, const struct signature *signature) {
    if (names(entry, signature))
        return true;
    const struct rule *rule = rule_get(rule_find(signature->fields[FIELD_RULE]));
    struct signature former = *signature;
    for (size_t i = 0; i < COUNT_OF(rule->formerly) && rule->formerly[i]; i++) {
        signature_set(&former, FIELD_RULE, rule_get(rule->formerly[i])->id);
        if (names(entry, &former))
            return true;
    }
    signature_set(&former, FIELD_RULE, "");
    return rule->formerly[0] && names(entry, &former);
}

const struct known_entry *known_find(const struct known *known, const struct signature *signature, enum vendor vendor,
                                     int version) {
    ARRAY_EACH (entry, known->entries)
        if (!entry->avoid && known_entry_applies(entry, vendor, version) && entry_matches(entry, signature))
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

enum known_reach known_reach(const struct known *known, const struct signature *signature) {
    enum known_reach reach = KNOWN_NOWHERE;
    ARRAY_EACH (entry, known->entries) {
        if (entry->avoid || !entry_matches(entry, signature))
            continue;
        if (entry->vendors == ~0U && !entry->first_version && entry->last_version == INT_MAX)
            return KNOWN_EVERYWHERE;
        reach = KNOWN_SOMEWHERE;
    }
    return reach;
}
