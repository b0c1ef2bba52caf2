#include "collector/run/secrets.h"
#include "lib/base/file.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/help.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The user's command, after `--`, doesn't count as an operand. */
static bool takes_operands(const struct command *command) {
    return command->operands && !text_starts_with(command->operands, "[--") &&
           !text_starts_with(command->operands, "--");
}

static enum exit_status run_command(const struct command *command, int count, char **arguments, struct error *error) {
    struct options options;
    enum exit_status status = EXIT_BAD_INPUT;
    bool parsed = options_parse(&options, command->bit, count, arguments, error);
    if (parsed && options.help) {
        help_print_command(command);
        status = EXIT_NOTHING_NEW;
    } else if (parsed && options.operand_count && !takes_operands(command)) {
        error_format(error, "%s doesn't take '%s': %ssee 'hipshake %s --help'", command->name, options.operands[0],
                     command->operands ? "put -- before a command, or " : "", command->name);
    } else if (parsed) {
        status = command->run(&options, error);
    }
    options_free(&options);
    secrets_forget();
    return status;
}

static enum exit_status dispatch(int count, char **arguments, struct error *error) {
    if (count < 2) {
        help_print_usage(stderr);
        return EXIT_BAD_INPUT;
    }
    const char *word = arguments[1];
    if (help_is_asked_by(word))
        return help_run(count - 2, arguments + 2, error) ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
    if (strcmp(word, "--version") == 0) {
        puts("hipshake " HIPSHAKE_VERSION);
        return EXIT_NOTHING_NEW;
    }
    const struct command *command = command_find(word, error);
    return command ? run_command(command, count - 1, arguments + 1, error) : EXIT_BAD_INPUT;
}

/* If stdin, stdout or stderr were closed, a journal or a run's file would get its number. */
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
    file_remove_stale_scratch();
    bool is_bisection = compare_is_bisection(count - 1, arguments + 1); /* before getopt reorders the words */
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
    return is_bisection ? compare_status_for_git(status) : (int)status;
}
