/* Every option, with the subcommands that take it. */
#pragma once

#include "supervisor/cli/option_values.h"

struct option_row {
    const char *name, *value;
    unsigned commands;
    const char *help;
    option_taker *take; /* null for an option with no value, which sets the flag at the offset `flag` */
    unsigned flag;
    bool repeats; /* each value counts */
};

/* It ends with a row that has no name. */
extern const struct option_row option_rows[];

/* Null if that subcommand has no such option. */
const struct option_row *option_find(enum command_bit command, const char *name);
