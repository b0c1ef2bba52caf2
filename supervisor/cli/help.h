/* `hipshake help`: the usage, the manual page and bash's completion, all printed from the command and option tables. */
#pragma once

#include "supervisor/cli/command_table.h"

#define HELP_PURPOSE "a multi-process stress harness for AMD's HIP runtime"

bool help_is_asked_by(const char *word);
/* `arguments` are those after `help`. */
bool help_run(int count, char **arguments, struct error *error);
void help_print_usage(FILE *stream);
void help_print_command(const struct command *command);
void help_print_man(void);
void help_print_bash(void);
