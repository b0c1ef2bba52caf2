/* A worker's stdout and stderr. Every line is read for what it says, but of a long output only the start,
 * the end and the lines around a failure are kept. */
#pragma once

#include "collector/findings/log_facts.h"
#include "collector/findings/suite.h"
#include "lib/base/text.h"
#include "lib/ipc/relay.h"

struct output {
    int descriptor; /* doesn't block; -1 once closed */
    struct text kept, line;
    bool is_shortened;
    bool is_shown;    /* it is copied to stderr as it comes */
    unsigned relayed; /* the lines of the relay that it has read */
    struct log_facts facts;
    struct suite suite; /* of a user's command */
    uint64_t heard_at;  /* when it last printed anything, or 0 */
    uint64_t failed_at; /* when a line told of a GPU failure, or 0 */
};

/* Takes what has arrived. */
void output_read(struct output *output);
/* Adds the relay's lines that the output lacks, once the runtime has had its chance to print them. */
void output_read_relay(struct output *output, const struct relay *relay);
/* Takes the rest, an unfinished last line too. */
void output_finish(struct output *output);
void output_free(struct output *output);
