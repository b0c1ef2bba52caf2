/* From anyone's logs, in files, folders, archives or a pipe, to a summary of findings (docs/reference/logs.md). */
#pragma once

#include "collector/findings/known.h"

#include <jansson.h>
#include <stdio.h>

struct choice;

struct triage_request {
    char *const *paths; /* "-" is stdin */
    size_t path_count;
    const struct known *known; /* or null */
    const char *folder;        /* claimed for the result; or null */
    FILE *complaints;          /* gets a line for each file that wasn't read; or null */
    json_t *evidence;          /* an object that gets the findings' programs and traces, for triage_save; or null */
    struct choice *choice;     /* is offered each traced process; or null */
};

/* Returns a new reference to the summary, which names whatever couldn't be read. */
json_t *triage_run(const struct triage_request *request);
/* Whether the summary's triage had something to read, and read all that could be a log. */
bool triage_read_all(const json_t *summary, struct error *error);
/* Writes the summary, each finding's finding.txt, and the files of `evidence`, which may be null. */
bool triage_save(const char *folder, const json_t *summary, const json_t *evidence, struct error *error);

/* Returns a new reference to the summary of a run folder, to a summary that was saved in any layout, or to a triage of
 * whatever else is at the path. Returns null if that is damaged, or if no log could be read. `triaged` says whether it
 * triaged logs. */
json_t *triage_load(char *path, FILE *complaints, bool *triaged, struct error *error);

/* Adds one line of text from outside, made safe for a terminal, and a newline. */
void triage_print_line(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
