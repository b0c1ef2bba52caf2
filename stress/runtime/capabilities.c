#include "stress/runtime/capabilities.h"

#include "lib/base/text.h"
#include "stress/runtime/probe.h"
#include "stress/runtime/soft.h"

static const struct {
    bool (*passes)(struct probe *);
    const char *failure; /* comes before the probe's own reason */
} steps[SURVEY_STEPS] = {
    [SURVEY_DEVICE] = {probe_device, ""},
    [SURVEY_KERNELS] = {probe_kernels, "the kernels do not work on this device: "},
    [SURVEY_VMM] = {probe_vmm, "virtual memory management does not work in this runtime: "},
    [SURVEY_SHARING] = {probe_sharing, "this runtime cannot share memory by descriptor: "},
};

void survey_run(struct runtime *runtime, struct survey *survey) {
    struct probe probe = {.runtime = runtime, .survey = survey};
    *survey = (struct survey){0};
    if (runtime->options.backend == BACKEND_SOFT)
        soft_find_compiler(survey->compiler, sizeof survey->compiler);
    for (; survey->step < SURVEY_STEPS; survey->step++) {
        if (!steps[survey->step].passes(&probe)) {
            TEXT_SET(survey->why_not, "%s%s", steps[survey->step].failure, probe.error.message);
            return;
        }
    }
}
