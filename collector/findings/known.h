/* Known lists: findings that don't fail a run (docs/reference/signatures.md). All zeros is an empty list. */
#pragma once

#include "collector/findings/signature.h"
#include "lib/base/error.h"
#include "lib/base/memory.h"
#include "lib/program/rule.h"

#include <jansson.h>

enum { KNOWN_FORMAT = 1, KNOWN_CONDITIONS = 3 };

/* A row of docs/reference/defects.md. */
struct known_defect {
    char row[8], title[160];
};

struct known_entry {
    bool avoid;               /* it matches no finding, and keeps its rule out of generated programs */
    struct signature pattern; /* an empty field matches anything */
    char id[SIGNATURE_ID_LENGTH + 1];
    char conditions[KNOWN_CONDITIONS][128]; /* on the kernel, the command and its last line */
    char location[256];                     /* "known.txt:3"; empty in a shipped list */
    unsigned vendors;                       /* a bit for each */
    int first_version, last_version;        /* major * 100 + minor */
    struct known_defect defect;             /* empty, except in a shipped list */
};

struct known {
    ARRAY(struct known_entry) entries;
    bool has_shipped; /* the shipped lists are among them */
};

/* Adds a file's entries. An error names `file`, the line and the cause. */
bool known_parse(struct known *known, const char *file, const char *bytes, size_t length, struct error *error);
void known_free(struct known *known);

bool known_entry_applies(const struct known_entry *entry, enum vendor vendor, int version);
/* An injected fault, hang or corruption matches only an entry that asks for one, or that gives its id. */
bool known_matches(const struct known *known, const struct signature *signature, enum vendor vendor, int version);
/* The first entry that matches, or null. */
const struct known_entry *known_find(const struct known *known, const struct signature *signature, enum vendor vendor,
                                     int version);
/* The next functions take a hit's circumstances (circumstances.h). The two above know only its release. */
bool known_entry_accepts(const struct known_entry *entry, const struct signature *signature,
                         const json_t *circumstances);
const struct known_entry *known_find_in(const struct known *known, const struct signature *signature,
                                        const json_t *circumstances);
/* Whether there is an entry for each of the list's circumstances. */
bool known_accepts(const struct known *known, const struct signature *signature, const json_t *list);
/* Adds the narrowest entry for each of the list's circumstances, as lines. */
void known_print_lines(const struct signature *signature, const json_t *list, struct text *text);
/* The first `avoid` line for the rule, or null. */
const struct known_entry *known_find_avoid(const struct known *known, enum rule_id rule, enum vendor vendor,
                                           int version);

/* Whether an entry would match but for its runtime or version, which the circumstances don't have. */
bool known_lacks_release(const struct known *known, const struct signature *signature, const json_t *circumstances);
