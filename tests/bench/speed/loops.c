#include "tests/bench/speed/loops.h"

#include "lib/base/memory.h"
#include "lib/base/units.h"

#include <string.h>

#define CALL(name, ...) RUNTIME_CALL(bare->runtime, name, __VA_ARGS__)

enum { PAIRS = 32, TAG = 1000 };

static int fill(const struct bare *bare, uint64_t address, uint64_t size) {
    return runtime_fill(bare->runtime, &(struct runtime_launch){address, size, TAG, .stream = bare->stream});
}

static int check(const struct bare *bare, uint64_t address, uint64_t size) {
    return runtime_check(bare->runtime, &(struct runtime_launch){address, size, TAG, 0, bare->verdict, bare->stream});
}

static int map(const struct bare *bare, uint64_t *address, uint64_t *handle) {
    uint64_t size = bare->granularity;
    return CALL(reserve, address, size, 0, 0, 0) ||
           CALL(create, handle, size, &(struct abi_allocation){1, 0, {1}}, 0) ||
           CALL(map, *address, size, 0, *handle, 0) ||
           CALL(set_access, *address, size, &(struct abi_access){{1}, 3}, 1);
}

static int unmap(const struct bare *bare, uint64_t address, uint64_t handle) {
    return CALL(unmap, address, bare->granularity) || CALL(release, handle) ||
           CALL(address_free, address, bare->granularity);
}

static int map_round(const struct bare *bare) {
    uint64_t address = 0;
    uint64_t handle = 0;
    return map(bare, &address, &handle) || unmap(bare, address, handle);
}

static int vmm_round(const struct bare *bare) {
    uint64_t address = 0;
    uint64_t handle = 0;
    return map(bare, &address, &handle) || fill(bare, address, bare->granularity) ||
           check(bare, address, bare->granularity) || CALL(stream_sync, bare->stream) || unmap(bare, address, handle);
}

static int launch_round(const struct bare *bare) {
    for (int i = 0; i < PAIRS; i++)
        if (fill(bare, bare->memory, 4 * KIB) || check(bare, bare->memory, 4 * KIB))
            return 1;
    return CALL(stream_sync, bare->stream);
}

static int alloc_round(const struct bare *bare) {
    uint64_t address = 0;
    return CALL(device_alloc, &address, 2 * MIB) || CALL(device_free, address);
}

static int stream_round(const struct bare *bare) {
    uint64_t stream = 0;
    return CALL(stream_create, &stream, 1) || CALL(stream_destroy, stream);
}

static int copy_round(const struct bare *bare) {
    for (int i = 0; i < PAIRS; i++)
        if (bare->runtime->vendor == VENDOR_HIP
                ? CALL(hip_copy_async, bare->memory + GIB, bare->memory, GIB, DEVICE_TO_DEVICE, bare->stream)
                : CALL(cuda_copy_within_async, bare->memory + GIB, bare->memory, GIB, bare->stream))
            return 1;
    return CALL(stream_sync, bare->stream);
}

#define MAP                                                                                                            \
    "p = reserve size=1gran\nh = create size=1gran\nmap addr=p size=1gran handle=h\n"                                  \
    "set_access addr=p size=1gran access=rw\n"
#define UNMAP "unmap addr=p size=1gran\nrelease handle=h\naddress_free addr=p size=1gran\n"
#define STAND_BY(count)                                                                                                \
    "repeat " #count "\nq = reserve size=1gran\nk = create size=1gran\nmap addr=q size=1gran handle=k\n"               \
    "set_access addr=q size=1gran access=rw\nend\n"

static const struct loop loops[] = {
    {"vmm", "", MAP "fill addr=p size=1gran stream=s\ncheck addr=p size=1gran stream=s\nstream_sync stream=s\n" UNMAP,
     "unmap", .round = vmm_round},
    {"launch", "d = malloc size=4KiB\n",
     "repeat 32\nfill addr=d size=4KiB stream=s\ncheck addr=d size=4KiB stream=s\nend\nstream_sync stream=s\n",
     "stream_sync", 4 * KIB, .round = launch_round},
    {"alloc", "", "d = malloc size=2MiB\nfree addr=d\n", "free", .round = alloc_round},
    {"streams", "", "t = stream_create flags=nonblocking\nstream_destroy stream=t\n", "stream_destroy",
     .round = stream_round},
    {"starts"},
    /* Not the same calls: a copy of 1 GiB, against a check of the 2 GiB that such a copy reads and writes. */
    {"bandwidth", "d = malloc size=2GiB\nfill addr=d size=2GiB stream=s\n",
     "repeat 32\ncheck addr=d size=2GiB stream=s\nend\nstream_sync stream=s\n", "stream_sync", 2 * GIB,
     .round = copy_round},
    {"map", "", MAP UNMAP, "unmap", .round = map_round},
    {"map-1000", STAND_BY(1000), MAP UNMAP, "unmap", 0, 1000, map_round},
    {"map-10000", STAND_BY(10000), MAP UNMAP, "unmap", 0, 10000, map_round},
};

const struct loop *loop_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(loops); i++)
        if (strcmp(loops[i].name, name) == 0)
            return &loops[i];
    return NULL;
}

static int set_up(const struct loop *loop, struct bare *bare, const void *image) {
    uint64_t address = 0;
    uint64_t handle = 0;
    for (unsigned i = 0; i < loop->mappings; i++)
        if (map(bare, &address, &handle))
            return 1;
    /* Like a worker, a bare loop loads only what it needs, since that changes what a stream costs. */
    if (!strstr(loop->body, "check"))
        return 0;
    return runtime_load_kernels(bare->runtime, 0, image) ||
           CALL(host_alloc, &bare->verdict, 4 * KIB, ABI_HOST_PORTABLE | ABI_HOST_MAPPED) ||
           (loop->memory && CALL(device_alloc, &bare->memory, loop->memory));
}

int loop_run(const struct loop *loop, struct bare bare, const void *image, _Atomic uint64_t *count) {
    if (RUNTIME_CALL(bare.runtime, stream_create, &bare.stream, 1))
        return 1;
    if (!loop->round)
        return RUNTIME_CALL(bare.runtime, stream_destroy, bare.stream);
    if (set_up(loop, &bare, image))
        return 1;
    while (!loop->round(&bare))
        ++*count;
    return 1;
}
