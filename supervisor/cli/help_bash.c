#include "supervisor/cli/help.h"

#include <ctype.h>
#include <string.h>

/* Bash splits `--name=value` into three words. Where the function offers nothing, it completes a file's name. */
static const char opening[] =
    "# shellcheck shell=bash\n"
    "# Printed by 'hipshake help --bash'.\n"
    "_hipshake() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} words=\n"
    "    COMPREPLY=()\n"
    "    [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]] && return\n"
    "    [[ $word == = ]] && word=\n"
    "    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    ((COMP_CWORD == 1)) && command=\n"
    "    case \"$command $option $word\" in\n";

static const char closing[] = "    esac\n"
                              "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                              "}\n"
                              "complete -o default -F _hipshake hipshake\n";

static bool takes_a_path(const struct option_row *row) {
    return strcmp(row->placeholder, "FILE") == 0 || strcmp(row->placeholder, "FOLDER") == 0 ||
           strcmp(row->placeholder, "PATH") == 0;
}

static void print_values(const struct command *command) {
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command->bit && row->placeholder && !takes_a_path(row)) {
            printf("    '%s --%s '*) compopt +o default 2>/dev/null; words='", command->name, row->name);
            for (unsigned i = 0; option_keyword(row, i); i++)
                printf(" %s", option_keyword(row, i));
            printf("' ;;\n");
        }
}

static void print_options(const struct command *command) {
    printf("    '%s '*' -'*) words='", command->name);
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command->bit)
            printf(" --%s", row->name);
    printf("' ;;\n");
    if (command->operands && islower((unsigned char)*command->operands))
        printf("    '%s %s '*) words='%s' ;;\n", command->name, command->name, command->operands);
}

static void print_commands(const char *pattern, const char *more) {
    printf("    '%s'*) words='%s", pattern, more);
    for (const struct command *command = commands; command->name; command++)
        printf(" %s", command->name);
    printf("' ;;\n");
}

void help_print_bash(void) {
    fputs(opening, stdout);
    print_commands(" ", "help --help --version");
    print_commands("help help ", "--man --bash --markdown");
    for (const struct command *command = commands; command->name; command++) {
        print_values(command);
        print_options(command);
    }
    fputs(closing, stdout);
}
