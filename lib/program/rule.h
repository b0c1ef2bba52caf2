/* The contract, as data: for each situation that the model can tell, what each vendor must do, and on whose word.
 * Each rule is a row beside its operations, under operations/. */
#pragma once

#include "lib/program/parameter.h"

/* From mildest to worst. */
enum call_class { CLASS_VALID, CLASS_INVALID, CLASS_UNDEFINED, CLASS_COUNT };

enum outcome {
    MUST_SUCCEED,
    MUST_FAIL,
    UNSPECIFIED, /* any status, but no crash */
    UNDEFINED,   /* anything */
};

enum authority {
    BY_NOBODY,
    BY_TESTS,  /* HIP's own */
    BY_HEADER, /* HIP's */
    BY_CUDA,   /* its documentation; on HIP, a matter of portability */
};

struct ruling {
    enum outcome outcome;
    enum authority authority;
    int status; /* the error that a refusal should give; 0 for any */
};

/* A range of releases, each as major * 100 + minor. 0 leaves an end open. */
struct releases {
    int since, before;
};

static inline bool releases_hold(struct releases releases, int version) {
    return version >= releases.since && (!releases.before || version < releases.before);
}

enum rule_id {
    RULE_NONE,
#define X(id) RULE_##id,
    EACH_RULE(X)
#undef X
        RULE_COUNT,
};

struct rule {
    const char *id;        /* users' known lists store it, so it is never renamed */
    const char *situation; /* completes "a call with ..." */
    struct ruling hip, cuda;
    bool takes_effect;  /* it is unspecified, but success can only mean the usual thing */
    bool keeps_objects; /* it is unspecified, but can neither make nor destroy any part of what it names */
    bool distinct;      /* it is valid, but rare enough that a crash or wrong data under it names it */
    enum rule_id cause; /* for a rule that is found broken later: the rule of the call to blame */
    /* The rules that its situation came under in an earlier release, which known lists may still name. */
    enum rule_id formerly[4];
    /* Rulings that hold in place of `hip` in some releases. */
    struct {
        struct releases releases;
        struct ruling ruling;
    } hip_in[2];
};

extern const struct rule *const rule_rows[RULE_COUNT];

static inline const struct rule *rule_get(enum rule_id id) {
    return rule_rows[id < RULE_COUNT ? id : RULE_NONE];
}

enum rule_id rule_find(const char *id); /* RULE_NONE if there is none */
struct ruling rule_ruling(enum rule_id id, enum vendor vendor, int version);
/* Whether it is just what its operation is for, with nothing notable about the situation. */
bool rule_is_ordinary(enum rule_id id);
/* The rule whose calls must be left out to stay clear of a finding under this one. */
enum rule_id rule_to_avoid(enum rule_id id);
enum call_class outcome_class(enum outcome outcome);
const char *call_class_name(enum call_class class);
const char *authority_name(enum authority authority);
