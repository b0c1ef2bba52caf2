#include "stress/runtime/capabilities.h"

#include "lib/base/text.h"
#include "stress/runtime/probe.h"
#include "stress/runtime/soft.h"

static const struct {
    bool (*passes)(struct probe *);
    const char *failure; /* comes before the probe's own reason */
} steps[CAPABILITY_STEPS] = {
    [CAPABILITY_DEVICE] = {probe_device, ""},
    [CAPABILITY_KERNELS] = {probe_kernels, "the kernels do not work on this device: "},
    [CAPABILITY_VMM] = {probe_vmm, "virtual memory management does not work in this runtime: "},
    [CAPABILITY_SHARING] = {probe_sharing, "this runtime cannot share memory by descriptor: "},
};

void capabilities_probe(struct runtime *runtime, struct capabilities *capabilities) {
    struct probe probe = {.runtime = runtime, .capabilities = capabilities};
    *capabilities = (struct capabilities){.build = capabilities->build};
    if (runtime->observer)
        soft_find_compiler(capabilities->compiler, sizeof capabilities->compiler);
    for (; capabilities->step < CAPABILITY_STEPS; capabilities->step++) {
        if (!steps[capabilities->step].passes(&probe)) {
            TEXT_SET(capabilities->why_not, "%s%s", steps[capabilities->step].failure, probe.error.message);
            return;
        }
    }
}
