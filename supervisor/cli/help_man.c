#include "supervisor/cli/help.h"

#include <ctype.h>
#include <string.h>

static const char opening[] =
    ".TH HIPSHAKE 1 \"\" \"hipshake " HIPSHAKE_VERSION "\"\n"
    ".nh\n.ad l\n"
    ".SH NAME\n"
    "hipshake \\- " HELP_PURPOSE "\n"
    ".SH SYNOPSIS\n"
    "\\fBhipshake\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.br\n"
    "\\fBhipshake help\\fR [\\fICOMMAND\\fR|\\fB\\-\\-man\\fR|\\fB\\-\\-bash\\fR|\\fB\\-\\-markdown\\fR]\n.br\n"
    "\\fBhipshake \\-\\-version\\fR\n"
    ".SH DESCRIPTION\n"
    "hipshake runs several worker processes on one GPU, as CI runners would, with random streams,\n"
    "allocations, virtual memory, pools, graphs and kernels.\n"
    "It checks every result, and reports each distinct failure once.\n"
    ".PP\n"
    "The backend \\fBhip\\fR is for an AMD GPU, and \\fBcuda\\fR for an NVIDIA one.\n"
    "\\fBsoft\\fR runs AMD's real libamdhip64 over a software GPU, on any machine.\n"
    "Some AMD cards are reported to hang under a few processes, so start with \\fBhipshake doctor\\fR,\n"
    "and then with \\fB\\-\\-workers 2\\fR.\n"
    ".SH COMMANDS\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.BR ROCM_PATH \", \" LD_LIBRARY_PATH\nWhere the runtime is looked for, with no \\fB\\-\\-runtime\\fR.\n"
    ".TP\n.BR HIP_VISIBLE_DEVICES \", \" ROCR_VISIBLE_DEVICES \", \" CUDA_VISIBLE_DEVICES\n"
    "The GPUs that may be used. \\fB\\-\\-device\\fR counts among them.\n"
    ".TP\n.B HIPSHAKE_CACHE\nThe cache. The default is hipshake/ in XDG_CACHE_HOME, or in \\(ti/.cache.\n"
    ".SH FILES\n"
    "These are under the folder that holds bin/hipshake.\n"
    ".TP\n.I libexec/hipshake/\nThe worker, the software GPU and the fuzzing engines.\n"
    ".TP\n.I share/hipshake/corpus/\nKnown lists in known/, and programs.\n"
    ".TP\n.I share/hipshake/scripts/\nA Slurm array job, and a first run on a card. Both take \\fB\\-\\-help\\fR.\n"
    ".TP\n.I share/doc/hipshake/\nREADME.md, and the pages in docs/.\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nNothing new.\n"
    ".TP\n.B 1\nA new finding.\n"
    ".TP\n.B 2\nBad usage or input.\n"
    ".TP\n.B 3\nCould not test: no runtime, no device, or no work done.\n";

static void print_escaped(const char *text) {
    printf("\\&");
    for (; *text; text++)
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
}

static void print_term(const char *start, const char *bold, const char *italic) {
    printf("\\fB%s", start);
    print_escaped(bold);
    printf("\\fI%s", italic ? " " : "");
    print_escaped(italic ? italic : "");
    printf("\\fR\n");
}

static void print_options(const struct command *command) {
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command->bit) {
            printf(".TP\n");
            print_term("\\-\\-", row->name, row->placeholder);
            struct text description = {0};
            help_describe_option(row, &description);
            print_escaped(text_string(&description));
            text_free(&description);
            putchar('\n');
        }
}

static void print_examples(const struct command *command) {
    for (const struct command_example *example = command->examples; example->words; example++) {
        printf(".PP\n");
        print_escaped(example->purpose);
        printf("\n.RS 4\n");
        struct text line = {0};
        text_print(&line, "%s %s", command->name, example->words);
        print_term("hipshake ", text_string(&line), NULL);
        text_free(&line);
        printf(".RE\n");
    }
}

void help_print_man(void) {
    fputs(opening, stdout);
    for (const struct command *command = commands; command->name; command++) {
        printf(".SS ");
        print_term("hipshake ", command->name, command->operands);
        putchar(toupper((unsigned char)*command->purpose));
        print_escaped(command->purpose + 1);
        printf(".\nSee docs/%s.\n", command->page);
        print_options(command);
        print_examples(command);
    }
    fputs(closing, stdout);
}
