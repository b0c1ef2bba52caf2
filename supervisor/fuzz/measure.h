/* Runs each program of a corpus once, for its coverage. A program that fails doesn't stop the others. */
#pragma once

#include "supervisor/campaign/campaign.h"

/* All zeros is an empty one. It owns its programs until measure_free. */
struct measured_corpus {
    ARRAY(struct measured_program {
        struct text text;
        unsigned processes;
        bool needs_worker; /* a fuzz target can't run it, so its blocks are not measured */
    })
    programs;
    size_t left_out; /* files of its folders that are no programs */
    struct error first_left_out;
};

/* Adds a program's file, or all the programs in a folder and below it. */
bool measure_add(struct measured_corpus *corpus, const char *path, struct error *error);
size_t measure_count_for_workers(const struct measured_corpus *corpus);
/* As fuzz_run. The campaign is over afterwards if not every program has run. */
enum exit_status measure_run(struct campaign *campaign, const struct measured_corpus *corpus, struct error *error);
void measure_free(struct measured_corpus *corpus);
