/* A fixed case: a program, and what its `# key: value` comments say about it (docs/reference/cases.md). */
#pragma once

#include "lib/program/program.h"
#include "lib/program/rule.h"

enum { CASE_SETTING = 200 };

/* Of its first two devices. */
enum case_devices { DEVICES_ONE, DEVICES_TWO, DEVICES_PEERS, DEVICES_NO_PEERS };

/* Only a fixed case is written to be judged in full. A fuzzer's program may check bytes of which nothing is promised,
 * and a generated one may run out of memory. */
enum case_origin { CASE_FIXED, CASE_FROM_CORPUS, CASE_GENERATED };

/* It owns all that it points to. */
struct conform_case {
    char *name;
    enum case_origin origin;
    struct text text;
    struct program program;
    enum rule_id rule; /* what it is about; a run that doesn't reach it hasn't passed */
    enum case_devices devices;
    unsigned features;       /* that its operations need */
    char soft[CASE_SETTING]; /* it runs only on softgpu if either of these is set */
    char inject[CASE_SETTING];
    char covers[CASE_SETTING];
    char hazard[CASE_SETTING]; /* what it is reported to do to an AMD card, or empty */
};

struct cases {
    ARRAY(struct conform_case) list;
};

/* Adds a program file; or else the shipped case or group of that name; or, for null, all that are shipped. */
bool cases_add(struct cases *cases, const char *name, struct error *error);
/* Adds a copy of a program that was not written as a case, so that a comment which only resembles a key is prose. */
bool cases_add_text(struct cases *cases, const char *name, const struct text *text, enum case_origin origin,
                    struct error *error);
void cases_free(struct cases *cases);
