#include "stress/chaos/blocks.h"

#include "lib/base/file.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

/* Marks on the code's bytes. Each kind of block has the bit of its number. */
enum {
    AFTER_ATOMIC = 1 << BLOCKS_AFTER_ATOMICS,
    WANTED = 1 << BLOCKS_ALL,
    AFTER_CALL = 1 << BLOCKS_AFTER_CALLS,
    INSTRUCTION = 1 << BLOCK_KINDS,
};

/* .eh_frame_hdr, in the one encoding that linkers write. Offsets count from its start. */
struct unwind_table {
    unsigned char version, pointer_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;
    struct {
        int32_t function, frame;
    } entries[];
};

struct search {
    const char *library;
    struct blocks *blocks;
    const struct unwind_table *table;
};

static int look_at_library(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    if (!strstr(library->dlpi_name, search->library))
        return 0;
    for (const Elf64_Phdr *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
         segment++) {
        unsigned char *start = (unsigned char *)(library->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_GNU_EH_FRAME)
            search->table = (const struct unwind_table *)start;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_memsz > search->blocks->size)
            *search->blocks = (struct blocks){start, segment->p_memsz, (uint32_t)segment->p_vaddr};
    }
    return 1;
}

/* Only Zydis 4 has this macro. The version's own can't be used in a condition. */
#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE
#define WIDTH_64 ZYDIS_STACK_WIDTH_64
#define DECODE(decoder, ...) ZydisDecoderDecodeInstruction(decoder, NULL, __VA_ARGS__)
#else
#define WIDTH_64 ZYDIS_ADDRESS_WIDTH_64
#define DECODE ZydisDecoderDecodeBuffer
#endif

/* An exchange with memory needs no prefix. */
static bool is_atomic(const ZydisDecodedInstruction *instruction) {
    enum { REGISTER_OPERAND = 3 };
    return instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
           (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && instruction->attributes & ZYDIS_ATTRIB_HAS_MODRM &&
            instruction->raw.modrm.mod != REGISTER_OPERAND);
}

/* A block starts a function, is jumped to, or follows a jump or return. Only a function's own bytes are decoded, so
 * data between functions is never taken for code. */
static void mark_function(const struct blocks *blocks, const ZydisDecoder *decoder, size_t at, size_t end,
                          unsigned char *marks) {
    ZydisDecodedInstruction instruction;
    for (bool starts_block = true; at < end && ZYAN_SUCCESS(DECODE(decoder, blocks->code + at, end - at, &instruction));
         at += instruction.length) {
        ZydisMnemonic mnemonic = instruction.mnemonic;
        if (mnemonic == ZYDIS_MNEMONIC_INT3)
            continue;
        marks[at] |= INSTRUCTION;
        if (mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        marks[at] |= starts_block ? WANTED : 0;
        bool jumps = instruction.raw.imm[0].is_relative && mnemonic != ZYDIS_MNEMONIC_CALL;
        size_t destination = at + instruction.length + (size_t)instruction.raw.imm[0].value.s;
        if (jumps && destination < blocks->size)
            marks[destination] |= WANTED;
        if (at + instruction.length < end)
            marks[at + instruction.length] |=
                (is_atomic(&instruction) ? AFTER_ATOMIC : 0) | (mnemonic == ZYDIS_MNEMONIC_CALL ? AFTER_CALL : 0);
        starts_block = jumps || mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_RET;
    }
}

static ZydisDecoder new_decoder(void) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return decoder;
}

static void disassemble(struct blocks *blocks, enum block_kind kind, const struct unwind_table *table) {
    enum { LENGTH_IN_FRAME = 12 };
    ZydisDecoder decoder = new_decoder();
    unsigned char *marks = memory_new(blocks->size, 1);
    for (uint32_t i = 0; i < table->count; i++) {
        uint32_t length;
        size_t start = (size_t)((const unsigned char *)table + table->entries[i].function - blocks->code);
        memcpy(&length, (const char *)table + table->entries[i].frame + LENGTH_IN_FRAME, sizeof length);
        if (start < blocks->size && length <= blocks->size - start)
            mark_function(blocks, &decoder, start, start + length, marks);
    }
    for (size_t at = 0; at < blocks->size; at++)
        if (marks[at] & INSTRUCTION && marks[at] & 1 << kind)
            *ARRAY_PUSH(blocks->starts) = (uint32_t)at;
    free(marks);
}

static bool read_starts(struct blocks *blocks, const char *path) {
    struct text file = {0};
    if (!file_read(path, SIZE_MAX, &file, &(struct error){""})) {
        text_free(&file);
        return false;
    }
    blocks->starts.items = (uint32_t *)file.bytes;
    blocks->starts.count = blocks->starts.capacity = file.length / sizeof(uint32_t);
    return true;
}

bool blocks_find(struct blocks *blocks, enum block_kind kind, const char *library, uint64_t hash, const char *cache) {
    enum { UNSIGNED_4 = 0x03, RELATIVE_SIGNED_4 = 0x3b };
    static const char *const names[BLOCK_KINDS] = {"atomics", "blocks", "calls"};
    struct search search = {library, blocks};
    *blocks = (struct blocks){0};
    dl_iterate_phdr(look_at_library, &search);
    const struct unwind_table *table = search.table;
    if (!table || !blocks->code || table->count_encoding != UNSIGNED_4 || table->table_encoding != RELATIVE_SIGNED_4)
        return false;
    TEXT_SET(blocks->file, "%s/.%s-%016" PRIx64, cache, names[kind],
             hash ?: (uint64_t)XXH3_64bits(blocks->code, blocks->size));
    if (!*cache || !read_starts(blocks, blocks->file)) {
        disassemble(blocks, kind, table);
        if (*cache)
            file_write(blocks->file, blocks->starts.items, blocks->starts.count * sizeof(uint32_t),
                       &(struct error){""});
    }
    return blocks->starts.count > 0;
}

size_t blocks_index_at(const struct blocks *blocks, size_t offset) {
    size_t low = 0;
    for (size_t high = blocks->starts.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (blocks->starts.items[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < blocks->starts.count && blocks->starts.items[low] == offset ? low : SIZE_MAX;
}

bool blocks_make_writable(const struct blocks *blocks) {
    size_t slack = (size_t)blocks->code % (size_t)sysconf(_SC_PAGESIZE);
    return mprotect(blocks->code - slack, blocks->size + slack, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
}

bool blocks_read_branch(const struct blocks *blocks, size_t index, struct branch *branch) {
    ZydisDecoder decoder = new_decoder();
    ZydisDecodedInstruction instruction;
    size_t at = blocks->starts.items[index];
    size_t end = index + 1 < blocks->starts.count ? blocks->starts.items[index + 1] : blocks->size;
    *branch = (struct branch){{index + 1 < blocks->starts.count ? index + 1 : SIZE_MAX}};
    for (; at < end && ZYAN_SUCCESS(DECODE(&decoder, blocks->code + at, end - at, &instruction));
         at += instruction.length) {
        ZydisMnemonic mnemonic = instruction.mnemonic;
        int64_t immediate = instruction.raw.imm[0].size ? instruction.raw.imm[0].value.s : 0;
        if (mnemonic == ZYDIS_MNEMONIC_JMP || mnemonic == ZYDIS_MNEMONIC_RET)
            return false;
        if (mnemonic == ZYDIS_MNEMONIC_CMP || mnemonic == ZYDIS_MNEMONIC_TEST)
            branch->constant = immediate;
        if (instruction.raw.imm[0].is_relative && mnemonic != ZYDIS_MNEMONIC_CALL) {
            branch->ways[1] = blocks_index_at(blocks, at + instruction.length + (size_t)immediate);
            return true;
        }
    }
    return false;
}
