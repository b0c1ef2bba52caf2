/* Writes a code object with any kernel's name and argument count, so that the tests need no GPU compiler. */
#include "lib/base/text.h"
#include "tests/softgpu/gpu.h"

#include <elf.h>
#include <msgpack.h>

enum { METADATA_NOTE = 32 };

/* As ROCr's loader leaves one in memory. */
struct file {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    Elf64_Dyn dynamic[3];
    Elf64_Sym symbol;
    char name[64];
    char descriptor[64];
    Elf64_Nhdr note;
    char note_name[8];
    char metadata[2048];
};

static void pack_string(msgpack_packer *packer, const char *string) {
    msgpack_pack_str(packer, strlen(string));
    msgpack_pack_str_body(packer, string, strlen(string));
}

static void pack_argument(msgpack_packer *packer, const char *kind, unsigned offset, unsigned size) {
    msgpack_pack_map(packer, 3);
    pack_string(packer, ".value_kind");
    pack_string(packer, kind);
    pack_string(packer, ".offset");
    msgpack_pack_uint32(packer, offset);
    pack_string(packer, ".size");
    msgpack_pack_uint32(packer, size);
}

static void pack_kernel(msgpack_packer *packer, const struct gpu_kernel *kernel, const char *symbol) {
    msgpack_pack_map(packer, 3);
    pack_string(packer, ".name");
    pack_string(packer, kernel->name);
    pack_string(packer, ".symbol");
    pack_string(packer, symbol);
    pack_string(packer, ".args");
    msgpack_pack_array(packer, kernel->arguments + 1);
    unsigned offset = 0;
    for (unsigned i = 0; i < kernel->arguments; i++) {
        unsigned size = kernel->first_vector && i >= kernel->first_vector ? 32 : 8;
        pack_argument(packer, "by_value", offset, size);
        offset += size;
    }
    pack_argument(packer, "hidden_none", offset, 8);
}

static int add_metadata(void *context, const char *bytes, size_t length) {
    struct file *file = context;
    assert_true(file->note.n_descsz + length <= sizeof file->metadata);
    memcpy(file->metadata + file->note.n_descsz, bytes, length);
    file->note.n_descsz += length;
    return 0;
}

static const struct file empty_file = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = EM_AMDGPU,
               .e_version = EV_CURRENT,
               .e_phoff = offsetof(struct file, segments),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 2},
    .segments = {{.p_type = PT_DYNAMIC, .p_vaddr = offsetof(struct file, dynamic)},
                 {.p_type = PT_NOTE,
                  .p_vaddr = offsetof(struct file, note),
                  .p_filesz = sizeof(struct file) - offsetof(struct file, note)}},
    .dynamic = {{DT_SYMTAB, {offsetof(struct file, symbol)}}, {DT_STRTAB, {offsetof(struct file, name)}}},
    .symbol = {.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), .st_value = offsetof(struct file, descriptor)},
    .note = {.n_namesz = sizeof "AMDGPU", .n_type = METADATA_NOTE},
    .note_name = "AMDGPU",
};

uint64_t gpu_load(const struct gpu_kernel *kernel) {
    struct file *file = (struct file *)gpu_allocate(0, sizeof *file);
    *file = empty_file;
    TEXT_SET(file->name, "%s.kd", kernel->name);
    msgpack_packer packer;
    msgpack_packer_init(&packer, file, add_metadata);
    msgpack_pack_map(&packer, 1);
    pack_string(&packer, "amdhsa.kernels");
    msgpack_pack_array(&packer, 1);
    pack_kernel(&packer, kernel, file->name);
    return (uint64_t)file->descriptor;
}
