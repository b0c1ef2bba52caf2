/* The kernels' one source. It compiles as C for the host and softgpu, as HIP for AMD (clang or hiprtc) and as CUDA
 * for NVIDIA, so it includes nothing.
 *
 * A pattern is an endless string of bytes, named by a tag. A tag below 256 is that byte over and over, as memset
 * leaves it. `origin` is the position in the pattern of a range's first byte, so a range that was copied to any
 * alignment can still be checked. */
#ifndef HIPSHAKE_KERNELS_SOURCE_H
#define HIPSHAKE_KERNELS_SOURCE_H

#if defined(__HIP_DEVICE_COMPILE__) || defined(__CUDA_ARCH__) || defined(__HIP__)
#define KERNEL_ON_DEVICE
#define KERNEL_FUNCTION static inline __attribute__((device, always_inline))
#else
#define KERNEL_FUNCTION static inline
#endif

#define KERNEL_GROUP_SIZE 256
#define KERNEL_ADDRESSES 7
#define KERNEL_TRANSFER_GROUPS 8
#define KERNEL_LDS_SIZE 4096
#define KERNEL_SCRATCH_SIZE 64
#define KERNEL_SYMBOL_SIZE 4096
/* A host function of a graph's sets this many bytes to this value. */
#define KERNEL_MARK_SIZE 8
#define KERNEL_MARK 0x4d
#define KERNEL_MULTIPLIER 0x9e3779b97f4a7c15ULL

typedef unsigned long long __attribute__((may_alias)) kernel_word;

/* Where a check leaves its result, in pinned host memory, which starts zeroed. Not every AMD system has atomics
 * across PCIe, so work-items race with plain stores: `actual` belongs to `bad` only if `seal` matches both. */
struct kernel_verdict {
    kernel_word ran;    /* 1 once the kernel has started */
    kernel_word bad;    /* 0, or 1 + the pattern position of a word that differs */
    kernel_word actual; /* the eight bytes found there */
    kernel_word seal;   /* bad ^ actual */
};

/* The arguments of hipshake_touch. */
struct kernel_addresses {
    kernel_word at[KERNEL_ADDRESSES];
};

/* Every step can be undone, so a stray word tells which write it came from. */
KERNEL_FUNCTION kernel_word kernel_pattern_word(kernel_word tag, kernel_word index) {
    if (tag < 256)
        return tag * 0x0101010101010101ULL;
    kernel_word word = tag + index;
    word = (word ^ word >> 32) * KERNEL_MULTIPLIER;
    return word ^ word >> 32;
}

/* The eight bytes from any position. */
KERNEL_FUNCTION kernel_word kernel_pattern_at(kernel_word tag, kernel_word position) {
    kernel_word shift = position % 8 * 8;
    kernel_word low = kernel_pattern_word(tag, position / 8);
    return shift ? low >> shift | kernel_pattern_word(tag, position / 8 + 1) << (64 - shift) : low;
}

/* A range is some loose bytes, aligned words, and more loose bytes. */
struct kernel_split {
    kernel_word head, words, loose;
};

KERNEL_FUNCTION struct kernel_split kernel_split_range(const unsigned char *bytes, kernel_word size) {
    struct kernel_split split;
    split.head = -(kernel_word)bytes % 8 < size ? -(kernel_word)bytes % 8 : size;
    split.words = (size - split.head) / 8;
    split.loose = size - 8 * split.words;
    return split;
}

KERNEL_FUNCTION kernel_word kernel_loose_offset(struct kernel_split split, kernel_word index) {
    return index < split.head ? index : index + 8 * split.words;
}

/* The share of work-item `item` of `items`. On the host, 0 of 1 does it all. */
KERNEL_FUNCTION void kernel_fill_share(unsigned char *bytes, kernel_word size, kernel_word tag, kernel_word origin,
                                       kernel_word item, kernel_word items) {
    struct kernel_split split = kernel_split_range(bytes, size);
    for (kernel_word i = item; i < split.loose; i += items) {
        kernel_word offset = kernel_loose_offset(split, i);
        bytes[offset] = (unsigned char)kernel_pattern_at(tag, origin + offset);
    }
    for (kernel_word i = item; i < split.words; i += items) {
        kernel_word offset = split.head + 8 * i;
        *(kernel_word *)(bytes + offset) = kernel_pattern_at(tag, origin + offset);
    }
}

KERNEL_FUNCTION void kernel_report(volatile struct kernel_verdict *verdict, kernel_word position, kernel_word actual) {
    verdict->bad = position + 1;
    verdict->actual = actual;
    verdict->seal = (position + 1) ^ actual;
}

KERNEL_FUNCTION void kernel_check_share(const unsigned char *bytes, kernel_word size, kernel_word tag,
                                        kernel_word origin, volatile struct kernel_verdict *verdict, kernel_word item,
                                        kernel_word items) {
    struct kernel_split split = kernel_split_range(bytes, size);
    if (item == 0)
        verdict->ran = 1;
    /* A GPU's memory is kept busy only if each work-item has two loads in flight. An odd last word is read twice. Keep
     * few values alive here: with more than 32 registers, an NVIDIA GPU runs fewer work-items at once. */
    kernel_word end = split.head + 8 * split.words, stride = 8 * items;
    for (kernel_word first = split.head + 8 * item; first < end; first += 2 * stride) {
        kernel_word second = first + stride < end ? first + stride : first;
        kernel_word first_word = *(const kernel_word *)(bytes + first);
        kernel_word second_word = *(const kernel_word *)(bytes + second);
        kernel_word first_error = first_word ^ kernel_pattern_at(tag, origin + first);
        kernel_word second_error = second_word ^ kernel_pattern_at(tag, origin + second);
        if (first_error | second_error) {
            kernel_word position = origin + (first_error ? first : second);
            kernel_word error = first_error ? first_error : second_error;
            kernel_report(verdict, position, error ^ kernel_pattern_at(tag, position));
            return;
        }
    }
    for (kernel_word i = item; i < split.loose; i += items) {
        kernel_word offset = kernel_loose_offset(split, i);
        kernel_word expected = kernel_pattern_at(tag, origin + offset);
        kernel_word actual = (expected & ~0xffULL) | bytes[offset];
        if (actual != expected) {
            kernel_report(verdict, origin + offset, actual);
            return;
        }
    }
}

#ifdef KERNEL_ON_DEVICE
#ifdef __CUDA_ARCH__
#define KERNEL_ITEM ((kernel_word)__nvvm_read_ptx_sreg_ctaid_x() * KERNEL_GROUP_SIZE + __nvvm_read_ptx_sreg_tid_x())
#else
#define KERNEL_ITEM                                                                                                    \
    ((kernel_word)__builtin_amdgcn_workgroup_id_x() * KERNEL_GROUP_SIZE + __builtin_amdgcn_workitem_id_x())
#endif

/* `items` is an argument because hidden arguments differ between code-object versions. */
extern "C" __attribute__((global)) void hipshake_fill(unsigned char *bytes, kernel_word size, kernel_word tag,
                                                      kernel_word origin, kernel_word items) {
    kernel_fill_share(bytes, size, tag, origin, KERNEL_ITEM, items);
}

extern "C" __attribute__((global)) void hipshake_check(const unsigned char *bytes, kernel_word size, kernel_word tag,
                                                       kernel_word origin, kernel_word items,
                                                       struct kernel_verdict *verdict) {
    kernel_check_share(bytes, size, tag, origin, verdict, KERNEL_ITEM, items);
}

/* It stands for an application's kernel, in any shape of launch: each work-item reads a byte at each address. */
extern "C" __attribute__((global)) void hipshake_touch(volatile char *a, volatile char *b, volatile char *c,
                                                       volatile char *d, volatile char *e, volatile char *f,
                                                       volatile char *g) {
    (void)((a ? *a : 0) | (b ? *b : 0) | (c ? *c : 0) | (d ? *d : 0) | (e ? *e : 0) | (f ? *f : 0) | (g ? *g : 0));
}

/* A program that loads this code for itself can use the variable and the three kernels that follow. Each copies bytes.
 */
extern "C" {
__attribute__((device, used, aligned(256))) unsigned char hipshake_symbol[KERNEL_SYMBOL_SIZE];
}

KERNEL_FUNCTION void kernel_transfer(unsigned char *to, const unsigned char *from, kernel_word size,
                                     volatile unsigned char *stage, kernel_word room) {
    for (kernel_word i = KERNEL_ITEM; i < size; i += KERNEL_TRANSFER_GROUPS * KERNEL_GROUP_SIZE) {
        if (room)
            stage[(i + size) % room] = from[i];
        to[i] = room ? stage[(i + size) % room] : from[i];
    }
}

extern "C" __attribute__((global)) void hipshake_transfer(unsigned char *to, const unsigned char *from,
                                                          kernel_word size) {
    kernel_transfer(to, from, size, 0, 0);
}

extern "C" __attribute__((global)) void hipshake_transfer_lds(unsigned char *to, const unsigned char *from,
                                                              kernel_word size) {
    __attribute__((shared)) unsigned char stage[KERNEL_GROUP_SIZE][KERNEL_LDS_SIZE / KERNEL_GROUP_SIZE];
    kernel_transfer(to, from, size, stage[KERNEL_ITEM % KERNEL_GROUP_SIZE], sizeof stage[0]);
}

extern "C" __attribute__((global)) void hipshake_transfer_scratch(unsigned char *to, const unsigned char *from,
                                                                  kernel_word size) {
    unsigned char stage[KERNEL_SCRATCH_SIZE];
    kernel_transfer(to, from, size, stage, sizeof stage);
}

/* AMD's targets have no clock in common, so there the time is only about right: one sleep is some 8,000 cycles. */
extern "C" __attribute__((global)) void hipshake_spin(kernel_word nanoseconds) {
#ifdef __CUDA_ARCH__
    kernel_word start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now - start < nanoseconds);
#else
    for (kernel_word passed = 0; passed < nanoseconds; passed += 4000)
        __builtin_amdgcn_s_sleep(127);
#endif
}
#endif

#endif
