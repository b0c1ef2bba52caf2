#include "softgpu/dispatch.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "softgpu/card.h"
#include "softgpu/code_object.h"
#include "softgpu/report.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_ARGUMENT_BYTES = 512 };

struct known_kernel {
    struct range descriptor;
    const struct kernel *kernel;
    struct range arguments[KERNEL_MAX_ARGUMENTS];
    uint64_t argument_bytes;
};

/* The start of what a packet's kernel_object points at. */
struct descriptor {
    uint64_t segment_sizes, argument_size, entry_offset;
};

static struct ranges known_kernels;

void dispatch_forget(struct range range) {
    for (struct known_kernel *known; (known = ranges_find(&known_kernels, range.start, range.size));) {
        ranges_remove(&known_kernels, &known->descriptor);
        free(known);
    }
}

static const struct kernel *find_kernel(const struct code_kernel *code) {
    const struct kernel *const tables[] = {kernel_ours, kernel_builtins};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct kernel *kernel = tables[i]; kernel->name; kernel++)
            if (kernel->argument_count == code->argument_count && strcmp(kernel->name, code->name) == 0)
                return kernel;
    return NULL;
}

static void do_nothing(struct kernel_launch *launch) {
    (void)launch;
}

/* HIP's kernels and hipshake's are never skipped, because a call would then succeed without its effect. */
static const struct kernel *stand_in_for(const struct code_kernel *code) {
    static const struct kernel skipped = {"skipped", 0, SOFTGPU_DISPATCH, do_nothing};
    if (text_starts_with(code->name, "__amd_rocclr_") || text_starts_with(code->name, "hipshake_"))
        report_unsupported("the kernel %s with %u arguments", code->name, code->argument_count);
    if (!card_shape.skips_kernels)
        report_unsupported("the application's kernel %s. With --soft kernels=skip, it completes without running",
                           code->name);
    return &skipped;
}

static struct known_kernel *learn(unsigned gpu, uint64_t address) {
    struct code_kernel code;
    if (!code_object_identify(gpu, address, &code))
        report_unsupported("the kernel at %#" PRIx64 ", which no loaded code object describes", address);
    struct known_kernel learnt = {{address, 1}, find_kernel(&code)};
    for (unsigned i = 0; learnt.kernel && i < code.argument_count; i++) {
        struct range argument = learnt.arguments[i] = code.arguments[i];
        if (argument.size > sizeof(union kernel_argument) || argument.start > MAX_ARGUMENT_BYTES - argument.size)
            learnt.kernel = NULL;
        learnt.argument_bytes = MAX(learnt.argument_bytes, argument.start + argument.size);
    }
    if (!learnt.kernel)
        learnt = (struct known_kernel){{address, 1}, stand_in_for(&code)};
    struct known_kernel *known = memory_new(1, sizeof *known);
    *known = learnt;
    ranges_add(&known_kernels, &known->descriptor);
    return known;
}

/* ROCr's own three shaders have no code object. Each is a page that starts with a header of 256 bytes. */
static bool is_shader_of_rocr(uint64_t address, const struct descriptor *descriptor) {
    return address % CARD_PAGE == 0 && !descriptor->segment_sizes && !descriptor->argument_size &&
           descriptor->entry_offset == 256;
}

/* A fill has 16 work-items for each SIMD, and its words are: start, -, end, value. A copy has 64, and its words are
 * source, destination, and the source's end, which comes later if the two are aligned alike. Nothing is injected while
 * a code object is loaded, since that isn't the program's own work. */
static void run_shader_of_rocr(struct engine *engine, const struct aql_dispatch *packet, bool *raises) {
    uint64_t words[10];
    char magic[4] = "";
    engine_load(engine, packet->kernarg_address, words, sizeof words);
    bool is_fill = packet->grid_size[0] == 16 * card.compute_units * card.simds_per_unit;
    uint64_t size = words[is_fill ? 2 : (words[0] ^ words[1]) % 4 ? 4 : 8] - words[0];
    enum softgpu_inject_point point = is_fill ? SOFTGPU_DISPATCH : SOFTGPU_COPY;
    if (!is_fill && size >= sizeof magic)
        engine_load(engine, words[0], magic, sizeof magic);
    if (memcmp(magic, "\177ELF", sizeof magic) == 0) {
        engine_copy(engine, words[1], words[0], size);
        return;
    }
    if (engine->has_stopped || !engine_begin(engine, point, raises))
        return;
    if (is_fill)
        engine_fill_words(engine, words[0], size, (uint32_t)words[3]);
    else
        engine_copy(engine, words[1], words[0], size);
    engine_finish(engine, point);
}

static void load_arguments(struct kernel_launch *launch, const struct aql_dispatch *packet,
                           const struct known_kernel *known) {
    unsigned char bytes[MAX_ARGUMENT_BYTES];
    engine_load(launch->engine, packet->kernarg_address, bytes, known->argument_bytes);
    for (unsigned i = 0; i < known->kernel->argument_count; i++)
        memcpy(&launch->arguments[i], bytes + known->arguments[i].start, known->arguments[i].size);
}

/* `known` is a copy, since the code can be unloaded whenever the engine lets go of the lock. */
static enum dispatch_end run_kernel(struct engine *engine, const struct aql_dispatch *packet, struct known_kernel known,
                                    uint64_t *duration) {
    struct kernel_launch launch = {engine, .grid = {packet->grid_size[0], packet->grid_size[1], packet->grid_size[2]},
                                   .group_size = packet->workgroup_size[0]};
    bool raises = false;
    if (known.kernel->is_ready) {
        load_arguments(&launch, packet, &known);
        if (!known.kernel->is_ready(&launch))
            return DISPATCH_WAITS;
    }
    if (!engine_begin(engine, known.kernel->point, &raises) || !launch.grid[0] || !launch.grid[1] || !launch.grid[2])
        return raises ? DISPATCH_RAISES : DISPATCH_RAN;
    load_arguments(&launch, packet, &known);
    if (engine->has_stopped)
        return DISPATCH_RAN;
    known.kernel->run(&launch);
    engine_finish(engine, known.kernel->point);
    *duration = launch.duration;
    return DISPATCH_RAN;
}

enum dispatch_end dispatch_run(struct engine *engine, const struct aql_dispatch *packet, uint64_t *duration) {
    struct descriptor descriptor;
    bool raises = false;
    engine_load(engine, packet->kernel_object, &descriptor, sizeof descriptor);
    if (engine->has_stopped)
        return DISPATCH_RAN;
    if (packet->group_segment_size < (uint32_t)descriptor.segment_sizes ||
        packet->private_segment_size < descriptor.segment_sizes >> 32)
        return DISPATCH_OVERRUNS;
    if (is_shader_of_rocr(packet->kernel_object, &descriptor)) {
        run_shader_of_rocr(engine, packet, &raises);
        return raises ? DISPATCH_RAISES : DISPATCH_RAN;
    }
    const struct known_kernel *known = ranges_find(&known_kernels, packet->kernel_object, 1);
    return run_kernel(engine, packet, *(known ? known : learn(engine->gpu, packet->kernel_object)), duration);
}
