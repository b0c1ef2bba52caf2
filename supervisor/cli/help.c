#include "supervisor/cli/help.h"

#include <string.h>

/* The two columns of the list of options. No word of a description is as wide as its column. */
enum { USAGE_WIDTH = 30, DESCRIPTION_WIDTH = 70 };

bool help_is_asked_by(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

void help_print_usage(FILE *stream) {
    fputs("hipshake: " HELP_PURPOSE "\n\nUsage: hipshake COMMAND [OPTIONS]\n\n", stream);
    for (const struct command *command = commands; command->name; command++)
        fprintf(stream, "  %-10s%s\n", command->name, command->purpose);
    fputs("\n"
          "  hipshake help COMMAND     print a command's options and examples, as does hipshake COMMAND --help\n"
          "  hipshake help --man       print the manual page, to be read with man -l -\n"
          "  hipshake help --bash      print a completion script for bash to source\n"
          "  hipshake help --markdown  print every command and option as one page\n"
          "  hipshake --version        print the version\n"
          "\nA program is a text file of HIP calls. A finding is one distinct failure, and has an ID.\n"
          "A RUN is the folder of results that a command wrote. Start with 'hipshake doctor', and README.md.\n"
          "Exit status: 0 no new finding, 1 a new finding, 2 bad usage or input, 3 could not test.\n",
          stream);
}

bool help_needs_keywords(const struct option_row *row) {
    return row->keyword && !strchr(row->placeholder, '|');
}

void help_describe_option(const struct option_row *row, struct text *text) {
    struct text usual = {0};
    text_print(text, "%s", row->help);
    if (help_needs_keywords(row)) {
        text_print(text, " %s is one of ", row->placeholder);
        option_print_keywords(row, text);
        text_print(text, ".");
    }
    if (row->flags & OPTION_REPEATS)
        text_print(text, " The option may be repeated.");
    if (option_print_default(row, &usual))
        text_print(text, " Default: %s.", text_string(&usual));
    text_free(&usual);
}

static void print_option(const struct option_row *row) {
    char usage[64];
    struct text description = {0};
    TEXT_SET(usage, "  --%s %s", row->name, row->placeholder ?: "");
    help_describe_option(row, &description);
    const char *left = usage;
    for (const char *rest = text_string(&description); *rest; left = "") {
        int length = (int)strnlen(rest, DESCRIPTION_WIDTH);
        while (rest[length] && rest[length] != ' ')
            length--;
        printf("%-*s%.*s\n", USAGE_WIDTH, left, length, rest);
        rest += length + strspn(rest + length, " ");
    }
    text_free(&description);
}

void help_print_command(const struct command *command) {
    printf("hipshake %s: %s\n\nUsage: hipshake %s [OPTIONS]%s%s\n\n", command->name, command->purpose, command->name,
           command->operands ? " " : "", command->operands ? command->operands : "");
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command->bit)
            print_option(row);
    printf("\nExamples:\n");
    for (const struct command_example *example = command->examples; example->words; example++)
        printf("  # %s\n  hipshake %s %s\n", example->purpose, command->name, example->words);
    printf("\nSee docs/%s and docs/reference/options.md, in the checkout or in share/doc/hipshake/.\n", command->page);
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
    else if (strcmp(*arguments, "--markdown") == 0)
        help_print_markdown();
    else
        return print_named(*arguments, error);
    return true;
}
