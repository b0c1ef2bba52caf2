#include "softgpu/code_object.h"

#include "base/text.h"
#include "base/units.h"
#include "softgpu/activity.h"
#include "softgpu/allocations.h"
#include "softgpu/elf_symbols.h"

#include <msgpack.h>
#include <string.h>
#include <sys/param.h>

#define MAX_IMAGE (64 * GIB)

enum { METADATA_NOTE = 32 };

struct code_symbol *code_object_find(struct code_object *object, const char *name) {
    ARRAY_EACH (symbol, object->symbols)
        if (strcmp(symbol->name, name) == 0)
            return symbol;
    return NULL;
}

/* The value under that key if it has that type; else zeros, which read as 0 or as empty. */
static msgpack_object_union member(const msgpack_object *map, const char *key, msgpack_object_type type) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++) {
        const msgpack_object_kv *pair = &map->via.map.ptr[i];
        if (pair->key.type == MSGPACK_OBJECT_STR && pair->key.via.str.size == strlen(key) &&
            memcmp(pair->key.via.str.ptr, key, strlen(key)) == 0 && pair->val.type == type)
            return pair->val.via;
    }
    return (msgpack_object_union){.array = {0, NULL}};
}

/* The caller frees it. */
static char *string_member(const msgpack_object *map, const char *key) {
    msgpack_object_str string = member(map, key, MSGPACK_OBJECT_STR).str;
    char *copy = memory_new(string.size + (size_t)1, 1);
    return string.size ? memcpy(copy, string.ptr, string.size) : copy;
}

static void read_argument(struct code_signature *signature, const msgpack_object *argument) {
    char *kind = string_member(argument, ".value_kind");
    bool hidden = text_starts_with(kind, "hidden_");
    free(kind);
    if (hidden)
        return;
    if (signature->argument_count < KERNEL_MAX_ARGUMENTS)
        signature->arguments[signature->argument_count] =
            (struct range){member(argument, ".offset", MSGPACK_OBJECT_POSITIVE_INTEGER).u64,
                           member(argument, ".size", MSGPACK_OBJECT_POSITIVE_INTEGER).u64};
    signature->argument_count++;
}

static void read_kernel(struct code_object *object, const msgpack_object *kernel) {
    char *name = string_member(kernel, ".symbol");
    struct code_symbol *symbol = code_object_find(object, name);
    free(name);
    if (!symbol || symbol->kernel_name || !symbol->place.size)
        return;
    symbol->kernel_name = string_member(kernel, ".name");
    msgpack_object_array arguments = member(kernel, ".args", MSGPACK_OBJECT_ARRAY).array;
    for (uint32_t i = 0; i < arguments.size; i++)
        read_argument(&symbol->signature, &arguments.ptr[i]);
}

static bool read_metadata(struct code_object *object, const char *bytes, size_t size) {
    msgpack_unpacked metadata;
    msgpack_unpacked_init(&metadata);
    bool read = msgpack_unpack_next(&metadata, bytes, size, NULL) == MSGPACK_UNPACK_SUCCESS;
    msgpack_object_array kernels = member(&metadata.data, "amdhsa.kernels", MSGPACK_OBJECT_ARRAY).array;
    for (uint32_t i = 0; read && i < kernels.size; i++)
        read_kernel(object, &kernels.ptr[i]);
    msgpack_unpacked_destroy(&metadata);
    return read;
}

static bool read_notes(struct code_object *object, Elf *elf, const GElf_Phdr *segment) {
    Elf_Data *notes = elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name;
    size_t body;
    for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name, &body));)
        if (note.n_type == METADATA_NOTE && !read_metadata(object, (const char *)notes->d_buf + body, note.n_descsz))
            return false;
    return notes;
}

static void add_symbol(const char *name, const GElf_Sym *entry, void *context) {
    struct code_object *object = context;
    if (GELF_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_shndx != SHN_UNDEF)
        *ARRAY_PUSH(object->symbols) =
            (struct code_symbol){{(uint64_t)object->image + entry->st_value, entry->st_size}, memory_copy_string(name)};
}

/* 0 if a segment doesn't lie within the file. */
static uint64_t image_size(Elf *elf, size_t file_size) {
    uint64_t size = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_offset > file_size || segment.p_filesz > MIN(file_size - segment.p_offset, segment.p_memsz) ||
            segment.p_vaddr > MAX_IMAGE || segment.p_memsz > MAX_IMAGE)
            return 0;
        size = MAX(size, segment.p_vaddr + segment.p_memsz);
    }
    return size;
}

static hsa_status_t load(struct code_object *object, unsigned gpu, Elf *elf, const char *bytes, size_t size) {
    GElf_Ehdr header;
    uint64_t needed = gelf_getehdr(elf, &header) && header.e_machine == EM_AMDGPU ? image_size(elf, size) : 0;
    if (!needed)
        return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    object->image = allocations_make_image(gpu, needed);
    if (!object->image)
        return activity_out_of_resources();
    elf_symbols_each(elf, add_symbol, object);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD)
            memcpy(object->image + segment.p_vaddr, bytes + segment.p_offset, segment.p_filesz);
        if (segment.p_type == PT_NOTE && !read_notes(object, elf, &segment))
            return HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
    }
    return HSA_STATUS_SUCCESS;
}

hsa_status_t code_object_load(struct code_object *object, unsigned gpu, const void *bytes, size_t size) {
    /* libelf wants memory that is aligned and writable. */
    char *copy = memcpy(memory_new(size, 1), bytes, size);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(copy, size);
    hsa_status_t status = load(object, gpu, elf, copy, size);
    elf_end(elf);
    free(copy);
    if (status != HSA_STATUS_SUCCESS)
        code_object_unload(object);
    return status;
}

void code_object_unload(struct code_object *object) {
    ARRAY_EACH (symbol, object->symbols) {
        free(symbol->name);
        free(symbol->kernel_name);
    }
    ARRAY_FREE(object->symbols);
    hsa_amd_memory_pool_free(object->image);
    object->image = NULL;
}
