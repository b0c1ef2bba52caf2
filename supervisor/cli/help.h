/* `hipshake help`: the usage, the manual page, the reference page and bash's completion. All are printed from the
 * tables of commands and options. */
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
void help_print_markdown(void);

/* Whether the option takes keywords that its placeholder doesn't list, as "NAME" doesn't and "a|b" does. */
bool help_needs_keywords(const struct option_row *row);
/* Adds the option's help, with its keywords and its default, as one line. */
void help_describe_option(const struct option_row *row, struct text *text);
