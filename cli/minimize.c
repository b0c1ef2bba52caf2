#include "cli/commands.h"

enum exit_status command_minimize(struct options *options, struct error *error) {
    (void)options;
    error_format(error, "not built yet");
    return EXIT_COULD_NOT_TEST;
}
