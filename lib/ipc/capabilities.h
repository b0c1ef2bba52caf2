/* What a runtime can really do, found by doing it in a throwaway process. Plain data, for shared memory. */
#pragma once

#include "lib/program/status.h"

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct runtime_device {
    char name[256];
    char target[256]; /* "gfx90a:sramecc+:xnack-", "sm_90" */
    uint64_t memory;
};

/* In the order in which they are tried. */
enum capability_step { CAPABILITY_DEVICE, CAPABILITY_KERNELS, CAPABILITY_VMM, CAPABILITY_SHARING, CAPABILITY_STEPS };

enum { CAPABILITY_DEVICES = 64 };

struct capabilities {
    /* The runtime may crash in a step, so each is recorded as it passes: `step` is the one being tried, and
     * CAPABILITY_STEPS at the end. A step that fails ends the probe, with `why_not` set. */
    enum capability_step step;
    char why_not[1024];
    int status; /* of the last call that failed, or 0 */

    int major, minor, patch;
    uint32_t build; /* a hash of the code of HIP and ROCr; 0 on `cuda` */
    int devices;
    int alike_devices;                  /* how many, from device 0 on, have its target: the kernel image serves those */
    struct runtime_device device;       /* device 0 */
    char pci_address[32];               /* of device 0; empty if the runtime doesn't say */
    uint64_t peers[CAPABILITY_DEVICES]; /* for each device, a bit for each other one whose memory it can reach */
    bool has_pools, has_managed, has_cooperative, has_values;
    char kernels_file[PATH_MAX]; /* compiled with hiprtc; empty where a prebuilt image serves */
    char rocr[PATH_MAX];         /* the ROCr that HIP got; empty on `cuda` */
    char compiler[PATH_MAX];     /* on `soft`: the library that HIP got as comgr, or empty */
    uint64_t granularity;        /* 0 until VMM has passed */
    bool import_by_value;
};
