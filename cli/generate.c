#include "base/units.h"
#include "cli/commands.h"

#include <inttypes.h>

/* With no runtime to ask, it assumes one device with every feature, and the largest granularity in use. */
enum exit_status command_generate(struct options *options, struct error *error) {
    (void)error;
    const struct campaign_options *given = &options->campaign;
    struct generator_request request = {
        .seed = given->seed,
        .profile = given->profile,
        .class = given->class,
        .calls = (unsigned)options->calls,
        .threads = given->threads,
        .devices = 1,
        .features = FEATURE_ALL,
        .granularity = 2 * MIB,
        .memory_budget = 128 * MIB * given->threads,
    };
    struct text text = {0};
    program_print_header(&text);
    text_print(&text, "# hipshake generate --seed %" PRIu64 " --profile %s --class %s --threads %u", request.seed,
               profile_name(request.profile), call_class_name(request.class), request.threads);
    if (request.calls)
        text_print(&text, " --calls %u", request.calls);
    text_print(&text, "\n");
    generator_write(&request, &text);
    fputs(text_string(&text), stdout);
    text_free(&text);
    return EXIT_NOTHING_NEW;
}
