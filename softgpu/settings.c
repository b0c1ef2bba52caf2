#include "softgpu/settings.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "softgpu/drm_abi.h"
#include "softgpu/kfd_abi.h"

#include <ctype.h>
#include <string.h>

static const char *const kind_names[] = {"fault", "corrupt", "hang", "fail", "reset", "exception", NULL};
static const char *const point_names[] = {"queue-create", "dispatch", "copy", "alloc", "host-alloc", "driver", NULL};
static const char *const after_fault_names[] = {"abort", "error", "hang", NULL};

static const struct softgpu_call calls[] = {
    {"version", KFD_IOCTL_TYPE, KFD_GET_VERSION},
    {"apertures", KFD_IOCTL_TYPE, KFD_GET_PROCESS_APERTURES_NEW},
    {"acquire-vm", KFD_IOCTL_TYPE, KFD_ACQUIRE_VM},
    {"memory-policy", KFD_IOCTL_TYPE, KFD_SET_MEMORY_POLICY},
    {"xnack-mode", KFD_IOCTL_TYPE, KFD_SET_XNACK_MODE},
    {"runtime-enable", KFD_IOCTL_TYPE, KFD_RUNTIME_ENABLE},
    {"tile-config", KFD_IOCTL_TYPE, KFD_GET_TILE_CONFIG},
    {"scratch", KFD_IOCTL_TYPE, KFD_SET_SCRATCH_BACKING_VA},
    {"trap-handler", KFD_IOCTL_TYPE, KFD_SET_TRAP_HANDLER},
    {"available-memory", KFD_IOCTL_TYPE, KFD_AVAILABLE_MEMORY},
    {"alloc", KFD_IOCTL_TYPE, KFD_ALLOC_MEMORY_OF_GPU},
    {"free", KFD_IOCTL_TYPE, KFD_FREE_MEMORY_OF_GPU},
    {"map", KFD_IOCTL_TYPE, KFD_MAP_MEMORY_TO_GPU},
    {"unmap", KFD_IOCTL_TYPE, KFD_UNMAP_MEMORY_FROM_GPU},
    {"svm", KFD_IOCTL_TYPE, KFD_SVM},
    {"export", KFD_IOCTL_TYPE, KFD_EXPORT_DMABUF},
    {"dmabuf-info", KFD_IOCTL_TYPE, KFD_GET_DMABUF_INFO},
    {"import", KFD_IOCTL_TYPE, KFD_IMPORT_DMABUF},
    {"create-queue", KFD_IOCTL_TYPE, KFD_CREATE_QUEUE},
    {"update-queue", KFD_IOCTL_TYPE, KFD_UPDATE_QUEUE},
    {"destroy-queue", KFD_IOCTL_TYPE, KFD_DESTROY_QUEUE},
    {"cu-mask", KFD_IOCTL_TYPE, KFD_SET_CU_MASK},
    {"queue-gws", KFD_IOCTL_TYPE, KFD_ALLOC_QUEUE_GWS},
    {"create-event", KFD_IOCTL_TYPE, KFD_CREATE_EVENT},
    {"destroy-event", KFD_IOCTL_TYPE, KFD_DESTROY_EVENT},
    {"set-event", KFD_IOCTL_TYPE, KFD_SET_EVENT, .depends_on_timing = true},
    {"reset-event", KFD_IOCTL_TYPE, KFD_RESET_EVENT, .depends_on_timing = true},
    {"wait-events", KFD_IOCTL_TYPE, KFD_WAIT_EVENTS, .depends_on_timing = true},
    {"clocks", KFD_IOCTL_TYPE, KFD_GET_CLOCK_COUNTERS, .depends_on_timing = true},
    {"drm-version", RENDER_IOCTL_TYPE, RENDER_VERSION},
    {"drm-client", RENDER_IOCTL_TYPE, RENDER_GET_CLIENT},
    {"drm-info", RENDER_IOCTL_TYPE, RENDER_AMDGPU_INFO},
    {"gem-import", RENDER_IOCTL_TYPE, RENDER_PRIME_FD_TO_HANDLE},
    {"gem-export", RENDER_IOCTL_TYPE, RENDER_PRIME_HANDLE_TO_FD},
    {"gem-close", RENDER_IOCTL_TYPE, RENDER_GEM_CLOSE},
    {"gem-mmap", RENDER_IOCTL_TYPE, RENDER_AMDGPU_GEM_MMAP},
    {"gem-va", RENDER_IOCTL_TYPE, RENDER_AMDGPU_GEM_VA},
    {"gem-metadata", RENDER_IOCTL_TYPE, RENDER_AMDGPU_GEM_METADATA},
    {"gem-op", RENDER_IOCTL_TYPE, RENDER_AMDGPU_GEM_OP},
    {"mmap", SOFTGPU_MMAP_TYPE, 0},
};

const struct softgpu_call *softgpu_find_call(unsigned type, unsigned number) {
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].type == type && calls[i].number == number)
            return &calls[i];
    return NULL;
}

const char *softgpu_inject_kind_name(enum softgpu_inject_kind kind) {
    return kind_names[kind];
}

const char *softgpu_inject_point_name(enum softgpu_inject_point point) {
    return point == SOFTGPU_NOWHERE ? "nowhere" : point_names[point];
}

static bool parse_choice(const char *word, const char *const *names, unsigned *index, struct error *error) {
    for (*index = 0; names[*index]; ++*index)
        if (strcmp(word, names[*index]) == 0)
            return true;
    struct text list = {0};
    for (size_t i = 0; names[i]; i++)
        text_print(&list, "%s%s", i == 0 ? "" : names[i + 1] ? ", " : " or ", names[i]);
    error_format(error, "'%s' is not one of %s", word, text_string(&list));
    text_free(&list);
    return false;
}

static bool parse_number(const char *word, unsigned low, unsigned high, unsigned *number, struct error *error) {
    uint64_t count = 0;
    if (!units_parse_count(word, low, high, &count, error))
        return false;
    *number = (unsigned)count;
    return true;
}

static bool parse_size(const char *word, uint64_t low, uint64_t high, uint64_t *size, struct error *error) {
    if (!units_parse_size(word, size, error))
        return false;
    if (*size < low || *size > high)
        return error_set(error, "'%s' is not a size from %s to %s", word, units_size(low).text, units_size(high).text);
    return true;
}

/* Each of these reads one key's value into its field. */

static bool read_switch(const char *word, void *field, struct error *error) {
    unsigned index = 0;
    bool known = parse_choice(word, (const char *const[]){"0", "1", NULL}, &index, error);
    *(bool *)field = index == 1;
    return known;
}

static bool read_kernels(const char *word, void *field, struct error *error) {
    unsigned index = 0;
    bool known = parse_choice(word, (const char *const[]){"refuse", "skip", NULL}, &index, error);
    *(bool *)field = index == 1;
    return known;
}

static bool read_gpus(const char *word, void *field, struct error *error) {
    return parse_number(word, 1, SOFTGPU_MAX_GPUS, field, error);
}

static bool read_processes(const char *word, void *field, struct error *error) {
    return parse_number(word, 1, SOFTGPU_MAX_PROCESSES, field, error);
}

static bool read_visits(const char *word, void *field, struct error *error) {
    return units_parse_count(word, 0, INT64_MAX, field, error);
}

static bool read_vram(const char *word, void *field, struct error *error) {
    return parse_size(word, MIB, TIB, field, error);
}

static bool read_va(const char *word, void *field, struct error *error) {
    return parse_size(word, MIB, 64 * TIB, field, error);
}

static bool read_gran(const char *word, void *field, struct error *error) {
    uint64_t *size = field;
    if (!parse_size(word, 4 * KIB, GIB, size, error))
        return false;
    return (*size & (*size - 1)) == 0 || error_set(error, "'%s' is not a power of two, such as 64KiB or 2MiB", word);
}

static bool is_target(const char *word) {
    if (!text_starts_with(word, "gfx"))
        return false;
    size_t digits = strspn(word + 3, "0123456789abcdef");
    const char *feature = word + 3 + digits;
    while (*feature == ':') {
        size_t letters = strspn(feature + 1, "abcdefghijklmnopqrstuvwxyz");
        if (!letters || (feature[1 + letters] != '+' && feature[1 + letters] != '-'))
            return false;
        feature += letters + 2;
    }
    return (digits == 3 || digits == 4) && !*feature;
}

/* The last two digits of a name are hexadecimal. */
unsigned softgpu_target_version(const char *isa) {
    unsigned digits = (unsigned)strtoul(isa + strlen("gfx"), NULL, 16);
    return ((digits >> 12) * 10 + (digits >> 8 & 0xf)) * 10000 + (digits >> 4 & 0xf) * 100 + (digits & 0xf);
}

static bool read_isa(const char *word, void *field, struct error *error) {
    size_t size = sizeof((struct softgpu_shape *)NULL)->isa;
    if (!is_target(word) || strlen(word) >= size)
        return error_set(error, "'%s' is not an AMD target, such as gfx1030 or gfx90a:sramecc+:xnack-", word);
    if (softgpu_target_version(word) < softgpu_target_version("gfx900"))
        return error_set(error, "'%s' is older than gfx900, the first target whose queues softgpu has", word);
    text_format(field, size, "%s", word);
    return true;
}

static bool read_point(const char *word, void *field, struct error *error) {
    return parse_choice(word, point_names, field, error);
}

static bool read_call(const char *word, void *field, struct error *error) {
    const char *names[COUNT_OF(calls) + 1] = {0};
    unsigned index = 0;
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        names[i] = calls[i].name;
    if (!parse_choice(word, names, &index, error))
        return false;
    *(const struct softgpu_call **)field = &calls[index];
    return true;
}

static bool read_after_fault(const char *word, void *field, struct error *error) {
    return parse_choice(word, after_fault_names, field, error);
}

static bool read_address(const char *word, void *field, struct error *error) {
    *(uint64_t *)field = SOFTGPU_NEIGHBOURS_ADDRESS;
    return strcmp(word, "neighbour") == 0 || strcmp(word, "neighbor") == 0 ||
           units_parse_count(word, 0, INT64_MAX, field, error) ||
           error_set(error, "'%s' is neither an address, such as 0x7f0000001000, nor the word neighbour", word);
}

static bool read_rate(const char *word, void *field, struct error *error) {
    char *end;
    double rate = strtod(word, &end);
    const char *unit = end + strspn(end, " \t");
    if (*unit == '%') {
        rate /= 100;
        unit++;
    }
    if (end == word || *unit || !(rate >= 0 && rate <= 1))
        return error_set(error, "'%s' is not a chance from 0 to 1, or from 0%% to 100%%", word);
    *(double *)field = rate;
    return true;
}

enum { MAX_KEYS = 10 };

/* A table of keys ends with a nameless one. */
struct key {
    const char *name;
    bool (*read)(const char *word, void *field, struct error *error);
    size_t offset;
};

static const struct key shape_keys[MAX_KEYS + 1] = {
    {"gpus", read_gpus, offsetof(struct softgpu_shape, gpus)},
    {"peer", read_switch, offsetof(struct softgpu_shape, peer)},
    {"vram", read_vram, offsetof(struct softgpu_shape, vram)},
    {"va", read_va, offsetof(struct softgpu_shape, va)},
    {"gran", read_gran, offsetof(struct softgpu_shape, gran)},
    {"large-bar", read_switch, offsetof(struct softgpu_shape, large_bar)},
    {"va-reuse", read_switch, offsetof(struct softgpu_shape, va_reuse)},
    {"va-shared", read_switch, offsetof(struct softgpu_shape, va_shared)},
    {"isa", read_isa, offsetof(struct softgpu_shape, isa)},
    {"kernels", read_kernels, offsetof(struct softgpu_shape, skips_kernels)},
};

static const struct key injection_keys[MAX_KEYS + 1] = {
    {"at", read_point, offsetof(struct softgpu_injection, at)},
    {"rate", read_rate, offsetof(struct softgpu_injection, rate)},
    {"min-procs", read_processes, offsetof(struct softgpu_injection, min_processes)},
    {"after", read_visits, offsetof(struct softgpu_injection, after)},
    {"times", read_visits, offsetof(struct softgpu_injection, times)},
    {"while", read_point, offsetof(struct softgpu_injection, neighbour_at)},
    {"then", read_after_fault, offsetof(struct softgpu_injection, then)},
    {"address", read_address, offsetof(struct softgpu_injection, address)},
    {"call", read_call, offsetof(struct softgpu_injection, call)},
};

/* Trims the word and puts it in lower case, in place. */
static char *tidy(char *word) {
    while (isspace((unsigned char)*word))
        word++;
    size_t length = strlen(word);
    while (length && isspace((unsigned char)word[length - 1]))
        word[--length] = '\0';
    for (size_t i = 0; i < length; i++)
        word[i] = (char)tolower((unsigned char)word[i]);
    return word;
}

static bool read_pair(char *pair, const struct key *keys, void *target, struct error *error) {
    const char *names[MAX_KEYS + 1] = {0};
    for (size_t i = 0; keys[i].name; i++)
        names[i] = keys[i].name;
    const char *name = tidy(strsep(&pair, "="));
    unsigned index = 0;
    if (!parse_choice(name, names, &index, error)) {
        error_prefix(error, "the key ");
        return false;
    }
    if (!pair)
        return error_set(error, "%s needs a value: write %s=VALUE", name, name);
    if (keys[index].read(tidy(pair), (char *)target + keys[index].offset, error))
        return true;
    error_prefix(error, "%s: ", name);
    return false;
}

static bool read_pairs(char *list, const struct key *keys, void *target, struct error *error) {
    while (list) {
        char *pair = tidy(strsep(&list, ","));
        if (*pair && !read_pair(pair, keys, target, error))
            return false;
    }
    return true;
}

bool softgpu_parse_shape(const char *string, struct softgpu_shape *shape, struct error *error) {
    *shape = (struct softgpu_shape){.gpus = 1,
                                    .peer = true,
                                    .va_reuse = true,
                                    .va_shared = true,
                                    .vram = 4 * GIB,
                                    .va = 16 * TIB,
                                    .gran = 4 * KIB,
                                    .isa = "gfx1030"};
    char *copy = memory_copy_string(string);
    bool read = read_pairs(copy, shape_keys, shape, error);
    free(copy);
    if (read && shape->gran > shape->vram)
        return error_set(error, "gran (%s) is larger than vram (%s)", units_size(shape->gran).text,
                         units_size(shape->vram).text);
    return read;
}

bool softgpu_skips_kernels(const char *string) {
    struct softgpu_shape shape;
    struct error error;
    return softgpu_parse_shape(string, &shape, &error) && shape.skips_kernels;
}

/* `then` holds this until the text gives it a value. */
#define THEN_NOT_GIVEN ((enum softgpu_after_fault)COUNT_OF(after_fault_names))

static bool makes_sense(const struct softgpu_injection *injection, struct error *error) {
    bool moves_data = injection->at == SOFTGPU_DISPATCH || injection->at == SOFTGPU_COPY;
    if (injection->at == SOFTGPU_NOWHERE)
        return error_set(
            error,
            "no place is given: add at=queue-create, at=dispatch, at=copy, at=alloc, at=host-alloc or at=driver");
    if (injection->kind == SOFTGPU_CORRUPT && !moves_data)
        return error_set(error, "%s writes no data to corrupt: use at=dispatch or at=copy", point_names[injection->at]);
    if (injection->kind == SOFTGPU_FAIL && moves_data)
        return error_set(error,
                         "a queued %s has no status to fail with: use at=alloc or at=queue-create, or inject a fault",
                         point_names[injection->at]);
    if (injection->kind == SOFTGPU_EXCEPTION && injection->at != SOFTGPU_DISPATCH)
        return error_set(error, "only a kernel can raise an exception: use at=dispatch");
    if (injection->at == SOFTGPU_DRIVER && injection->kind != SOFTGPU_FAIL && injection->kind != SOFTGPU_HANG)
        return error_set(error, "a driver call can only fail or hang: inject a %s at another place",
                         kind_names[injection->kind]);
    if (injection->at != SOFTGPU_DRIVER && injection->call)
        return error_set(error, "call= names a call of the driver, so it goes only with at=driver");
    if (injection->kind != SOFTGPU_FAULT && injection->then != THEN_NOT_GIVEN)
        return error_set(error, "then= says what follows a fault, so it doesn't go with %s",
                         kind_names[injection->kind]);
    if (injection->kind != SOFTGPU_FAULT && injection->address != SOFTGPU_NO_ADDRESS)
        return error_set(error, "address= says where a fault is, so it doesn't go with %s",
                         kind_names[injection->kind]);
    return true;
}

static bool read_injection(char *list, struct softgpu_injection *injection, struct error *error) {
    unsigned kind = 0;
    if (!parse_choice(tidy(strsep(&list, ",")), kind_names, &kind, error)) {
        error_prefix(error, "the kind comes first, and ");
        return false;
    }
    injection->kind = kind;
    return read_pairs(list, injection_keys, injection, error) && makes_sense(injection, error);
}

bool softgpu_parse_injection(const char *string, struct softgpu_injection *injection, struct error *error) {
    *injection = (struct softgpu_injection){.at = SOFTGPU_NOWHERE,
                                            .neighbour_at = SOFTGPU_NOWHERE,
                                            .then = THEN_NOT_GIVEN,
                                            .rate = 1,
                                            .min_processes = 1,
                                            .times = UINT64_MAX,
                                            .address = SOFTGPU_NO_ADDRESS};
    char *copy = memory_copy_string(string);
    bool read = read_injection(copy, injection, error);
    free(copy);
    if (injection->then == THEN_NOT_GIVEN)
        injection->then = SOFTGPU_THEN_ABORT;
    return read;
}
