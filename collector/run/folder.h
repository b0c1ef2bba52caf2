/* A run folder on disk (docs/reference/formats.md): claiming one, and its summary and files of JSON lines. */
#pragma once

#include "lib/base/error.h"

#include <jansson.h>
#include <limits.h>
#include <stdint.h>

enum { FOLDER_FORMAT = 1, FOLDER_MOST_SHARDS = 1 << 16 };

#define FOLDER_LOCK_FILE "run.lock"

struct folder {
    char path[PATH_MAX];
    bool made; /* the claim created it */
    bool has_lock;
    int lock;
};

/* Claims a folder that holds no run yet; a null path picks a new one under hipshake-runs/. */
bool folder_claim(struct folder *folder, const char *path, struct error *error);
/* Claims it and writes this summary, so that the folder can be read from its first moment. */
bool folder_claim_with(struct folder *folder, const char *path, const json_t *summary, struct error *error);
/* Fails if a live run has the folder. `is_new` is for one that was just claimed. */
bool folder_lock(struct folder *folder, bool is_new, struct error *error);
void folder_unlock(struct folder *folder);
/* Undoes the claim, for a run that never began. */
void folder_give_back(const struct folder *folder);

/* Whether the path is a run folder, or the summary of one. Other programs write files named summary.json too. */
bool folder_is_run(const char *path);
/* Whether it has the form of a run's id, and so is safe in a path. */
bool folder_is_run_id(const char *text);
/* Returns a new reference to the summary, with `folder` set to where it is now, or null. `path` is a run folder, or a
 * file that holds a summary. The summary has a known format, and every finding has an id that is safe in a path. */
json_t *folder_read_summary(const char *path, struct error *error);
/* Makes the same checks on a summary from elsewhere, and adds the titles that an earlier release didn't store. `file`
 * is its name in the error. */
bool folder_accept_summary(json_t *summary, const char *file, struct error *error);
/* Fails for a summary or a line of a later format. */
bool folder_check_format(const json_t *json, const char *file, struct error *error);
/* Whether there is a summary.json to resume from. */
bool folder_has_summary(const char *path);
/* Writes summary.json alone. If `synced`, it is on the disk before it replaces the last. */
bool folder_write_json(const char *path, const json_t *summary, bool synced, struct error *error);
/* Writes summary.json, synced, and summary.txt. */
bool folder_write_summary(const char *path, const json_t *summary, struct error *error);
/* How many of the summary's findings aren't known. */
size_t folder_new_findings(const json_t *summary);
/* The summary's finding with that id, or null. */
json_t *folder_finding(const json_t *summary, const char *id);
/* For an id that a user gave. Sets `finding` to the one whose id starts with `prefix`, or to null if there is none.
 * Fails, and lists them, if there are several. */
bool folder_find_by_prefix(const json_t *summary, const char *prefix, json_t **finding, struct error *error);

/* When the current file is full, it is renamed to the old one, and replaces that. */
struct line_files {
    const char *current, *old;
};

typedef void line_taker(void *context, json_t *line);

/* `limit` is the size at which a file is full. */
bool folder_append_line(const char *path, struct line_files files, uint64_t limit, const json_t *line,
                        struct error *error);
/* Lends each line to `take`. A missing file has none, and a last line that a kill cut short is passed over. */
bool folder_read_lines(const char *path, struct line_files files, line_taker *take, void *context, struct error *error);
/* Removes a last line that a kill cut short, so that more lines can follow. */
bool folder_mend_lines(const char *path, struct line_files files, struct error *error);
