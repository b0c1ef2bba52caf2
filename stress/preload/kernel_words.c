#include "stress/preload/kernel_words.h"

#include "stress/preload/peek.h"

#include <elf.h>
#include <msgpack.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { METADATA_NOTE = 32, MOST_ARGUMENTS = 29, LARGEST_ARGUMENT = 4096 };
enum { LAYOUTS = 1 << 16, KERNELS = 1 << 18, WINDOW = 8 };
/* HIP_LAUNCH_PARAM_BUFFER_POINTER and HIP_LAUNCH_PARAM_BUFFER_SIZE, which HIP takes only in this order. */
enum { EXTRA_BUFFER = 1, EXTRA_SIZE = 2 };

#define LOWEST_ADDRESS (UINT64_C(1) << 16)
#define ADDRESS_LIMIT (UINT64_C(1) << 47)

/* The arguments of one kernel that are large enough to hold an address. */
struct kernel_layout {
    uint64_t name; /* its hash */
    uint32_t count;
    struct {
        uint16_t index, size;
    } arguments[MOST_ARGUMENTS];
};

/* An entry of a hash table, whose key is a kernel's handle or the hash of its name. */
struct entry {
    _Atomic uint64_t key;
    const char *name; /* of a registered kernel, until its first launch */
    uint64_t hash;    /* of the name */
    const struct kernel_layout *layout;
};

/* A race can give a kernel a wrong layout. That loses its words, and does no more harm, since all reads are checked. */
static struct kernel_layout layouts[LAYOUTS];
static _Atomic uint32_t layout_count;
static struct entry by_name[LAYOUTS], by_handle[KERNELS];

/* Returns the key's entry, or else the one to put it in. */
static inline struct entry *find_entry(struct entry *table, size_t size, uint64_t key) {
    size_t first = key * 0x9e3779b97f4a7c15 >> 40;
    for (size_t step = 0; step < WINDOW; step++) {
        struct entry *entry = &table[(first + step) & (size - 1)];
        if (entry->key == key || !entry->key)
            return entry;
    }
    return &table[first & (size - 1)];
}

static void set_entry(struct entry *table, size_t size, uint64_t key, const struct entry *value) {
    struct entry *entry = find_entry(table, size, key);
    entry->name = value->name;
    entry->hash = value->hash;
    entry->layout = value->layout;
    entry->key = key;
}

/* Code objects */

static bool starts_with(msgpack_object_str string, const char *prefix) {
    return string.size >= strlen(prefix) && memcmp(string.ptr, prefix, strlen(prefix)) == 0;
}

/* The value under that key if it has that type; else zeros, which read as 0 or as empty. */
static msgpack_object_union member(const msgpack_object *map, const char *key, msgpack_object_type type) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (pair->key.type == MSGPACK_OBJECT_STR && pair->val.type == type && pair->key.via.str.size == strlen(key) &&
            starts_with(pair->key.via.str, key))
            return pair->val.via;
    }
    return (msgpack_object_union){.array = {0, NULL}};
}

static void read_kernel(const msgpack_object *kernel) {
    msgpack_object_str name = member(kernel, ".name", MSGPACK_OBJECT_STR).str;
    msgpack_object_array arguments = member(kernel, ".args", MSGPACK_OBJECT_ARRAY).array;
    struct kernel_layout *layout = &layouts[layout_count++ % LAYOUTS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < arguments.size && count < MOST_ARGUMENTS; i++) {
        uint64_t size = member(&arguments.ptr[i], ".size", MSGPACK_OBJECT_POSITIVE_INTEGER).u64;
        if (size < sizeof(uint64_t) ||
            starts_with(member(&arguments.ptr[i], ".value_kind", MSGPACK_OBJECT_STR).str, "hidden_"))
            continue;
        layout->arguments[count].index = (uint16_t)i;
        layout->arguments[count++].size = (uint16_t)MIN(size, LARGEST_ARGUMENT);
    }
    layout->count = count;
    layout->name = XXH3_64bits(name.ptr, name.size);
    set_entry(by_name, LAYOUTS, layout->name, &(struct entry){.layout = layout});
}

static void read_metadata(const char *bytes, size_t size) {
    msgpack_unpacked metadata;
    msgpack_unpacked_init(&metadata);
    if (msgpack_unpack_next(&metadata, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS) {
        msgpack_object_array kernels = member(&metadata.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY).array;
        for (uint32_t i = 0; i < kernels.size; i++)
            read_kernel(&kernels.ptr[i]);
    }
    msgpack_unpacked_destroy(&metadata);
}

static void read_notes(const unsigned char *notes, size_t size) {
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size; at += roundup((size_t)note.n_descsz, 4)) {
        memcpy(&note, notes + at, sizeof note);
        at += sizeof note + roundup((size_t)note.n_namesz, 4);
        if (note.n_type == METADATA_NOTE && at + note.n_descsz <= size)
            read_metadata((const char *)notes + at, note.n_descsz);
    }
}

void kernel_words_read_code(const unsigned char *code, size_t size) {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (size < sizeof header || !peek(&header, (uintptr_t)code, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phoff > size ||
        header.e_phnum * sizeof segment > size - header.e_phoff)
        return;
    for (size_t i = 0; i < header.e_phnum; i++) {
        memcpy(&segment, code + header.e_phoff + i * sizeof segment, sizeof segment);
        if (segment.p_type == PT_NOTE && segment.p_offset <= size && segment.p_filesz <= size - segment.p_offset)
            read_notes(code + segment.p_offset, segment.p_filesz);
    }
}

/* Kernels */

/* A large application registers far more kernels than it launches, so the name isn't read yet. */
void kernel_words_register(uint64_t kernel, const char *name) {
    set_entry(by_handle, KERNELS, kernel, &(struct entry){.name = name});
}

/* Kernels of different modules may share a name. Each keeps the layout that was the latest when it first had one. */
static const struct kernel_layout *settle_layout(struct entry *kernel) {
    const char *name = kernel->name;
    const struct kernel_layout *layout = kernel->layout;
    if (name) {
        kernel->hash = XXH3_64bits(name, strlen(name));
        kernel->name = NULL;
    }
    if (!layout || layout->name != kernel->hash)
        kernel->layout = layout = find_entry(by_name, LAYOUTS, kernel->hash)->layout;
    return layout && layout->name == kernel->hash ? layout : NULL;
}

void kernel_words_name(uint64_t kernel, const char *name) {
    struct entry entry = {.name = name};
    settle_layout(&entry);
    set_entry(by_handle, KERNELS, kernel, &entry);
}

void kernel_words_copy(uint64_t kernel, uint64_t other) {
    const struct entry *entry = find_entry(by_handle, KERNELS, other);
    set_entry(by_handle, KERNELS, kernel, entry->key == other ? entry : &(struct entry){0});
}

/* Launches */

static inline void add_words(struct recorded_launch *launch, uint64_t address, size_t size) {
    uint32_t count = launch->count;
    uint64_t word;
    for (uint64_t end = address + size;
         address + sizeof word <= end && count < LAUNCH_KERNEL_WORDS && peek_again(&word, address);
         address += sizeof word) {
        launch->kernel_words[count] = word;
        count += word >= LOWEST_ADDRESS && word < ADDRESS_LIMIT;
    }
    launch->count = count;
}

const struct kernel_layout *kernel_words_find(uint64_t kernel) {
    struct entry *entry = find_entry(by_handle, KERNELS, kernel);
    if (!kernel || entry->key != kernel)
        return NULL;
    const struct kernel_layout *layout = entry->layout;
    return layout && layout->name == entry->hash ? layout : settle_layout(entry);
}

void kernel_words_add(struct recorded_launch *launch, const struct kernel_layout *layout, uint64_t arguments) {
    uint64_t address;
    for (uint32_t i = 0; layout && i < layout->count; i++)
        if (peek_again(&address, arguments + layout->arguments[i].index * sizeof address))
            add_words(launch, address, layout->arguments[i].size);
}

void kernel_words_add_extra(struct recorded_launch *launch, uint64_t extra) {
    uint64_t words[4], size;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!peek_again(&words[i], extra + i * sizeof *words) || words[0] != EXTRA_BUFFER)
            return;
    if (words[2] == EXTRA_SIZE && peek_again(&size, words[3]))
        add_words(launch, words[1], MIN(size, LARGEST_ARGUMENT));
}
