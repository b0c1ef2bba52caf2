/* Prints docs/reference/options.md. */
#include "supervisor/cli/help.h"

#include <ctype.h>
#include <string.h>

static const char opening[] =
    "# Commands and options\n"
    "\n"
    "This page is generated from supervisor/cli/command_table.c and supervisor/options/option_table.c. After you\n"
    "change either, run `hipshake help --markdown >docs/reference/options.md`.\n"
    "\n"
    "    hipshake COMMAND [OPTIONS]\n"
    "    hipshake help [COMMAND|--man|--bash|--markdown]\n"
    "    hipshake --version\n"
    "\n"
    "## Exit status\n"
    "\n"
    "| Status | Meaning |\n"
    "|---|---|\n"
    "| 0 | The work was done, and nothing new failed. |\n"
    "| 1 | There is a new finding. For `compare`, one value fails more often, or the build is bad. |\n"
    "| 2 | The usage or the input is bad. The message gives the cause. |\n"
    "| 3 | hipshake could not test, or could not test everything. |\n"
    "| 125 | Only from `compare --bisect`: the build could not be judged, so git skips it. |\n"
    "| 128 | Only from `compare --bisect`: the usage or the input is bad, so git stops the bisection. |\n"
    "\n"
    "## Commands\n"
    "\n"
    "PROGRAM is a text file of HIP calls. RUN is the folder that a run wrote, and ID is the id of one of its\n"
    "findings, which is a distinct failure. BUNDLE is an archive from `hipshake bundle`.\n";

static const char options_opening[] =
    "\n## Options\n"
    "\n"
    "An option's name can't be abbreviated. Giving one twice with different values is an error, unless it may be\n"
    "repeated. A size is in bytes, or has the unit KiB, MiB, GiB or TiB. A duration is in seconds, or has units, as "
    "in\n"
    "`500ms`, `1h30m` and `7d`.\n"
    "\n"
    "Some options are stored with a run:\n"
    "\n"
    "- A **recorded** option is part of the command that a report gives for running a finding again.\n"
    "- An **inherited** option is also applied when a command is given that finding, its bundle or its minimised\n"
    "  program, unless you give the option yourself. `--device` is inherited only from a run folder. `--env` is\n"
    "  inherited only for the runtime's own variables that name no file and pick no GPU.\n"
    "- A **restored** option needn't be given again with `--resume`.\n"
    "- A **fixed** option can't be changed with `--resume`.\n";

static void print_command(const struct command *command) {
    printf("\n### %s\n", command->name);
    printf("\n%c%s.\n", toupper((unsigned char)*command->purpose), command->purpose + 1);
    printf("See [%s](../%s).\n\n    hipshake %s [OPTIONS]%s%s\n\nOptions:", command->page, command->page, command->name,
           command->operands ? " " : "", command->operands ?: "");
    const char *separator = "";
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command->bit) {
            printf("%s\n[`--%s`](#--%s)", separator, row->name, row->name);
            separator = ",";
        }
    printf("\n");
    for (const struct command_example *example = command->examples; example->words; example++)
        printf("\n    # %s\n    hipshake %s %s\n", example->purpose, command->name, example->words);
}

static void print_values(const struct option_row *row, struct text *text) {
    text_print(text, "`%s`", row->placeholder);
    if (help_needs_keywords(row)) {
        text_print(text, ", one of ");
        option_print_keywords(row, text);
    } else if (!row->keyword && row->maximum == UINT64_MAX && row->minimum == 1) {
        text_print(text, ", above zero");
    } else if (!row->keyword && row->maximum) {
        text_print(text, ", from ");
        option_print_number(row, row->minimum, text);
        text_print(text, row->maximum == UINT64_MAX ? " up" : " to ");
        if (row->maximum != UINT64_MAX)
            option_print_number(row, row->maximum, text);
    }
    if (row->flags & OPTION_REPEATS)
        text_print(text, "; may be repeated");
}

static void print_storage(const struct option_row *row) {
    static const struct {
        enum option_flag flag;
        const char *word;
    } words[] = {{OPTION_RECORDED, "recorded"},
                 {OPTION_INHERITED, "inherited"},
                 {OPTION_RESUME_INHERITS, "restored"},
                 {OPTION_RESUME_CHECKS, "fixed"}};
    bool has_any = false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (row->flags & words[i].flag) {
            printf("%s%s", has_any ? ", " : "- Stored: ", words[i].word);
            has_any = true;
        }
    if (has_any)
        printf("\n");
}

static void print_row(const struct option_row *row) {
    printf("\n%s\n", row->help);
    const char *separator = "\n- Commands: ";
    for (const struct command *command = commands; command->name; command++)
        if (row->commands & command->bit) {
            printf("%s%s", separator, command->name);
            separator = ", ";
        }
    printf("\n");
    struct text text = {0};
    if (row->placeholder) {
        print_values(row, &text);
        printf("- Value: %s\n", text_string(&text));
    }
    text_clear(&text);
    if (option_print_default(row, &text))
        printf("- Default: %s\n", text_string(&text));
    text_free(&text);
    print_storage(row);
}

/* The option's name that follows `name` in alphabetical order, or null. */
static const char *next_name(const char *name) {
    const char *next = NULL;
    for (const struct option_row *row = option_rows; row->name; row++)
        if (strcmp(row->name, name) > 0 && (!next || strcmp(row->name, next) < 0))
            next = row->name;
    return next;
}

void help_print_markdown(void) {
    fputs(opening, stdout);
    for (const struct command *command = commands; command->name; command++)
        print_command(command);
    fputs(options_opening, stdout);
    for (const char *name = next_name(""); name; name = next_name(name)) {
        printf("\n### --%s\n", name);
        for (const struct option_row *row = option_rows; row->name; row++)
            if (strcmp(row->name, name) == 0)
                print_row(row);
    }
}
