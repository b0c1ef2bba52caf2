/* Every subcommand, with what its help says of it. */
#pragma once

#include "supervisor/cli/commands.h"

enum { MAX_EXAMPLES = 4 };

struct command {
    const char *name, *operands, *purpose;
    enum command_bit bit;
    enum exit_status (*run)(struct options *, struct error *);
    const char *page; /* in docs/ */
    struct command_example {
        const char *purpose, *words;
    } examples[MAX_EXAMPLES + 1]; /* ends with an empty one */
};

/* It ends with a row that has no name. */
extern const struct command commands[];

/* Returns null, and sets the error, if no command has that name. */
const struct command *command_find(const char *name, struct error *error);
