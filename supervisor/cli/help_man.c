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
    "It checks every result, and reports each distinct failure once, as a finding with an ID.\n"
    "A program is a text file of HIP calls, and a RUN is the folder of results that a command wrote.\n"
    ".PP\n"
    "The backend \\fBhip\\fR is for an AMD GPU, and \\fBcuda\\fR for an NVIDIA one.\n"
    "\\fBsoft\\fR runs AMD's real libamdhip64 over a software GPU, on any machine.\n"
    "Some AMD cards are reported to hang under a few processes, so start with \\fBhipshake doctor\\fR,\n"
    "and then with \\fB\\-\\-workers 2\\fR.\n"
    ".SH COMMANDS\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.BR ROCM_PATH \", \" LD_LIBRARY_PATH\nWithout \\fB\\-\\-runtime\\fR, hipshake looks for the runtime in these "
    "folders.\n"
    ".TP\n.BR HIP_VISIBLE_DEVICES \", \" ROCR_VISIBLE_DEVICES \", \" CUDA_VISIBLE_DEVICES\n"
    "These limit the GPUs that are visible. \\fB\\-\\-device\\fR numbers the visible GPUs from 0.\n"
    ".TP\n.B HIPSHAKE_CACHE\nThis names the cache folder. The default is hipshake/ in XDG_CACHE_HOME, or in "
    "\\(ti/.cache.\n"
    ".SH FILES\n"
    "These are under the folder that holds bin/hipshake.\n"
    ".TP\n.I libexec/hipshake/\nThe worker, the software GPU and the fuzzing engines.\n"
    ".TP\n.I share/hipshake/corpus/\nTest programs, and in known/ the lists of known findings.\n"
    ".TP\n.I share/hipshake/scripts/\nOne script submits a Slurm array job, and one makes a first run on a GPU.\nBoth "
    "take \\fB\\-\\-help\\fR.\n"
    ".TP\n.I share/doc/hipshake/\nREADME.md, and the pages in docs/.\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nThe work was done, and nothing new failed.\n"
    ".TP\n.B 1\nThere is a new finding.\n"
    ".TP\n.B 2\nThe usage or the input is bad.\n"
    ".TP\n.B 3\nhipshake could not test: it found no runtime or no device, or the work was not done.\n"
    ".TP\n.B 125\n\\fBcompare \\-\\-bisect\\fR could not judge the build, so git skips it.\n"
    ".TP\n.B 128\n\\fBcompare \\-\\-bisect\\fR has bad usage or input, so git stops the bisection.\n";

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
