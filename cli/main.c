#include "cli/commands.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const struct command {
    const char *name, *operands, *purpose, *example;
    enum command_bit bit;
    enum exit_status (*run)(struct options *, struct error *);
} commands[] = {
    {"soak", "[-- COMMAND...]",
     "run random programs, or a command of yours, in N workers on one GPU, and report each failure once",
     "--workers 8 --time 30m --out run", FOR_SOAK, command_soak},
    {"replay", "PROGRAM...|RUN ID|BUNDLE", "run given programs, each in fresh processes",
     "--runs 100 run/findings/ID/program.prog", FOR_REPLAY, command_replay},
    {"fuzz", NULL,
     "mutate programs with libFuzzer or AFL++, guided by the runtime's blocks, and report each failure once",
     "--backend soft --target mixed --jobs 4 --time 1h --corpus corpus", FOR_FUZZ, command_fuzz},
    {"minimize", "PROGRAM|RUN ID", "shrink a failing program, and keep its signature",
     "run 3f9a1c07be42 -o small.prog --time 10m", FOR_MINIMIZE, command_minimize},
    {"emit-c", "PROGRAM|RUN ID", "write a program as one C file that needs only the runtime", "small.prog -o repro.c",
     FOR_EMIT_C, command_emit_c},
    {"compare", "[PROGRAM|RUN ID] [-- COMMAND...]",
     "say whether worker counts, variables or runtimes differ in how often they fail",
     "--profile startup --vary workers=1,8", FOR_COMPARE, command_compare},
    {"bundle", "RUN ID", "pack a finding for a bug report", "run 3f9a1c07be42 --program small.prog -o bug.tar.gz",
     FOR_BUNDLE, command_bundle},
    {"generate", NULL, "print a program that soak would run", "--seed 7 --profile vmm --calls 40", FOR_GENERATE,
     command_generate},
    {"conform", "[CASE|GROUP|PROGRAM...]", "run the fixed cases, and print what each runtime does as a table",
     "--backend soft --runtime rocm-6.1 --runtime rocm-6.3 unmap", FOR_CONFORM, command_conform},
    {"probe", "va", "measure how much address space a process gets, and what counts against it", "va --soft va=256GiB",
     FOR_PROBE, command_probe},
    {"triage", "FILE|DIR|-...", "find the failures in anyone's logs and archives, and report each once",
     "--known known.txt ci-logs/ logs.zip", FOR_TRIAGE, command_triage},
    {"report", "RUN", "print a run as text, JSON, JUnit, Markdown or one HTML page", "--format html run > report.html",
     FOR_REPORT, command_report},
    {"merge", "RUN...", "make one run of several, and hold those that shared a GPU against each other",
     "--out all job-*/run", FOR_MERGE, command_merge},
    {"diff", "OLD NEW", "compare two runs, or a log and a run: what is new, gone and still there", "failed-job.log run",
     FOR_DIFF, command_diff},
    {"doctor", NULL, "say what is here, what works, and what to do about the rest", "--backend soft", FOR_DOCTOR,
     command_doctor},
};

static void print_usage(FILE *stream) {
    fputs("hipshake: a multi-process stress harness for AMD's HIP runtime\n\nUsage: hipshake COMMAND [OPTIONS]\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s%s\n", commands[i].name, commands[i].purpose);
    fputs("\n'hipshake COMMAND --help' lists a command's options.\n"
          "Exit status: 0 nothing new, 1 a new finding, 2 bad usage or input, 3 could not test.\n",
          stream);
}

static void print_help(const struct command *command) {
    printf("hipshake %s: %s\n\nUsage: hipshake %s [OPTIONS]%s%s\n\n", command->name, command->purpose, command->name,
           command->operands ? " " : "", command->operands ? command->operands : "");
    options_print_help(command->bit, stdout);
    printf("\nExample: hipshake %s %s\n", command->name, command->example);
}

/* What follows `--` is no operand. */
static bool takes_operands(const struct command *command) {
    return command->operands && !text_starts_with(command->operands, "[--");
}

static enum exit_status run_command(const struct command *command, int count, char **arguments, struct error *error) {
    struct options options;
    enum exit_status status = EXIT_BAD_INPUT;
    bool parsed = options_parse(&options, command->bit, count, arguments, error);
    if (parsed && options.help) {
        print_help(command);
        status = EXIT_NOTHING_NEW;
    } else if (parsed && options.operand_count && !takes_operands(command)) {
        error_format(error, "%s doesn't take '%s': %ssee 'hipshake %s --help'", command->name, options.operands[0],
                     command->operands ? "put -- before a command, or " : "", command->name);
    } else if (parsed) {
        status = command->run(&options, error);
    }
    options_free(&options);
    return status;
}

static enum exit_status dispatch(int count, char **arguments, struct error *error) {
    const char *word = count > 1 ? arguments[1] : NULL;
    if (!word || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_usage(word ? stdout : stderr);
        return word ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
    }
    if (strcmp(word, "--version") == 0) {
        puts("hipshake " HIPSHAKE_VERSION);
        return EXIT_NOTHING_NEW;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(commands[i].name, word) == 0)
            return run_command(&commands[i], count - 1, arguments + 1, error);
    error_format(error, "unknown command '%s': see 'hipshake --help'", word);
    return EXIT_BAD_INPUT;
}

/* If one of the standard three were closed, a journal or a run's file would get its number. */
static void fill_standard_descriptors(void) {
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO)
        ;
    if (descriptor >= 0)
        close(descriptor);
}

int main(int count, char **arguments) {
    struct error error = {""};
    fill_standard_descriptors();
    enum exit_status status = dispatch(count, arguments, &error);
    bool complains = status >= EXIT_BAD_INPUT && *error.message;
    if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE && !complains) {
        error_format(&error, "cannot write to stdout: %s", strerror(errno));
        complains = true;
        status = status ? status : EXIT_COULD_NOT_TEST;
    }
    if (complains) {
        struct text message = {0};
        text_add_printable(&message, error.message, strlen(error.message));
        fprintf(stderr, "hipshake: %s\n", text_string(&message));
        text_free(&message);
    }
    return (int)status;
}
