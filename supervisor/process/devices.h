/* --device: narrows the GPUs that the environment allows, and never widens them. Pure. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/text.h"

#include <stdint.h>

enum { DEVICES_MOST = 64 };

/* As the runtime would number them with no --device. None means all. */
struct device_choice {
    unsigned count;
    uint8_t numbers[DEVICES_MOST];
};

/* A NAME=VALUE for the workers, and how many GPUs they must then see. */
struct visibility {
    struct text variable;
    unsigned count;
};

struct narrowing {
    struct visibility chosen;
    /* A runtime reads its list only up to the first entry that names no GPU. This one has the chosen entries and then
     * all that stood before them, so its count shows whether they were allowed. It is empty if none stood there. */
    struct visibility proof;
    bool is_default; /* the user gave no --device */
};

/* "1" or "0,2". */
bool devices_parse(const char *text, struct device_choice *choice, struct error *error);
/* `hip` and `cuda` are the values of HIP_VISIBLE_DEVICES and CUDA_VISIBLE_DEVICES, or null. ROCR_VISIBLE_DEVICES is
 * applied before both, and stays as it is. Call devices_free either way. */
bool devices_narrow(const struct device_choice *choice, bool is_cuda, const char *hip, const char *cuda,
                    struct narrowing *narrowing, struct error *error);
void devices_free(struct narrowing *narrowing);
