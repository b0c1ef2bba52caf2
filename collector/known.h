/* Known lists: findings that don't fail a run (docs/findings.md). All zeros is an empty list. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "collector/signature.h"
#include "program/rule.h"

enum { KNOWN_FORMAT = 1 };

/* A row of docs/defects.md. */
struct known_defect {
    char row[8], title[160];
};

struct known_entry {
    bool avoid;               /* it matches no finding, and keeps its rule out of generated programs */
    struct signature pattern; /* an empty field matches anything */
    char id[SIGNATURE_ID_LENGTH + 1];
    unsigned vendors;                /* a bit for each */
    int first_version, last_version; /* major * 100 + minor */
    struct known_defect defect;      /* empty, except in a shipped list */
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
/* The first `avoid` line for the rule, or null. */
const struct known_entry *known_find_avoid(const struct known *known, enum rule_id rule, enum vendor vendor,
                                           int version);

/* For a finding whose runtime isn't known: whether it is listed for none, for only some, or with no such condition. */
enum known_reach { KNOWN_NOWHERE, KNOWN_SOMEWHERE, KNOWN_EVERYWHERE };
enum known_reach known_reach(const struct known *known, const struct signature *signature);
