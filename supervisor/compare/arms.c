#include "supervisor/compare/arms.h"

#include "lib/base/random.h"
#include "softgpu/settings.h"

#include <string.h>
#include <strings.h>

static bool set_workers(struct arm *arm, const char *name, struct error *error) {
    uint64_t workers = 0;
    bool good = units_parse_count(arm->value, 1, MAX_PROCESSES - arm->options.neighbours, &workers, error);
    (void)name;
    arm->options.workers = (unsigned)workers;
    return good;
}

static bool set_runtime(struct arm *arm, const char *name, struct error *error) {
    (void)name;
    arm->options.runtime = arm->value;
    return *arm->value || error_set(error, "a path is empty");
}

/* No value leaves the variable as it is. */
static bool set_variable(struct arm *arm, const char *name, struct error *error) {
    name += strlen("env:");
    text_print(&arm->setting, "%s=%s", name, arm->value);
    if (*arm->value)
        *ARRAY_PUSH(arm->options.variables) = text_string(&arm->setting);
    return *name || error_set(error, "'env:' needs a variable's name");
}

/* Both of these add to the option of the same name. */
static const char *add_setting(struct arm *arm, const char *base, const char *separator) {
    if (!*arm->value || strcasecmp(arm->value, "none") == 0)
        return base;
    text_print(&arm->setting, "%s%s%s", base ? base : "", base ? separator : "", arm->value);
    return text_string(&arm->setting);
}

static bool set_soft(struct arm *arm, const char *name, struct error *error) {
    (void)name;
    arm->options.soft = add_setting(arm, arm->options.soft, ",");
    return !arm->setting.length || softgpu_parse_shape(arm->options.soft, &(struct softgpu_shape){0}, error);
}

static bool set_inject(struct arm *arm, const char *name, struct error *error) {
    (void)name;
    arm->options.inject = add_setting(arm, arm->options.inject, ";");
    return !arm->setting.length || softgpu_parse_injection(arm->value, &(struct softgpu_injection){0}, error);
}

static bool set_jitter(struct arm *arm, const char *name, struct error *error) {
    (void)name;
    return units_parse_duration(arm->value, &arm->options.jitter, error);
}

static const struct key {
    const char *prefix;
    bool (*set)(struct arm *, const char *name, struct error *);
} keys[] = {
    [KEY_WORKERS] = {"workers=", set_workers}, [KEY_RUNTIME] = {"runtime=", set_runtime},
    [KEY_ENV] = {"env:", set_variable},        [KEY_SOFT] = {"soft=", set_soft},
    [KEY_INJECT] = {"inject=", set_inject},    [KEY_JITTER] = {"jitter=", set_jitter},
};

static enum arm_key find_key(const char *vary) {
    for (enum arm_key key = KEY_WORKERS; vary && key < COUNT_OF(keys); key++)
        if (strncasecmp(vary, keys[key].prefix, strlen(keys[key].prefix)) == 0)
            return key;
    return KEY_NONE;
}

bool arms_need_softgpu(const char *vary) {
    return find_key(vary) == KEY_SOFT || find_key(vary) == KEY_INJECT;
}

/* Arms must not share their injections' draws, or they would fail together. */
static struct arm *add_arm(struct arms *arms, const struct campaign_options *base, const char *value, size_t length) {
    struct arm *arm = *ARRAY_PUSH(arms->list) = memory_new(1, sizeof *arm);
    arm->value = memcpy(memory_new(length + 1, 1), value, length);
    arm->options = *base;
    arm->options.seed = random_derive(base->seed, arms->list.count) >> 32;
    memset(&arm->options.variables, 0, sizeof arm->options.variables);
    ARRAY_EACH (variable, base->variables)
        *ARRAY_PUSH(arm->options.variables) = *variable;
    return arm;
}

/* An injection has commas of its own, but only its first word lacks a '='. */
static size_t length_of_value(const char *value, const char *separator, enum arm_key key) {
    size_t length = strcspn(value, separator);
    while (key == KEY_INJECT && value[length] == ',' && value[length + 1 + strcspn(value + length + 1, ",=")] == '=')
        length += 1 + strcspn(value + length + 1, ",");
    return length;
}

static bool add_arms(struct arms *arms, const char *values, const struct campaign_options *base, struct error *error) {
    const char *separator = strchr(values, '|') ? "|" : ",";
    for (const char *value = values;; value++) {
        size_t length = length_of_value(value, separator, arms->key);
        if (arms->list.count == MOST_ARMS)
            return error_set(error, "there can be at most %d arms", MOST_ARMS);
        struct arm *arm = add_arm(arms, base, value, length);
        text_add_printable(&arm->label, arms->name, strlen(arms->name));
        text_print(&arm->label, "=");
        text_add_printable(&arm->label, value, length);
        if (!keys[arms->key].set(arm, arms->name, error))
            return false;
        value += length;
        if (!*value)
            return arms->list.count > 1 || error_set(error, "give two or more values, such as workers=1,8");
    }
}

bool arms_parse(struct arms *arms, const char *vary, const struct campaign_options *base, struct error *error) {
    *arms = (struct arms){find_key(vary)};
    if (!vary) {
        text_print(&add_arm(arms, base, "", 0)->label, "this build");
        return true;
    }
    size_t length = strcspn(vary, "=");
    if (!arms->key || !vary[length] || length >= sizeof arms->name)
        return error_set(error,
                         "--vary: '%s' is not KEY=A,B with a KEY of workers, runtime, env:NAME, soft, inject or jitter",
                         vary);
    TEXT_SET(arms->name, "%.*s", (int)length, vary);
    if (add_arms(arms, vary + length + 1, base, error))
        return true;
    error_prefix(error, "--vary %s: ", arms->name);
    return false;
}

void arms_free(struct arms *arms) {
    ARRAY_EACH (each, arms->list) {
        struct arm *arm = *each;
        free(arm->value);
        text_free(&arm->label);
        text_free(&arm->setting);
        text_free(&arm->program);
        ARRAY_FREE(arm->options.variables);
        free(arm);
    }
    ARRAY_FREE(arms->list);
}
