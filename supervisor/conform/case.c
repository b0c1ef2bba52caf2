#include "supervisor/conform/case.h"

#include "lib/base/file.h"
#include "lib/base/lines.h"
#include "softgpu/settings.h"
#include "supervisor/conform/shipped.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool read_rule(struct conform_case *item, const char *value, struct error *error) {
    item->rule = rule_find(value);
    return item->rule || error_set(error, "there is no rule '%s': docs/reference/rules.md lists them", value);
}

static bool read_devices(struct conform_case *item, const char *value, struct error *error) {
    static const char *const names[] = {"one", "two", "peers", "no-peers"};
    for (item->devices = 0; item->devices < COUNT_OF(names); item->devices++)
        if (strcasecmp(names[item->devices], value) == 0)
            return true;
    return error_set(error, "devices is one, two, peers or no-peers, not '%s'", value);
}

static bool read_setting(char setting[CASE_SETTING], const char *value, struct error *error) {
    text_format(setting, CASE_SETTING, "%s", value);
    return strlen(value) < CASE_SETTING || error_set(error, "the value is longer than %d bytes", CASE_SETTING - 1);
}

static bool read_soft(struct conform_case *item, const char *value, struct error *error) {
    return read_setting(item->soft, value, error) && softgpu_parse_shape(value, &(struct softgpu_shape){0}, error);
}

static bool read_inject(struct conform_case *item, const char *value, struct error *error) {
    return read_setting(item->inject, value, error) &&
           softgpu_parse_injection(value, &(struct softgpu_injection){0}, error);
}

static bool read_covers(struct conform_case *item, const char *value, struct error *error) {
    return read_setting(item->covers, value, error);
}

static bool read_hazard(struct conform_case *item, const char *value, struct error *error) {
    return read_setting(item->hazard, value, error) && (*value || error_set(error, "say what the hazard is"));
}

/* Any other comment is prose. */
static bool read_comment(struct conform_case *item, char *line, struct error *error) {
    static const struct {
        const char *key;
        bool (*read)(struct conform_case *, const char *, struct error *);
    } keys[] = {{"rule", read_rule},     {"devices", read_devices}, {"soft", read_soft},
                {"inject", read_inject}, {"covers", read_covers},   {"hazard", read_hazard}};
    line += strspn(line, " ");
    if (*line++ != '#')
        return true;
    for (char *end = line + strlen(line); end > line && end[-1] == ' ';)
        *--end = '\0';
    line += strspn(line, " ");
    size_t length = strcspn(line, " :");
    const char *colon = line + length + strspn(line + length, " ");
    for (size_t i = 0; i < COUNT_OF(keys) && *colon == ':'; i++) {
        if (strlen(keys[i].key) == length && strncasecmp(keys[i].key, line, length) == 0)
            return keys[i].read(item, colon + 1 + strspn(colon + 1, " "), error);
        if (item->origin == CASE_FIXED && strncasecmp(keys[i].key, line, 4) == 0 && length <= strlen(keys[i].key) + 1)
            return error_set(error, "there is no key '%.*s': did you mean '%s'?", (int)length, line, keys[i].key);
    }
    return true;
}

static bool read_comments(struct conform_case *item, struct error *error) {
    struct lines lines;
    bool good = lines_open(&lines, text_string(&item->text), item->text.length, error);
    unsigned number = 0;
    for (char *rest = lines.text.bytes; good && rest; number++)
        good = read_comment(item, strsep(&rest, "\n"), error);
    if (!good)
        error_prefix(error, "%s:%u: ", item->name, number);
    lines_close(&lines);
    return good;
}

static bool parse(struct conform_case *item, struct error *error) {
    if (!program_parse(&item->program, item->name, text_string(&item->text), item->text.length, error))
        return false;
    ARRAY_EACH (section, item->program.sections)
        ARRAY_EACH (statement, section->statements)
            item->features |= operation_get(statement->op)->needs;
    return read_comments(item, error);
}

static struct conform_case *add(struct cases *cases, const char *name) {
    struct conform_case *item = ARRAY_PUSH(cases->list);
    item->name = memory_copy_string(name);
    return item;
}

static bool is_named(const char *shipped, const char *name) {
    size_t length = strlen(name);
    return length && text_starts_with(shipped, name) &&
           (!shipped[length] || shipped[length] == '/' || name[length - 1] == '/');
}

bool cases_add(struct cases *cases, const char *name, struct error *error) {
    struct stat status;
    if (name && stat(name, &status) == 0 && !S_ISDIR(status.st_mode)) {
        struct conform_case *item = add(cases, name);
        return file_read(name, PROGRAM_MAX_BYTES, &item->text, error) && parse(item, error);
    }
    size_t before = cases->list.count;
    for (const struct shipped_case *shipped = shipped_cases; shipped->name; shipped++) {
        if (name && !is_named(shipped->name, name))
            continue;
        struct conform_case *item = add(cases, shipped->name);
        text_print(&item->text, "%s", shipped->text);
        if (!parse(item, error))
            return false;
    }
    return cases->list.count > before || error_set(error,
                                                   "'%s' is neither a program file nor a case or group, such as "
                                                   "unmap/twice or unmap: 'hipshake conform --list' names them",
                                                   name);
}

bool cases_add_text(struct cases *cases, const char *name, const struct text *text, enum case_origin origin,
                    struct error *error) {
    struct conform_case *item = add(cases, name);
    item->origin = origin;
    text_add(&item->text, text_string(text), text->length);
    return parse(item, error);
}

void cases_free(struct cases *cases) {
    ARRAY_EACH (item, cases->list) {
        free(item->name);
        text_free(&item->text);
        program_free(&item->program);
    }
    ARRAY_FREE(cases->list);
}
