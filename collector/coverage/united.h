/* The coverage of several runs on one build of a runtime, taken together. */
#pragma once

#include "collector/coverage/record.h"
#include "collector/coverage/symbols.h"

/* All zeros is an empty one. It owns its parts, but for `runtime`, until united_free. */
struct united {
    const char *runtime; /* the runtime's file, if it isn't where the runs had it; or null */
    json_t *first;       /* the summary of the first run */
    json_t *runs;        /* the `folder`, `command`, `seconds` and `curve` of each */
    json_t *remarks;     /* sentences on what the figures leave out */
    struct coverage coverage;
    bool has_rules;
    uint64_t calls[OP_COUNT];
    /* The most blocks that any one summary counts. That is all that an earlier release stored. */
    uint64_t most_blocks[FUZZ_LIBRARIES], blocks_in_all[FUZZ_LIBRARIES];
};

/* Adds a run, or each run of a merge. `name` stands for it in the report. */
bool united_add(struct united *united, const char *path, const char *name, struct error *error);
void united_remark(struct united *united, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Opens the file of the very build that the runs had. The caller closes it. */
struct symbols *united_open_library(const struct united *united, enum fuzz_library library, struct error *error);
void united_free(struct united *united);
