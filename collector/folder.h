/* A run folder on disk (docs/run-folder.md): claiming one, and its summary and files of JSON lines. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <limits.h>

enum { FOLDER_FORMAT = 1, FOLDER_MOST_SHARDS = 1 << 16 };

struct folder {
    char path[PATH_MAX];
    bool made; /* by the claim */
};

/* Claims a folder that holds no run yet; a null path picks a new one under hipshake-runs/. */
bool folder_claim(struct folder *folder, const char *path, struct error *error);
/* For a run that never began: leaves the place as it was. */
void folder_give_back(const struct folder *folder);

/* Whether the path is a run folder, or the summary of one. Other programs write files named summary.json too. */
bool folder_is_run(const char *path);
/* Whether it has the form of a run's id, and so is safe in a path. */
bool folder_is_run_id(const char *text);
/* The caller's reference to the summary, with `folder` set to where it is now; or null. `path` is a run folder, or a
 * file that holds a summary. It has a known format, and every finding has an id that is safe in a path. */
json_t *folder_read_summary(const char *path, struct error *error);
/* That same check, for a summary from elsewhere. `file` is its name in the error. */
bool folder_check_summary(const json_t *summary, const char *file, struct error *error);
/* Writes summary.json and summary.txt. */
bool folder_write_summary(const char *path, const json_t *summary, struct error *error);
/* How many of the summary's findings aren't known. */
size_t folder_new_findings(const json_t *summary);
/* The summary's finding with that id, or null. */
json_t *folder_finding(const json_t *summary, const char *id);

bool folder_append_line(const char *path, const char *file, const json_t *line, struct error *error);
/* Lends each line to `take`. A missing file has none, and a last line that a kill cut short is passed over. */
bool folder_read_lines(const char *path, const char *file, void (*take)(void *context, json_t *line), void *context,
                       struct error *error);
