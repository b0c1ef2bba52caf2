#include "lib/kernels/images.h"

#include <string.h>

const struct image *images_find_amd(const char *target) {
    size_t length = strcspn(target, ":");
    for (const struct image *image = images_amd; image->processor; image++)
        if (strlen(image->processor) == length && strncmp(image->processor, target, length) == 0)
            return image;
    return NULL;
}
