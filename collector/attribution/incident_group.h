/* One event that hits several workers is one incident (docs/attribution.md). Pure. All zeros is an empty one. */
#pragma once

#include "lib/base/memory.h"

#include <jansson.h>
#include <stdint.h>

enum { TOGETHER_KEPT = 100 }; /* in `shared_incidents` */

struct together_hit {
    json_t *line;
    uint64_t elapsed;
};

struct together {
    ARRAY(struct together_hit) waiting; /* by time: more of their event may follow */
    json_t *spared;                     /* for each finding's id, its hits that were no incident of their own */
    json_t *shared;                     /* the summary's `shared_incidents` */
};

/* `line` is one of incidents.jsonl. Hits may come a little out of order. */
void together_add(struct together *together, json_t *line, uint64_t elapsed);
/* Goes on from what together_apply put in a summary. */
void together_resume(struct together *together, const json_t *summary);
/* For a run that has lost some of its lines: spares those hits that its summary did, and `from_lines` could not. */
void together_add_lost(struct together *together, const struct together *from_lines, const json_t *summary);
/* No more hits will come. */
void together_settle(struct together *together);
/* Corrects the `count` of the summary's findings, which holds their hits, and adds `shared_incidents`. */
void together_apply(const struct together *together, json_t *summary);
void together_free(struct together *together);
