/* The kernels of lib/kernels/source.h, a byte at a time so that they are short. They keep its names, arguments and
 * patterns, by which softgpu knows them. */

typedef unsigned long long word_t;

static __device__ unsigned char device_pattern(word_t tag, word_t position) {
    word_t word = tag + position / 8;
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    return (unsigned char)(tag < 256 ? tag : (word ^ word >> 32) >> position % 8 * 8);
}

KERNEL void hipshake_fill(unsigned char *bytes, word_t size, word_t tag, word_t origin, word_t items) {
    for (word_t i = blockIdx.x * 256ULL + threadIdx.x; i < size; i += items)
        bytes[i] = device_pattern(tag, origin + i);
}

KERNEL void hipshake_check(const unsigned char *bytes, word_t size, word_t tag, word_t origin, word_t items,
                           volatile word_t *verdict) {
    word_t i = blockIdx.x * 256ULL + threadIdx.x;
    if (i == 0)
        verdict[0] = 1;
    for (; i < size; i += items) {
        word_t found = bytes[i];
        if (found != device_pattern(tag, origin + i)) {
            verdict[1] = origin + i + 1;
            verdict[2] = found;
            verdict[3] = (origin + i + 1) ^ found;
            return;
        }
    }
}

KERNEL void hipshake_spin(word_t nanoseconds) {
#ifdef __CUDA_ARCH__
    word_t start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
#else
    for (word_t passed = 0; passed < nanoseconds; passed += 4000)
        __builtin_amdgcn_s_sleep(127);
#endif
}

KERNEL void hipshake_touch(volatile char *a, volatile char *b, volatile char *c, volatile char *d, volatile char *e,
                           volatile char *f, volatile char *g) {
    (void)((a ? *a : 0) | (b ? *b : 0) | (c ? *c : 0) | (d ? *d : 0) | (e ? *e : 0) | (f ? *f : 0) | (g ? *g : 0));
}

__device__ unsigned char hipshake_symbol[4096];

static __device__ void transfer_through(unsigned char *to, const unsigned char *from, word_t size,
                                        volatile unsigned char *stage, word_t room) {
    for (word_t i = blockIdx.x * 256ULL + threadIdx.x; i < size; i += 2048) {
        stage[(i + size) % room] = from[i];
        to[i] = stage[(i + size) % room];
    }
}

KERNEL void hipshake_transfer(unsigned char *to, const unsigned char *from, word_t size) {
    for (word_t i = blockIdx.x * 256ULL + threadIdx.x; i < size; i += 2048)
        to[i] = from[i];
}

KERNEL void hipshake_transfer_lds(unsigned char *to, const unsigned char *from, word_t size) {
    __shared__ unsigned char stage[256][16];
    transfer_through(to, from, size, stage[threadIdx.x], 16);
}

KERNEL void hipshake_transfer_scratch(unsigned char *to, const unsigned char *from, word_t size) {
    unsigned char stage[64];
    transfer_through(to, from, size, stage, 64);
}
