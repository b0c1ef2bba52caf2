/* The runtime under test: found, then tried in a throwaway worker. */
#pragma once

#include "supervisor/campaign/outside_hit.h"
#include "supervisor/options/campaign_options.h"
#include "supervisor/process/supervisor.h"

enum { TARGET_RUNTIME_TRIES = 3 };

struct target_runtime {
    struct worker_config config; /* all but the class and the memory budget */
    struct launcher launcher;    /* borrowed; all zeros, unless it is set before the capability probe */
    char version[48];            /* "HIP 6.3.42134" */
    char unsupported[1200];      /* empty if nothing is */

    /* These may be set before the capability probe. */
    struct safety *safety; /* borrowed; or null, where no other worker follows */
    uint64_t hang_after;   /* or 0, for a long time */
    bool keeps_failures;
    /* With `keeps_failures`: the tries that ended in a failure of the GPU, a hang or a crash. The caller frees them. */
    struct outside_hit failures[TARGET_RUNTIME_TRIES];
    unsigned failure_count, tries;
};

/* Finds the library and the helpers. `library` is the user's choice, or null. */
bool target_runtime_locate(struct target_runtime *target_runtime, enum backend backend, const char *library,
                           struct error *error);
/* Fails if there is no device, the kernels don't work, or a real GPU hangs or is reset; a feature that doesn't is noted
 * as unsupported. `soft` is the text of --soft, or null. Nothing is injected. */
bool target_runtime_probe(struct target_runtime *target_runtime, const char *scratch, const char *soft,
                          struct error *error);
/* Probes again with the settings of `running`, which is held up meanwhile. Returns whether the runtime says that there
 * is no GPU, and `error` then has its words. A probe that fails in any other way gives false. */
bool target_runtime_is_gone(const struct supervisor *running, struct error *error);
/* How the capability probe found that the runtime wants an imported descriptor: "by value" or "by address". Null if it
 * has no import. */
const char *target_runtime_import_form(const struct target_runtime *target_runtime);

/* After the probe, takes --ops and --allow. `needs` has the profile's features: to choose it is to ask for them. */
void target_runtime_choose_calls(struct target_runtime *target_runtime, const struct campaign_options *options,
                                 unsigned needs);
