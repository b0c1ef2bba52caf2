#include "supervisor/cli/help.h"

#include <string.h>

bool help_is_asked_by(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

void help_print_usage(FILE *stream) {
    fputs("hipshake: " HELP_PURPOSE "\n\nUsage: hipshake COMMAND [OPTIONS]\n\n", stream);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "  %-10s%s\n", command->name, command->purpose);
    fputs("\n"
          "  hipshake help COMMAND   a command's options and examples; also: hipshake COMMAND --help\n"
          "  hipshake help --man     the manual page, for man -l -\n"
          "  hipshake help --bash    bash's completion, to source\n"
          "  hipshake --version\n"
          "\nStart with 'hipshake doctor'.\n"
          "Exit status: 0 nothing new, 1 a new finding, 2 bad usage or input, 3 could not test.\n",
          stream);
}

void help_print_command(const struct command *command) {
    printf("hipshake %s: %s\n\nUsage: hipshake %s [OPTIONS]%s%s\n\n", command->name, command->purpose, command->name,
           command->operands ? " " : "", command->operands ? command->operands : "");
    options_print_help(command->bit, stdout);
    printf("\nExamples:\n");
    for (const struct example *example = command->examples; example->words; example++)
        printf("  # %s\n  hipshake %s %s\n", example->purpose, command->name, example->words);
    printf("\nMore: docs/%s, in the checkout or in share/doc/hipshake/\n", command->page);
}

static bool print_named(const char *name, struct error *error) {
    const struct command *command = command_find(name, error);
    if (command)
        help_print_command(command);
    return command != NULL;
}

bool help_run(int count, char **arguments, struct error *error) {
    if (count > 1)
        return error_set(error, "help doesn't take '%s': give it one command", arguments[1]);
    if (!count || help_is_asked_by(*arguments))
        help_print_usage(stdout);
    else if (strcmp(*arguments, "--man") == 0)
        help_print_man();
    else if (strcmp(*arguments, "--bash") == 0)
        help_print_bash();
    else
        return print_named(*arguments, error);
    return true;
}
