/* Takes a program through the model with no runtime at all: every call gets the answer that the model asks for. */
#pragma once

#include "lib/program/cursor.h"
#include "lib/program/model/model.h"

struct rehearsal {
    struct target target;
    void (*tamper)(struct call *call); /* may change an answer; or null */

    uint64_t rules[RULE_COUNT], ops[OP_COUNT], skips[SKIP_COUNT], classes[CLASS_COUNT];
    uint64_t added_waits, bytes_asked, bytes_expected, peak_device_bytes, left_alive;
    /* Of the program's last statement. */
    enum rule_id rule;
    enum skip skip;
    enum breach breach;
    bool trusted;
    struct text expected; /* by the last check: "0-8:seed1@0 8-16:byte7" */
};

struct rehearsal rehearsal_for(enum vendor vendor, int version, uint64_t granularity);
/* `lines` has no header, and ';' may stand for a newline. Sections run one after another, then the clean-up.
 * Free `expected` afterwards. */
void rehearse(struct rehearsal *rehearsal, const char *lines);
