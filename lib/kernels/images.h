/* lib/kernels/source.h in the forms that a GPU runtime loads. All of it is static storage. */
#pragma once

#include <stddef.h>

struct image {
    const char *processor; /* "gfx90a" */
    const char *bytes;     /* a version 4 code object, for any sramecc and xnack */
    size_t size;
};

/* One for each processor that the build's clang knows, and then one of zeros. */
extern const struct image images_amd[];
extern const char images_ptx[];
extern const char images_source[];

/* For a device's target, such as "gfx90a:sramecc+:xnack-". Null if none was built. */
const struct image *images_find_amd(const char *target);
