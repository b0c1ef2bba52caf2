#include "supervisor/compare/workload.h"

#include "lib/base/random.h"
#include "repro/search/cuts.h"
#include "repro/search/dry_run.h"
#include "supervisor/campaign/neighbour_programs.h"

#include <string.h>

bool workload_plan(struct generator_request *request, const struct arms *arms, struct error *error) {
    const struct campaign *first = &arms->list.items[0]->campaign;
    const struct campaign_options *options = first->options;
    *request = (struct generator_request){
        .profile = options->profile,
        .class = arms->list.items[0]->program.length ? CLASS_VALID : options->class,
        .threads = options->threads,
        .devices = MAX_DEVICES,
        .peers = campaign_worker_settings(first)->config.target.peers,
        .features = FEATURE_ALL,
        .memory_budget = UINT64_MAX,
    };
    ARRAY_EACH (arm, arms->list)
        neighbour_programs_fit(request, &(*arm)->options, &campaign_worker_settings(&(*arm)->campaign)->config);
    return soak_settle_request(request, options, error);
}

void workload_generate(struct generator_request request, uint64_t seed, uint64_t number, unsigned first, unsigned count,
                       bool pairs, struct text *text) {
    struct pairing pairing;
    request.start_barrier = count > 1 ? "start" : NULL;
    program_print_header(text);
    for (unsigned i = 0; i < count; i++) {
        request.seed = random_derive(seed, number + i);
        request.process = first + i;
        if (i % 2 == 0) {
            struct random random = {~request.seed};
            bool paired = pairs && i + 1 < count && generator_can_pair(&request) &&
                          random_chance(&random, profile_pairing(request.profile));
            pairing = (struct pairing){request.process, request.process + 1, random_next(&random)};
            TEXT_SET(pairing.barrier, "pair%u", request.process);
            request.pairing = paired ? &pairing : NULL;
        }
        generator_write(&request, text);
    }
}

static void parse(struct program *program, const struct text *given) {
    program_parse(program, "", text_string(given), given->length, &(struct error){""});
    edit_settle(program);
}

unsigned workload_count_processes(const struct text *given) {
    struct program program;
    parse(&program, given);
    unsigned count = program_process_count(&program);
    program_free(&program);
    return count;
}

/* Each copy gets barriers of its own, or its threads would wait for those of the others. */
static void print_copies(struct program *program, unsigned copies, struct text *text) {
    program_print_header(text);
    for (unsigned copy = 0; copy < copies; copy++) {
        for (size_t i = 0; i < program->barriers.count; i++) {
            char name[64];
            TEXT_SET(name, "barrier%zu_%u", i, copy);
            free(program->barriers.items[i].name);
            program->barriers.items[i].name = memory_copy_string(name);
        }
        ARRAY_EACH (section, program->sections)
            section->process = copy;
        program_print_process(program, copy, text);
    }
}

/* What was to be done with a descriptor of a process that is left out goes too. */
static void print_first(struct program *program, unsigned count, const struct target *target, struct text *text) {
    struct grades grades = {0};
    dry_run_grade(program, target, &grades);
    cut_processes.apply(program, &(struct picker){count, SIZE_MAX});
    edit_settle(program);
    dry_run_repair(program, target, &grades);
    tidy_print(program, text);
    ARRAY_FREE(grades.lines);
}

void workload_resize(const struct text *given, unsigned workers, const struct target *target, struct text *text) {
    struct program program;
    parse(&program, given);
    if (program_process_count(&program) == 1)
        print_copies(&program, workers, text);
    else
        print_first(&program, workers, target, text);
    program_free(&program);
}
