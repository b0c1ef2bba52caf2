/* A file is written for one machine. To learn which of its traits matter, it is written for others too, and compared.
 */
#include "lib/base/units.h"
#include "lib/program/vendor_call.h"
#include "repro/emit/file.h"
#include "repro/emit/minimal.h"
#include "repro/emit/race_loops.h"

#include <string.h>

enum { MOST_DEVICES = 8 };

static bool has_reason(const struct emit_options *options, const char *reason) {
    return options->reason && strcmp(options->reason, reason) == 0;
}

static struct writer writer_for(struct plan *plan, const struct emit_options *options, bool states_assumptions,
                                struct text *text) {
    return (struct writer){plan,
                           text,
                           states_assumptions,
                           has_reason(options, "no-effect") || has_reason(options, "refused-beneath"),
                           has_reason(options, "freed-early") && options->vendor == VENDOR_HIP,
                           has_reason(options, "wrong-result")};
}

static void write_functions(struct plan *plan, const struct emit_options *options, struct text *text) {
    struct writer writer = writer_for(plan, options, false, text);
    writer_write(&writer);
    writer_free(&writer);
}

static bool differs(const struct program *program, const struct emit_options *options, const struct text *usual,
                    struct world world) {
    struct plan plan;
    struct error error;
    struct text other = {0};
    if (plan_make(&plan, program, &world, &error))
        write_functions(&plan, options, &other);
    bool is_same = strcmp(text_string(&other), text_string(usual)) == 0;
    plan_free(&plan);
    text_free(&other);
    return !is_same;
}

static bool uses_numbers(const struct plan *plan) {
    ARRAY_EACH (info, plan->statements)
        for (size_t field = 0; field <= MAX_FIELDS; field++)
            if (info->number_is_used[field])
                return true;
    return false;
}

static struct dependence find_dependence(struct plan *plan, const struct emit_options *options) {
    static const uint64_t granularities[] = {4 * KIB, 2 * MIB};
    struct dependence dependence = {0};
    struct text usual = {0};
    write_functions(plan, options, &usual);
    bool has_gran = plan->features & FEATURE_VMM || strstr(text_string(&usual), "GRAN");
    for (size_t i = 0; i < COUNT_OF(granularities) && has_gran && !dependence.on_granularity; i++) {
        struct world world = plan->world;
        world.granularity = granularities[i];
        dependence.on_granularity =
            world.granularity != plan->world.granularity && differs(plan->program, options, &usual, world);
    }
    struct world world = plan->world;
    for (world.numbers = SUPPOSE_SMALL; world.numbers <= SUPPOSE_LARGE && uses_numbers(plan); world.numbers++)
        dependence.on_numbers = dependence.on_numbers || differs(plan->program, options, &usual, world);
    world = plan->world;
    world.peers = !world.peers;
    dependence.on_peers = world.devices > 1 && differs(plan->program, options, &usual, world);
    text_free(&usual);
    return dependence;
}

/* The first release that has a form of the statement's, with the function that it names if it names one. */
static int first_release_for(const struct statement *statement) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    int first = INT32_MAX;
    for (size_t i = calls->first[statement->op]; i < calls->first[statement->op + 1]; i++) {
        const struct vendor_call *call = &calls->list.items[i];
        if (!call->form->only_read && (!statement->via || strcmp(call->api, statement->via) == 0) &&
            call->since < first)
            first = call->since;
    }
    return first == INT32_MAX ? 0 : first;
}

/* With no finding to say which release it is for, it is for one that can make every call. */
static int release_for(const struct program *program, const struct emit_options *options) {
    int version = USUAL_VERSION;
    if (options->version || options->vendor != VENDOR_HIP)
        return options->version ?: version;
    ARRAY_EACH (section, program->sections)
        ARRAY_EACH (statement, section->statements)
            version = first_release_for(statement) > version ? first_release_for(statement) : version;
    return version;
}

static struct world world_for(const struct program *program, const struct emit_options *options) {
    struct world world = {options->vendor, release_for(program, options), 1, !options->no_peers,
                          options->vendor == VENDOR_HIP ? 4 * KIB : 2 * MIB};
    int absent;
    if (options->granularity >= 4 * KIB && options->granularity <= GIB && options->granularity % (4 * KIB) == 0)
        world.granularity = options->granularity;
    bool is_known = options->devices > 0 && options->devices < MOST_DEVICES;
    file_list_devices(program, is_known ? options->devices : MOST_DEVICES, &world.devices, &absent);
    return world;
}

static void write_file(struct plan *plan, const struct emit_options *options, struct text *text) {
    struct dependence dependence = find_dependence(plan, options);
    struct text functions = {0};
    struct text code = {0};
    struct writer writer = writer_for(plan, options, dependence.on_numbers, &functions);
    writer_write(&writer);
    file_print_code(&writer, options, dependence, &code);
    writer_free(&writer);
    text_free(&functions);
    file_print_heading(plan, options, text_string(&code), text);
    text_add(text, code.bytes, code.length);
    text_free(&code);
}

static bool write_minimal_file(struct plan *plan, const struct emit_options *options, struct text *text,
                               struct error *error) {
    struct text functions = {0};
    struct writer writer = writer_for(plan, options, find_dependence(plan, options).on_numbers, &functions);
    minimal_choose(&writer, options);
    variables_choose(&writer);
    bool good = minimal_can_show(&writer, options, error);
    if (good) {
        minimal_write_sections(&writer, options);
        minimal_print_file(&writer, options, text);
    }
    writer_free(&writer);
    text_free(&functions);
    return good;
}

static bool has_statements(const struct program *program) {
    ARRAY_EACH (section, program->sections)
        if (section->statements.count)
            return true;
    return false;
}

static bool emit_plain(const struct program *program, const struct emit_options *options, struct text *text,
                       struct error *error) {
    if (!has_statements(program))
        return error_set(error, "1: the program has no calls, so there is nothing to write");
    struct world world = world_for(program, options);
    struct plan plan;
    bool good = plan_make(&plan, program, &world, error);
    if (good && options->style == STYLE_FULL)
        write_file(&plan, options, text);
    else if (good)
        good = write_minimal_file(&plan, options, text, error);
    plan_free(&plan);
    return good;
}

bool emit_c(const struct program *program, const struct emit_options *options, struct text *text, struct error *error) {
    struct program looped;
    if (!race_loops_make(program, &looped))
        return emit_plain(program, options, text, error);
    bool good = emit_plain(&looped, options, text, error);
    program_free(&looped);
    return good;
}
