#include "supervisor/campaign/outside_hit.h"

#include "lib/base/clock.h"

#include <string.h>

bool outside_hit_is_failure(const char *kind) {
    return text_starts_with(kind, "gpu-") || strcmp(kind, "hang") == 0 || strcmp(kind, "crash") == 0;
}

static void write_program(const void *context, struct text *text) {
    const struct outside_hit *hit = context;
    text_add(text, text_string(&hit->program), hit->program.length);
}

/* There is no record of what the process held, so nothing is said of whose a fault's address was. */
bool outside_hit_record(const struct outside_hit *hit, struct run *run, const struct finding **first_hit,
                        struct error *error) {
    struct journal *journal = memory_new(1, journal_size(1));
    static const struct log_facts no_facts;
    static const struct neighbours nobody;
    uint64_t now = clock_now();
    struct evidence evidence = {
        .vendor = run->setting.vendor,
        .version = run->setting.version,
        .journal = journal,
        .log = &no_facts,
        .output = &hit->output,
        .backtrace = &hit->backtrace,
        .time = now,
        .moment = now,
        .snapshot = &(struct worker_snapshot){.run = "", .began = now, .ended = now, .has_no_journal = true},
        .neighbours = &nobody,
    };
    bool done =
        run_record(run, &evidence, &hit->incident, 0, (struct program_source){write_program, hit}, first_hit, error);
    free(journal);
    return done;
}

void outside_hit_free(struct outside_hit *hit) {
    text_free(&hit->program);
    text_free(&hit->output);
    backtrace_free(&hit->backtrace);
}
