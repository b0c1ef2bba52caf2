#include "lib/program/generator/sieve.h"
#include "lib/program/model/graph_run.h"
#include "lib/program/model/nodes.h"

#include "lib/base/random.h"
#include "lib/base/units.h"
#include "lib/program/edit.h"
#include "lib/program/simulation.h"
#include "lib/program/vendor_call.h"

#include <string.h>
#include <sys/param.h>

enum { NEWEST_HIP = 702 };

struct verdict_on_line {
    bool is_dropped, was_made;
    bool waits_first;
    bool waits_for_callbacks; /* of the runtime's own, which a host function comes after */
    bool is_needed;           /* another process waits for what it makes */
    const char *via;
};

struct sieve {
    const struct generator_request *request;
    enum avoidance least;
    struct program program;
    struct verdict_on_line *lines;
    bool has_dropped;
    bool dropped_late;        /* a line that an earlier round of a loop had made, and later lines may have relied on */
    bool captures_in_threads; /* so no wait for a device may be added */
};

void generator_avoid(struct generator_request *request, enum operation_id op, enum rule_id rule,
                     enum avoidance avoidance) {
    struct avoided_call *call = request->avoided_calls, *end = call + request->avoided_call_count;
    if (!(operation_get(op)->needs & FEATURE_RECENT) || rule != rule_to_avoid(rule)) {
        request->avoided[rule_to_avoid(rule)] = MAX(request->avoided[rule_to_avoid(rule)], avoidance);
        return;
    }
    while (call < end && (call->op != op || call->rule != rule))
        call++;
    if (call == request->avoided_calls + MOST_AVOIDED_CALLS)
        return;
    *call =
        (struct avoided_call){(uint16_t)op, (uint16_t)rule, call == end ? avoidance : MAX(call->avoidance, avoidance)};
    request->avoided_call_count += call == end;
}

void generator_fit(struct generator_request *request, enum vendor vendor, int version,
                   const struct operation_set *operations) {
    request->vendor = vendor;
    /* NVIDIA's driver has crashed and hung in later waits: see docs/reference/defects.md. */
    if (vendor == VENDOR_CUDA)
        request->avoided[RULE_POOL_BUSY] = AVOID_ALWAYS;
    request->version = request->version ? MIN(request->version, version) : version;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        request->operations.is_left_out[op] |= operations->is_left_out[op];
    operation_set_fit(&request->operations, vendor, version);
}

/* The moves themselves steer around the rules of the plain life cycles, which can't just be left out. */
static bool is_avoided(const struct sieve *sieve, const struct call *call) {
    const struct generator_request *request = sieve->request;
    const struct operation *operation = operation_get(call->op);
    for (unsigned i = 0; i < request->avoided_call_count; i++) {
        const struct avoided_call *avoided = &request->avoided_calls[i];
        if (avoided->op == call->op && (!avoided->rule || avoided->rule == call->rule) &&
            avoided->avoidance >= sieve->least)
            return true;
    }
    return request->avoided[call->rule] >= sieve->least && call->rule != RULE_GRAPH_ROOTS &&
           (rule_get(call->rule)->distinct || !rule_is_ordinary(call->rule)) && !operation->destroys &&
           !operation->ends_capture && !operation->orders && !operation->is_query &&
           (operation->needs & FEATURE_RECENT || operation->calls_back || operation->family == FAMILY_COPY ||
            operation->family == FAMILY_GRAPH || operation->family == FAMILY_POOL);
}

static struct sieve *sieve_of(struct interpreter_thread *thread) {
    return sim_thread_of(thread)->simulation->context;
}

static void drop(struct sieve *sieve, struct call *call) {
    if (sieve->lines[call->line].is_needed)
        return;
    sieve->dropped_late |= sieve->lines[call->line].was_made && !sieve->lines[call->line].is_dropped;
    sieve->lines[call->line].is_dropped = sieve->has_dropped = true;
    call->skip = SKIP_CLASS;
}

static void prepare(struct interpreter_thread *thread, struct call *call) {
    struct sieve *sieve = sieve_of(thread);
    if (sieve->lines[call->line].is_dropped || sieve->request->operations.is_left_out[call->op])
        drop(sieve, call);
}

static bool is_disabled(const struct node *node) {
    return node->is_disabled;
}

/* NVIDIA's driver can run what follows a disabled node too early: see corpus/defects/cuda-disabled-root.c. */
static bool meets_early_start(const struct sieve *sieve, const struct call *call) {
    const struct object *exec = call->stream ? call_object(call, ARG_EXEC) : NULL;
    return sieve->request->vendor == VENDOR_CUDA && exec && nodes_have(&exec->nodes, is_disabled);
}

/* What was dropped can make a later call worse than the request allows. So can CUDA's rules, which the moves don't
 * all know. Otherwise such a call is the generator's mistake, and stays for a test to find. */
static void admit(struct interpreter_thread *thread, struct call *call) {
    struct sieve *sieve = sieve_of(thread);
    const struct target *target = &thread->process->model.target;
    const struct vendor_call *form = call->via ? vendor_call_choose(call, target->vendor, target->version) : NULL;
    if (form && strcmp(form->api, call->via) != 0)
        sieve->lines[call->line].via = NULL;
    /* What destroys an object can't be left out, and a launch need not be. */
    if ((call->rule == RULE_STREAM_BUSY || call->rule == RULE_GRAPH_BUSY || call->rule == RULE_GRAPH_ROOTS) &&
        sieve->request->avoided[call->rule] >= sieve->least)
        sieve->lines[call->line].waits_first = call->origin == ORIGIN_PROGRAM;
    sieve->lines[call->line].waits_first |= meets_early_start(sieve, call);
    if (call->rule == RULE_GRAPH_RELEASED_LATE && call->origin == ORIGIN_PROGRAM && !sieve->captures_in_threads &&
        sieve->request->avoided[call->rule] >= sieve->least)
        sieve->lines[call->line].waits_first = sieve->lines[call->line].waits_for_callbacks = true;
    bool may_differ = sieve->has_dropped || sieve->request->vendor == VENDOR_CUDA;
    bool is_worse = outcome_class(call->ruling.outcome) > sieve->request->class;
    bool may_deadlock = call->op == OP_GRAPH_LAUNCH && call->stream && call_object(call, ARG_EXEC) &&
                        sieve->request->avoided[RULE_GRAPH_FREES_IN_THREADS] >= sieve->least &&
                        graph_frees_among_threads(&thread->process->model, call, call_object(call, ARG_EXEC));
    if (call->origin == ORIGIN_PROGRAM && (is_avoided(sieve, call) || may_deadlock || (may_differ && is_worse)))
        drop(sieve, call);
    sieve->lines[call->line].was_made |= call->origin == ORIGIN_PROGRAM;
}

static void review(struct interpreter_thread *thread, struct call *call) {
    bool is_ruled_out =
        call->skip == SKIP_UNSUPPORTED || (call->skip && sieve_of(thread)->request->vendor == VENDOR_CUDA);
    if (call->origin != ORIGIN_PROGRAM || !is_ruled_out)
        return;
    drop(sieve_of(thread), call);
    thread->process->model.diverged = false;
}

static void enter_loop(struct interpreter_thread *thread, struct call *repeat) {
    (void)thread;
    repeat->arguments[ARG_TIMES].value = MIN(call_value(repeat, ARG_TIMES), 2);
}

static void simulate(struct sieve *sieve) {
    const struct generator_request *request = sieve->request;
    struct simulation simulation = {&sieve->program,
                                    {request->vendor, request->version ?: NEWEST_HIP, request->devices,
                                     request->features, request->granularity, 4 * KIB, 64 * GIB, UINT64_MAX},
                                    {{prepare, admit, .review = review, .enter_loop = enter_loop}},
                                    sieve,
                                    UINT64_MAX};
    if (request->peers)
        memcpy(simulation.target.peers, request->peers,
               (size_t)MIN(request->devices, MAX_DEVICES) * sizeof *request->peers);
    simulation_run(&simulation);
}

static struct verdict_on_line *line_of_maker(const struct sieve *sieve, const struct term *term) {
    const struct name *name = &sieve->program.names.items[term->name];
    return &sieve->lines[sieve->program.sections.items[name->section].statements.items[name->statement].line];
}

/* A statement is dropped with any maker of its names, and those are needed with it. */
static void follow_names(struct sieve *sieve, const struct statement *statement) {
    struct verdict_on_line *line = &sieve->lines[statement->line];
    for (size_t i = 0; operation_get(statement->op)->parameters[i]; i++)
        for (uint32_t item = 0; item < statement->arguments[i].count; item++) {
            const struct value *value = edit_value(&sieve->program, statement, i) + item;
            for (const struct term *term = value->terms; term < value->terms + value->term_count; term++) {
                line->is_dropped |= line_of_maker(sieve, term)->is_dropped;
                line_of_maker(sieve, term)->is_needed |= line->is_needed;
            }
        }
}

static void mark_needed(struct sieve *sieve) {
    const struct section *first = sieve->program.sections.items;
    for (size_t i = first->statements.count; i-- > 0;) {
        sieve->lines[first->statements.items[i].line].is_needed |= first->statements.items[i].op == OP_SEND;
        follow_names(sieve, &first->statements.items[i]);
    }
}

/* Half of the programs keep to the usual functions, so that a fault in another one doesn't hide the rest. */
static void choose_functions(struct sieve *sieve) {
    const struct generator_request *request = sieve->request;
    struct random random = {random_derive(request->seed, UINT32_MAX)};
    double chance = request->vendor == VENDOR_HIP && request->features & FEATURE_RECENT
                        ? 0.5 * (double)random_below(&random, 2)
                        : 0;
    EACH_STATEMENT (statement, &sieve->program)
        if (random_chance(&random, chance))
            statement->via = sieve->lines[statement->line].via =
                vendor_call_pick_via(statement->op, request->version ?: NEWEST_HIP, random_next(&random));
}

/* The text that is parsed has a header, and a stand-in for the other process of a pair. */
static bool parse(struct sieve *sieve, const struct text *section, unsigned *first_line) {
    const struct pairing *pairing = sieve->request->pairing;
    struct text whole = {0};
    program_print_header(&whole);
    *first_line = 1;
    size_t lines = 8;
    for (const char *at = text_string(section); *at; at++)
        lines += *at == '\n';
    for (const char *at = text_string(&whole); *at; at++)
        *first_line += *at == '\n';
    text_add(&whole, section->bytes, section->length);
    if (pairing)
        text_print(&whole, "process %u\ndelay 1us\n", pairing->exporter + pairing->importer - sieve->request->process);
    bool is_program = program_parse(&sieve->program, "", whole.bytes, whole.length, &(struct error){""});
    sieve->lines = memory_new(lines, sizeof *sieve->lines);
    text_free(&whole);
    return is_program;
}

static void rewrite(const struct sieve *sieve, unsigned first_line, struct text *section) {
    struct text kept = {0};
    const struct verdict_on_line *line = sieve->lines + first_line;
    for (const char *at = text_string(section), *end; *at; at = end + 1, line++) {
        int indent = (int)strspn(at, " ");
        end = strchr(at, '\n');
        if (line->waits_first)
            text_print(&kept, "%.*sdevice_sync\n", indent, at);
        if (line->waits_for_callbacks)
            text_print(&kept, "%.*shost_function\n%.*sdevice_sync\n", indent, at, indent, at);
        if (!line->is_dropped)
            text_print(&kept, "%.*s%s%s\n", (int)(end - at), at, line->via ? " via=" : "", line->via ?: "");
    }
    text_free(section);
    *section = kept;
}

void sieve_apply(const struct generator_request *request, bool is_steering, struct text *section) {
    struct sieve sieve = {request, is_steering ? AVOID_MOSTLY : AVOID_ALWAYS};
    unsigned first_line;
    if (parse(&sieve, section, &first_line)) {
        mark_needed(&sieve);
        choose_functions(&sieve);
        EACH_STATEMENT (statement, &sieve.program)
            sieve.captures_in_threads |=
                profile_threads(request->profile, request->threads) > 1 && operation_get(statement->op)->begins_capture;
        do {
            sieve.dropped_late = false;
            simulate(&sieve);
        } while (sieve.dropped_late);
        EACH_STATEMENT (statement, &sieve.program) {
            sieve.lines[statement->line].is_dropped |= request->operations.is_left_out[statement->op];
            follow_names(&sieve, statement);
        }
        rewrite(&sieve, first_line, section);
    }
    program_free(&sieve.program);
    free(sieve.lines);
}
