/* Every option, described once. Parsing, help, the manual page, completion, and what a run records and inherits all
 * come from this table.
 *
 * To add an option, add a field to `struct options` or to `struct campaign_options`, and a row to option_table.c. Then
 * run `hipshake help --markdown >docs/reference/options.md`. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <stdint.h>

enum command_bit {
    FOR_SOAK = 1 << 0,
    FOR_REPLAY = 1 << 1,
    FOR_GENERATE = 1 << 2,
    FOR_DOCTOR = 1 << 3,
    FOR_TRIAGE = 1 << 4,
    FOR_REPORT = 1 << 5,
    FOR_MERGE = 1 << 6,
    FOR_DIFF = 1 << 7,
    FOR_CONFORM = 1 << 8,
    FOR_PROBE = 1 << 9,
    FOR_FUZZ = 1 << 10,
    FOR_MINIMIZE = 1 << 11,
    FOR_EMIT_C = 1 << 12,
    FOR_COMPARE = 1 << 13,
    FOR_BUNDLE = 1 << 14,
    FOR_ACCEPT = 1 << 15,
    FOR_IMPORT = 1 << 16,
    FOR_RECORD = 1 << 17,
    FOR_VERDICT = 1 << 18,
    FOR_COVERAGE = 1 << 20,
    FOR_ALL = -1,
};

enum option_type {
    OPTION_SWITCH,   /* a bool, for an option that takes no value */
    OPTION_COUNT,    /* an unsigned or a uint64_t */
    OPTION_SIZE,     /* a uint64_t, in bytes */
    OPTION_DURATION, /* a uint64_t, in nanoseconds */
    OPTION_KEYWORD,  /* an enum */
    OPTION_PATH,     /* a string that is not empty */
    OPTION_TEXT,     /* a string, which the row's `parse` checks */
    OPTION_CUSTOM,   /* no one field: the row's `parse` and `print` do all the work */
};

enum option_flag {
    /* It may be given several times, and each value counts. */
    OPTION_REPEATS = 1 << 0,
    /* It is written to a run's `replay_flags`, unless it has replay's default. This and the next flag are read from the
     * row that `replay` takes, and the field must be in `struct campaign_options`. */
    OPTION_RECORDED = 1 << 1,
    /* A command that is given a finding takes it from there. The finding may be anyone's, so the option must not choose
     * code to run or a place to write to. */
    OPTION_INHERITED = 1 << 2,
    /* It is written to the run's `setup`, and --resume refuses another value. */
    OPTION_RESUME_CHECKS = 1 << 3,
    /* It is written to the run's `setup`, and --resume takes it from there. The same caution holds as for a finding. */
    OPTION_RESUME_INHERITS = 1 << 4,
    /* Secrets are removed from the value wherever it is stored. */
    OPTION_MAY_HOLD_SECRET = 1 << 5,
};

struct options;

/* The value lives as long as the options do. */
typedef bool option_parser(struct options *options, const char *value, struct error *error);
/* False if the option has no value. */
typedef bool option_printer(const struct options *options, struct text *text);

/* An option has several rows if its meaning or its default depends on the command. */
struct option_row {
    const char *name;
    const char *placeholder; /* for the value, in the help; null for a switch */
    unsigned commands;       /* of enum command_bit */

    enum option_type type;
    size_t offset, size;                    /* of the field in `struct options` */
    uint64_t minimum, maximum;              /* of a number, or of a keyword's index */
    const char *(*keyword)(unsigned index); /* a custom type may have it too, and returns null past the last */
    option_parser *parse;
    option_printer *print;

    uint64_t initial;         /* the default of a number or a keyword */
    const char *default_text; /* the default in words, where `initial` doesn't say it */
    unsigned flags;           /* of enum option_flag */
    const char *summary_key;  /* the field of a run's summary that shows the value, or null */
    const char *help;         /* in whole sentences */
};

/* It ends with a row that has no name. */
extern const struct option_row option_rows[];

/* The first row of that name that one of the commands takes, or null. */
const struct option_row *option_find(unsigned commands, const char *name);
/* The option's keyword of that index, counted from its first; or null if it has no more. */
const char *option_keyword(const struct option_row *row, unsigned index);
/* Adds the option's keywords, as in "a, b and c". */
void option_print_keywords(const struct option_row *row, struct text *text);
/* Adds a count, size, duration or keyword of that option, as a user would write it. */
void option_print_number(const struct option_row *row, uint64_t number, struct text *text);
/* Adds the default, in words. False if the option has none. */
bool option_print_default(const struct option_row *row, struct text *text);
