/* The values of one command's options: the defaults, what the user gave, and what was inherited from a stored run. */
#pragma once

#include "collector/coverage/result.h"
#include "collector/report/report.h"
#include "supervisor/options/campaign_options.h"
#include "supervisor/options/option_table.h"

/* One value that was given or inherited. */
struct option_setting {
    const struct option_row *row;
    char *value;
    bool is_inherited;
};

/* It points into itself, so it must not be moved. It borrows the operands and the user's command, and owns the rest. */
struct options {
    enum command_bit command;
    struct campaign_options campaign;
    struct fuzz_options fuzz;

    bool allow_undefined, emit_c, json, help, list, print, minimize, no_chaos;
    enum report_format format;
    bool lcov; /* coverage has this format in place of `format` */
    struct floors floors;
    unsigned style;        /* enum emit_style */
    uint64_t pid, process; /* which traced process to import, or 0 */
    uint64_t calls;
    const char *output, *finding, *vary, *program;
    double bisect_rate;           /* or 0 */
    ARRAY(const char *) runtimes; /* one for each column of conform's table */
    unsigned parts;               /* a bit for each enum release_part that --only names */
    struct known known;           /* campaign.known points to it */
    struct text injections;       /* campaign.inject points to it */
    ARRAY(struct option_setting) settings;
    char **operands;
    int operand_count;
};

/* Gives each of the command's options its default. */
void options_init(struct options *options, enum command_bit command);
void options_free(struct options *options);

/* These three copy the value. */

/* Takes a value from the user. For an option that has no value it is "". */
bool options_give(struct options *options, const struct option_row *row, const char *value, struct error *error);
/* Takes a value from a stored run, unless the user gave that option or the command doesn't have it. */
bool options_inherit(struct options *options, const char *name, const char *value, struct error *error);
/* Takes a value from a stored run, beside any that the user gave. */
bool options_inherit_more(struct options *options, const struct option_row *row, const char *value,
                          struct error *error);

/* Whether the user gave the option. The name must be in the table. */
bool options_given(const struct options *options, const char *name);
/* Whether it was either given or inherited. */
bool options_is_set(const struct options *options, const char *name);

/* Adds the option's value to `text`, as it may be stored: in a form that parses back, and with no secret. False if it
 * has no value. An option that takes none adds nothing, and is true if it is on. */
bool options_print_value(const struct options *options, const struct option_row *row, struct text *text);
