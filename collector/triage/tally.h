/* Counts the incidents of many logs into findings, and keeps the names of what wasn't read. Its memory is bounded. */
#pragma once

#include "collector/findings/known.h"
#include "collector/logs/backlog.h"
#include "collector/triage/choice.h"
#include "collector/triage/repeats.h"

#include <stdio.h>
#include <xxhash.h>

struct tally_finding;

struct triage_tally {
    /* The caller sets and owns these. Any may be null. */
    const struct known *known;
    FILE *complaints;     /* gets a line for each file that wasn't read */
    struct text *summary; /* gets the bytes of the input called `summary_name`, if that is a run's summary */
    const char *summary_name;
    json_t *evidence;      /* gets the text of each file that a finding names, under its path in a run folder */
    struct choice *choice; /* is offered each traced process */

    /* The rest starts as zeros, and is tally.c's. */
    ARRAY(struct tally_finding *) findings; /* sorted by signature */
    json_t *unread, *notices;
    json_t *noticed_logs; /* its keys are the hashes of the logs whose notices have been counted */
    uint64_t files, bytes, hash, source_bytes, traced_bytes, unread_left_out, incidents_left_out;
    size_t skips_kept;
    struct repeats repeats;

    /* Of the log being read. */
    const char *source;
    struct log_reader *reader;
    struct log_backlog backlog;
    XXH3_state_t *hasher;
    json_t *new_notices;
    bool overflowed;
};

/* `source` is borrowed until the log's end. */
void tally_begin_log(struct triage_tally *tally, const char *source);
void tally_feed(struct triage_tally *tally, const char *bytes, size_t length);
/* What follows in this log was written by another process, and joins nothing before it. */
void tally_end_process(struct triage_tally *tally);
void tally_end_log(struct triage_tally *tally);
void tally_unread(struct triage_tally *tally, const char *path, const char *problem);
/* Notes a file that is no log, so that skipping it can't hide a finding. */
void tally_skipped(struct triage_tally *tally, const char *path, const char *why);
/* Frees the tally, and returns the caller's reference to its summary. */
json_t *tally_finish(struct triage_tally *tally);
