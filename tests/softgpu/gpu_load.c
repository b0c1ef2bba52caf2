/* Writes a code object with any kernel names and argument counts, so that the tests need no GPU compiler. */
#include "base/text.h"
#include "tests/softgpu/gpu.h"

#include <elf.h>
#include <msgpack.h>

enum { MAX_KERNELS = 4, NAME_SIZE = 64, DESCRIPTOR_SIZE = 64, METADATA_NOTE = 32 };

struct file {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    Elf64_Shdr sections[3];
    Elf64_Sym symbols[MAX_KERNELS];
    char names[MAX_KERNELS][NAME_SIZE];
    char descriptors[MAX_KERNELS][DESCRIPTOR_SIZE];
    Elf64_Nhdr note;
    char note_name[8];
    char metadata[4096];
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
               .e_phnum = 2,
               .e_shoff = offsetof(struct file, sections),
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = 3},
    .segments = {{.p_type = PT_LOAD, .p_filesz = sizeof(struct file), .p_memsz = sizeof(struct file)},
                 {.p_type = PT_NOTE,
                  .p_offset = offsetof(struct file, note),
                  .p_filesz = sizeof(struct file) - offsetof(struct file, note)}},
    .sections = {{0},
                 {.sh_type = SHT_DYNSYM,
                  .sh_offset = offsetof(struct file, symbols),
                  .sh_size = sizeof empty_file.symbols,
                  .sh_link = 2},
                 {.sh_type = SHT_STRTAB,
                  .sh_offset = offsetof(struct file, names),
                  .sh_size = sizeof empty_file.names}},
    .note = {.n_namesz = sizeof "AMDGPU", .n_type = METADATA_NOTE},
    .note_name = "AMDGPU",
};

hsa_executable_t gpu_load(const struct gpu_kernel *kernels, size_t count) {
    assert_true(count <= MAX_KERNELS);
    struct file file = empty_file;
    msgpack_packer packer;
    msgpack_packer_init(&packer, &file, add_metadata);
    msgpack_pack_map(&packer, 1);
    pack_string(&packer, "amdhsa.kernels");
    msgpack_pack_array(&packer, count);
    for (size_t i = 0; i < count; i++) {
        TEXT_SET(file.names[i], "%s.kd", kernels[i].name);
        file.symbols[i] = (Elf64_Sym){.st_name = i * NAME_SIZE,
                                      .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                                      .st_shndx = 1,
                                      .st_value = offsetof(struct file, descriptors) + i * DESCRIPTOR_SIZE,
                                      .st_size = DESCRIPTOR_SIZE};
        pack_kernel(&packer, &kernels[i], file.names[i]);
    }
    hsa_code_object_reader_t reader = {0};
    hsa_executable_t executable = {0};
    assert_ok(hsa_code_object_reader_create_from_memory(&file, sizeof file, &reader));
    assert_ok(hsa_executable_create_alt(HSA_PROFILE_FULL, 0, NULL, &executable));
    assert_ok(hsa_executable_load_agent_code_object(executable, gpu_agent(1), reader, NULL, NULL));
    assert_ok(hsa_executable_freeze(executable, NULL));
    assert_ok(hsa_code_object_reader_destroy(reader));
    return executable;
}
