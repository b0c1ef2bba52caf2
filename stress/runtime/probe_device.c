/* The probe's first step: which runtime this is, and what it sees. */
#include "stress/runtime/companions.h"
#include "stress/runtime/probe.h"

#include <string.h>

static const char *const next_steps[BACKEND_COUNT] = {
    [BACKEND_HIP] = "Check that you can open /dev/kfd and /dev/dri/renderD* (the render group; in a container, "
                    "--device), and that HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES don't hide the GPU. "
                    "With no GPU, use --backend soft",
    [BACKEND_CUDA] = "Check that nvidia-smi works (in a container, --gpus), and that CUDA_VISIBLE_DEVICES doesn't "
                     "hide the GPU. With no GPU, use --backend soft",
    [BACKEND_SOFT] = "Check that this HIP release knows the isa given to --soft, and that HIP_VISIBLE_DEVICES and "
                     "CUDA_VISIBLE_DEVICES are unset",
};

static bool count_devices(struct probe *probe) {
    const struct runtime_options *options = &probe->runtime->options;
    if (PROBE_RUN(probe, count_devices, &probe->capabilities->devices)) {
        if (probe->capabilities->devices > 0)
            return true;
        error_format(&probe->error, "it counts none");
    }
    struct error cause = probe->error;
    probe->capabilities->devices = 0;
    if (probe->runtime->vendor == VENDOR_HIP && !companions_check_comgr(options->library, &probe->error))
        return false;
    return error_set(&probe->error, "%s finds no GPU: %s. %s", options->library, cause.message,
                     next_steps[options->backend]);
}

static bool count_alike_devices(struct probe *probe) {
    struct capabilities *capabilities = probe->capabilities;
    for (capabilities->alike_devices = 1; capabilities->alike_devices < capabilities->devices;
         capabilities->alike_devices++) {
        struct runtime_device other = {0};
        if (!PROBE_RUN(probe, describe_device, &other, capabilities->alike_devices))
            return false;
        if (strcmp(other.target, capabilities->device.target) != 0)
            break;
    }
    return true;
}

/* A run can do without it. */
static bool note_pci_address(struct probe *probe) {
    char *address = probe->capabilities->pci_address;
    if (RUNTIME_CALL_BARE(probe->runtime, pci_address, address, sizeof probe->capabilities->pci_address - 1, 0))
        *address = '\0';
    return true;
}

static bool find_peers(struct probe *probe) {
    int count = probe->capabilities->devices < CAPABILITY_DEVICES ? probe->capabilities->devices : CAPABILITY_DEVICES;
    for (int device = 0; device < count; device++)
        for (int peer = 0; peer < count; peer++) {
            int answer = 0;
            if (peer != device && !PROBE_CALL(probe, can_access_peer, &answer, device, peer))
                return false;
            probe->capabilities->peers[device] |= (uint64_t)(answer != 0) << peer;
        }
    return true;
}

static bool has(const struct probe *probe, int in_hip, int in_cuda) {
    int answer = 0;
    int attribute = probe->runtime->vendor == VENDOR_HIP ? in_hip : in_cuda;
    return RUNTIME_CALL(probe->runtime, attribute, &answer, attribute, 0) == RUNTIME_OK && answer;
}

static bool note_features(struct probe *probe) {
    struct capabilities *capabilities = probe->capabilities;
    capabilities->has_pools = has(probe, ABI_HIP_HAS_POOLS, ABI_CUDA_HAS_POOLS);
    capabilities->has_managed = has(probe, ABI_HIP_HAS_MANAGED, ABI_CUDA_HAS_MANAGED);
    capabilities->has_cooperative = has(probe, ABI_HIP_HAS_COOPERATIVE, ABI_CUDA_HAS_COOPERATIVE);
    capabilities->has_values = has(probe, ABI_HIP_HAS_VALUES, ABI_CUDA_HAS_VALUES);
    return true;
}

bool probe_device(struct probe *probe) {
    struct capabilities *capabilities = probe->capabilities;
    /* With no device, some releases refuse to give even their version: the count has the better message. */
    int status = runtime_version(probe->runtime, &capabilities->major, &capabilities->minor, &capabilities->patch);
    companions_find_rocr(capabilities->rocr);
    return count_devices(probe) && probe_accepts(probe, "version", status) &&
           PROBE_RUN(probe, describe_device, &capabilities->device, 0) && count_alike_devices(probe) &&
           PROBE_RUN(probe, set_device, 0) && note_pci_address(probe) && find_peers(probe) && note_features(probe);
}
