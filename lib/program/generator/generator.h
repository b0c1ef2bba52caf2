/* Random programs. The text is a pure function of the request. */
#pragma once

#include "lib/base/text.h"
#include "lib/program/operation.h"

struct profile;

const struct profile *profile_find(const char *name); /* null if there is none */
const struct profile *profile_at(size_t index);       /* null past the last */
const char *profile_name(const struct profile *profile);
/* The features without which the profile would be pointless. */
unsigned profile_needs(const struct profile *profile);
/* How many threads its programs have when that many are asked for. */
unsigned profile_threads(const struct profile *profile, unsigned threads);

/* The rule without which it would be pointless, or RULE_NONE. */
enum rule_id profile_point(const struct profile *profile);
/* The chance that two workers which start together share memory. */
double profile_pairing(const struct profile *profile);

/* For the calls that are there for one rule. The plain life cycle of an object is never left out. */
enum avoidance {
    AVOID_NEVER,
    AVOID_MOSTLY, /* it has a known finding: one program in ten may still reach it */
    AVOID_ALWAYS,
};

enum { MOST_AVOIDED_CALLS = 256 };

/* Both sides of a pair get the same one. */
struct pairing {
    unsigned exporter, importer; /* their processes */
    uint64_t seed;
    char barrier[40];
};

struct generator_request {
    uint64_t seed;
    const struct profile *profile;
    enum call_class class; /* the worst that the program may hold */
    unsigned calls;        /* about how many lines, with no loop around them; 0 lets the seed choose both */
    unsigned threads;

    int devices;
    const uint64_t *peers; /* as in struct target; null if no device can reach another */
    unsigned features;
    uint64_t granularity, memory_budget;
    enum avoidance avoided[RULE_COUNT];
    /* For an operation that programs can do without, only its own calls under the rule are avoided. */
    struct avoided_call {
        uint16_t op, rule;
        enum avoidance avoidance;
    } avoided_calls[MOST_AVOIDED_CALLS];
    unsigned avoided_call_count;
    struct operation_set operations;
    enum vendor vendor;
    int version;       /* of the runtime, or 0 for the newest HIP */
    bool is_even;      /* each move of the profile's is as likely as any other, and misuses are common */
    bool is_for_chaos; /* it is short, has no loop around it, and its threads use the same parts of the runtime */
    bool is_raw;       /* the caller sifts the calls itself, and chooses their functions */

    unsigned process;
    const struct pairing *pairing; /* or null */
    const char *start_barrier;     /* met before the first call; or null */
    uint64_t kill_after;           /* nanoseconds; or 0 */
};

/* For a finding of that operation under that rule. Either may be none. */
void generator_avoid(struct generator_request *request, enum operation_id op, enum rule_id rule,
                     enum avoidance avoidance);
/* Keeps to what this runtime can do too, and to these operations. */
void generator_fit(struct generator_request *request, enum vendor vendor, int version,
                   const struct operation_set *operations);
/* Whether a program of this request can be one of a pair. */
bool generator_can_pair(const struct generator_request *request);
/* Whether its programs make any call, as far as a few dozen of them show. */
bool generator_has_calls(const struct generator_request *request);
/* Adds one `process` section, with no header. */
void generator_write(const struct generator_request *request, struct text *text);
