#include "supervisor/options/options.h"

#include "collector/run/secrets.h"
#include "lib/base/random.h"

#include <assert.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static void *field_of(const struct options *options, const struct option_row *row) {
    return (char *)options + row->offset;
}

static void set_number(struct options *options, const struct option_row *row, uint64_t number) {
    if (row->size == sizeof(unsigned))
        *(unsigned *)field_of(options, row) = (unsigned)number;
    else
        *(uint64_t *)field_of(options, row) = number;
}

static uint64_t get_number(const struct options *options, const struct option_row *row) {
    if (row->size == sizeof(unsigned))
        return *(unsigned *)field_of(options, row);
    return *(uint64_t *)field_of(options, row);
}

void options_init(struct options *options, enum command_bit command) {
    *options = (struct options){
        .command = command,
        .campaign = {.known = &options->known,
                     .seed = random_derive(clock_now(), (uint64_t)getpid()) >> 32,
                     .vram_share = 0.25,
                     .profile = profile_at(0)},
        .fuzz = {.target = fuzz_target_at(0)},
    };
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command && row->initial)
            set_number(options, row, row->initial);
}

void options_free(struct options *options) {
    ARRAY_EACH (setting, options->settings)
        free(setting->value);
    ARRAY_FREE(options->settings);
    ARRAY_FREE(options->campaign.variables);
    ARRAY_FREE(options->runtimes);
    json_decref(options->campaign.setup);
    known_free(&options->known);
    text_free(&options->injections);
}

static bool refuse_keyword(const struct option_row *row, const char *value, struct error *error) {
    struct text keywords = {0};
    option_print_keywords(row, &keywords);
    error_format(error, "'%s' is not one of %s", value, text_string(&keywords));
    text_free(&keywords);
    return false;
}

static bool parse_keyword(const struct option_row *row, const char *value, uint64_t *number, struct error *error) {
    for (*number = row->minimum; *number <= row->maximum; ++*number)
        if (strcasecmp(row->keyword((unsigned)*number), value) == 0)
            return true;
    return refuse_keyword(row, value, error);
}

static bool check_range(const struct option_row *row, const char *value, uint64_t number, struct error *error) {
    if (number >= row->minimum && number <= row->maximum)
        return true;
    bool is_low = number < row->minimum;
    if (is_low && row->minimum == 1)
        return error_set(error, "'%s' is not above zero", value);
    struct text limit = {0};
    option_print_number(row, is_low ? row->minimum : row->maximum, &limit);
    error_format(error, "'%s' is %s of %s", value, is_low ? "less than the minimum" : "more than the maximum",
                 text_string(&limit));
    text_free(&limit);
    return false;
}

static bool parse(struct options *options, const struct option_row *row, const char *value, struct error *error) {
    uint64_t number = 0;
    bool good = false;
    switch (row->type) {
    case OPTION_SWITCH:
        *(bool *)field_of(options, row) = true;
        return true;
    case OPTION_PATH:
        *(const char **)field_of(options, row) = value;
        return *value || error_set(error, "the path is empty");
    case OPTION_TEXT:
        *(const char **)field_of(options, row) = value;
        return row->parse(options, value, error);
    case OPTION_CUSTOM:
        return row->parse(options, value, error) || (row->keyword && refuse_keyword(row, value, error));
    case OPTION_COUNT:
        good = units_parse_count(value, row->minimum, row->maximum, &number, error);
        break;
    case OPTION_SIZE:
        good = units_parse_size(value, &number, error) && check_range(row, value, number, error);
        break;
    case OPTION_DURATION:
        good = units_parse_duration(value, &number, error) && check_range(row, value, number, error);
        break;
    case OPTION_KEYWORD:
        good = parse_keyword(row, value, &number, error);
        break;
    }
    if (good)
        set_number(options, row, number);
    return good;
}

static bool add_setting(struct options *options, const struct option_row *row, const char *value, bool is_inherited,
                        struct error *error) {
    struct option_setting *setting = ARRAY_PUSH(options->settings);
    *setting = (struct option_setting){.row = row, .value = memory_copy_string(value), .is_inherited = is_inherited};
    return parse(options, row, setting->value, error);
}

static const struct option_setting *find_setting(const struct options *options, const char *name,
                                                 bool may_be_inherited) {
    assert(option_find(FOR_ALL, name));
    ARRAY_EACH (setting, options->settings)
        if (strcmp(setting->row->name, name) == 0 && (may_be_inherited || !setting->is_inherited))
            return setting;
    return NULL;
}

bool options_given(const struct options *options, const char *name) {
    return find_setting(options, name, false) != NULL;
}

bool options_is_set(const struct options *options, const char *name) {
    return find_setting(options, name, true) != NULL;
}

bool options_give(struct options *options, const struct option_row *row, const char *value, struct error *error) {
    const struct option_setting *earlier = find_setting(options, row->name, false);
    if (earlier && !(row->flags & OPTION_REPEATS))
        return strcmp(earlier->value, value) == 0 ||
               error_set(error, "--%s is given twice, with different values, but it takes only one%s", row->name,
                         strcmp(row->name, "soft") == 0 ? ": join the settings with commas" : "");
    if (add_setting(options, row, value, false, error))
        return true;
    error_prefix(error, "--%s: ", row->name);
    return false;
}

bool options_inherit(struct options *options, const char *name, const char *value, struct error *error) {
    const struct option_row *row = option_find(options->command, name);
    return !row || options_given(options, name) || options_inherit_more(options, row, value, error);
}

bool options_inherit_more(struct options *options, const struct option_row *row, const char *value,
                          struct error *error) {
    return add_setting(options, row, value, true, error);
}

static bool print_value(const struct options *options, const struct option_row *row, struct text *text) {
    if (row->type == OPTION_SWITCH)
        return *(bool *)field_of(options, row);
    if (row->type == OPTION_CUSTOM)
        return row->print(options, text);
    if (row->type == OPTION_PATH || row->type == OPTION_TEXT) {
        const char *string = *(const char **)field_of(options, row);
        text_print(text, "%s", string ?: "");
        return string != NULL;
    }
    uint64_t number = get_number(options, row);
    if (number < row->minimum || (row->type == OPTION_DURATION && !number))
        return false;
    option_print_number(row, number, text);
    return true;
}

bool options_print_value(const struct options *options, const struct option_row *row, struct text *text) {
    bool has_value = print_value(options, row, text);
    if (row->flags & OPTION_MAY_HOLD_SECRET)
        secrets_remove(text);
    return has_value;
}
