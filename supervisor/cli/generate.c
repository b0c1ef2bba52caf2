#include "lib/base/units.h"
#include "supervisor/cli/commands.h"

#include <inttypes.h>

/* There is no runtime to ask, so the program assumes every feature that needs no request, the largest granularity in
 * use, and one device. A profile that needs two devices gets two that are peers. */
enum exit_status command_generate(struct options *options, struct error *error) {
    const struct campaign_options *given = &options->campaign;
    static const uint64_t peers[] = {2, 1};
    bool several = profile_needs(given->profile) & FEATURE_DEVICES;
    struct generator_request request = {
        .seed = given->seed,
        .profile = given->profile,
        .class = given->class,
        .calls = (unsigned)options->calls,
        .threads = given->threads,
        .devices = several ? 2 : 1,
        .peers = peers,
        .features = several ? FEATURE_ALL : FEATURE_ALL & ~FEATURE_DEVICES,
        .granularity = 2 * MIB,
        .memory_budget = 128 * MIB * given->threads,
        .operations = given->operations,
    };
    request.features &= ~FEATURES_ON_REQUEST | given->allowed | profile_needs(given->profile);
    if (!generator_has_calls(&request)) {
        error_format(error,
                     "the profile '%s' makes none of the calls that --ops allows. An operation needs those that make "
                     "its objects too",
                     profile_name(given->profile));
        return EXIT_BAD_INPUT;
    }
    struct text text = {0};
    program_print_header(&text);
    text_print(&text, "# hipshake generate --seed %" PRIu64 " --profile %s --class %s --threads %u", request.seed,
               profile_name(request.profile), call_class_name(request.class), request.threads);
    if (request.calls)
        text_print(&text, " --calls %u", request.calls);
    if (given->ops)
        text_print(&text, " --ops '%s'", given->ops);
    if (given->allow)
        text_print(&text, " --allow '%s'", given->allow);
    text_print(&text, "\n");
    struct pairing pairing = {0, 1, given->seed, "pair"};
    request.pairing = profile_pairing(request.profile) >= 1 && generator_can_pair(&request) ? &pairing : NULL;
    generator_write(&request, &text);
    if (request.pairing) {
        request.process = pairing.importer;
        request.seed = ~request.seed;
        generator_write(&request, &text);
    }
    fputs(text_string(&text), stdout);
    text_free(&text);
    return EXIT_NOTHING_NEW;
}
