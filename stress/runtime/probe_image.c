/* Choosing the image that holds the kernels for a device. */
#include "lib/kernels/images.h"
#include "stress/runtime/hiprtc.h"
#include "stress/runtime/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const void *map_file(const char *path, struct error *error) {
    void *bytes = MAP_FAILED;
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && fstat(descriptor, &status) == 0)
        bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED)
        error_format(error, "cannot read the compiled kernels in %s: %s", path, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return bytes == MAP_FAILED ? NULL : bytes;
}

/* HIP reopens the file that an image lies in, by a name that it cuts at the first space. */
static const void *outside_any_file(const struct image *image) {
    void *copy = mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return copy == MAP_FAILED ? image->bytes : memcpy(copy, image->bytes, image->size);
}

const void *capabilities_kernel_image(enum backend backend, const struct capabilities *capabilities,
                                      struct error *error) {
    if (backend_get(backend)->is_cuda)
        return images_ptx;
    if (capabilities->kernels_file[0])
        return map_file(capabilities->kernels_file, error);
    const struct image *image = images_find_amd(capabilities->device.target);
    if (!image)
        error_format(error, "this build has no kernels for %s", capabilities->device.target);
    return image ? outside_any_file(image) : NULL;
}

static bool load_chosen(struct probe *probe) {
    const void *image = capabilities_kernel_image(probe->runtime->options.backend, probe->capabilities, &probe->error);
    return image && PROBE_RUN(probe, load_kernels, 0, image);
}

bool probe_load_kernels(struct probe *probe) {
    if (load_chosen(probe))
        return true;
    if (probe->runtime->vendor == VENDOR_CUDA)
        return false;
    if (hiprtc_find_cached(probe->capabilities) && load_chosen(probe))
        return true;
    return hiprtc_compile(probe->runtime, probe->capabilities, &probe->error) && load_chosen(probe);
}
