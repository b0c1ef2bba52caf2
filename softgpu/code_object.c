#include "softgpu/code_object.h"

#include "lib/base/text.h"
#include "softgpu/card.h"
#include "softgpu/page_table.h"

#include <elf.h>
#include <msgpack.h>
#include <string.h>
#include <sys/param.h>

enum { METADATA_NOTE = 32 };

/* From a code object's start to the end of the memory that holds it. The program may have overwritten any of it. */
struct image {
    const unsigned char *bytes;
    uint64_t address, size;
};

/* Null unless all of it lies within the image. */
static const void *part(const struct image *image, uint64_t offset, uint64_t size) {
    return offset <= image->size && size <= image->size - offset ? image->bytes + offset : NULL;
}

static bool read_part(const struct image *image, uint64_t offset, void *copy, size_t size) {
    const void *bytes = part(image, offset, size);
    return bytes && memcpy(copy, bytes, size);
}

static bool find_image(unsigned gpu, uint64_t descriptor, struct image *image) {
    for (image->address = descriptor - descriptor % CARD_PAGE;; image->address -= CARD_PAGE) {
        image->size = INT64_MAX;
        image->bytes = page_table_translate(gpu, image->address, &image->size, RIGHT_TO_READ);
        if (!image->bytes || image->size <= descriptor - image->address)
            return false;
        if (memcmp(image->bytes, ELFMAG, SELFMAG) == 0)
            return true;
    }
}

static bool find_segment(const struct image *image, uint32_t type, unsigned *index, Elf64_Phdr *segment) {
    Elf64_Ehdr header;
    if (!read_part(image, 0, &header, sizeof header))
        return false;
    while (*index < header.e_phnum &&
           read_part(image, header.e_phoff + (*index)++ * sizeof *segment, segment, sizeof *segment))
        if (segment->p_type == type)
            return true;
    return false;
}

static uint64_t dynamic_value(const struct image *image, int64_t tag) {
    Elf64_Phdr segment;
    Elf64_Dyn entry;
    if (!find_segment(image, PT_DYNAMIC, &(unsigned){0}, &segment))
        return 0;
    for (uint64_t at = segment.p_vaddr; read_part(image, at, &entry, sizeof entry) && entry.d_tag; at += sizeof entry)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

/* Nothing says how many symbols there are, but the linker puts their names after them. */
static bool find_symbol(const struct image *image, uint64_t offset, msgpack_object_str *name) {
    uint64_t names = dynamic_value(image, DT_STRTAB);
    Elf64_Sym symbol;
    for (uint64_t at = dynamic_value(image, DT_SYMTAB); at < names && read_part(image, at, &symbol, sizeof symbol);
         at += sizeof symbol) {
        name->ptr = part(image, names + symbol.st_name, 1);
        if (symbol.st_value == offset && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && name->ptr) {
            name->size = (uint32_t)strnlen(name->ptr, image->size - names - symbol.st_name);
            return true;
        }
    }
    return false;
}

static bool is_same(msgpack_object_str a, msgpack_object_str b) {
    return a.size == b.size && (!a.size || memcmp(a.ptr, b.ptr, a.size) == 0);
}

/* The value under that key if it has that type; else zeros, which read as 0 or as empty. */
static msgpack_object_union member(const msgpack_object *map, const char *key, msgpack_object_type type) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (pair->key.type == MSGPACK_OBJECT_STR && pair->val.type == type &&
            is_same(pair->key.via.str, (msgpack_object_str){(uint32_t)strlen(key), key}))
            return pair->val.via;
    }
    return (msgpack_object_union){.array = {0, NULL}};
}

static void read_argument(struct code_kernel *kernel, const msgpack_object *argument) {
    static const msgpack_object_str hidden = {sizeof "hidden_" - 1, "hidden_"};
    msgpack_object_str kind = member(argument, ".value_kind", MSGPACK_OBJECT_STR).str;
    if (is_same((msgpack_object_str){MIN(kind.size, hidden.size), kind.ptr}, hidden))
        return;
    if (kernel->argument_count < KERNEL_MAX_ARGUMENTS)
        kernel->arguments[kernel->argument_count] =
            (struct range){member(argument, ".offset", MSGPACK_OBJECT_POSITIVE_INTEGER).u64,
                           member(argument, ".size", MSGPACK_OBJECT_POSITIVE_INTEGER).u64};
    kernel->argument_count++;
}

static bool read_kernel(const msgpack_object *entry, msgpack_object_str symbol, struct code_kernel *kernel) {
    msgpack_object_str name = member(entry, ".name", MSGPACK_OBJECT_STR).str;
    msgpack_object_array arguments = member(entry, ".args", MSGPACK_OBJECT_ARRAY).array;
    if (!name.size || !is_same(member(entry, ".symbol", MSGPACK_OBJECT_STR).str, symbol))
        return false;
    *kernel = (struct code_kernel){""};
    TEXT_SET(kernel->name, "%.*s", (int)MIN(name.size, sizeof kernel->name), name.ptr);
    for (uint32_t i = 0; i < arguments.size; i++)
        read_argument(kernel, &arguments.ptr[i]);
    return true;
}

static bool read_metadata(const char *bytes, size_t size, msgpack_object_str symbol, struct code_kernel *kernel) {
    msgpack_unpacked metadata;
    msgpack_unpacked_init(&metadata);
    bool found = false;
    if (bytes && msgpack_unpack_next(&metadata, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS) {
        msgpack_object_array kernels = member(&metadata.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY).array;
        for (uint32_t i = 0; !found && i < kernels.size; i++)
            found = read_kernel(&kernels.ptr[i], symbol, kernel);
    }
    msgpack_unpacked_destroy(&metadata);
    return found;
}

static bool read_notes(const struct image *image, const Elf64_Phdr *segment, msgpack_object_str symbol,
                       struct code_kernel *kernel) {
    Elf64_Nhdr note;
    for (uint64_t at = segment->p_vaddr;
         at - segment->p_vaddr < segment->p_filesz && read_part(image, at, &note, sizeof note);
         at += card_round_up(note.n_descsz, 4)) {
        at += sizeof note + card_round_up(note.n_namesz, 4);
        if (note.n_type == METADATA_NOTE &&
            read_metadata(part(image, at, note.n_descsz), note.n_descsz, symbol, kernel))
            return true;
    }
    return false;
}

bool code_object_identify(unsigned gpu, uint64_t descriptor, struct code_kernel *kernel) {
    struct image image;
    msgpack_object_str symbol;
    Elf64_Phdr segment;
    if (!find_image(gpu, descriptor, &image) || !find_symbol(&image, descriptor - image.address, &symbol))
        return false;
    for (unsigned index = 0; find_segment(&image, PT_NOTE, &index, &segment);)
        if (read_notes(&image, &segment, symbol, kernel))
            return true;
    return false;
}
