#include "collector/coverage/record.h"

#include "collector/coverage/symbols.h"
#include "collector/json.h"
#include "collector/run/folder.h"
#include "lib/base/file.h"

#include <inttypes.h>
#include <string.h>

const struct coverage_library coverage_libraries[FUZZ_LIBRARIES] = {
    [FUZZ_HIP] = {"HIP", "blocks", "blocks_in_all"}, [FUZZ_ROCR] = {"ROCr", "rocr_blocks", "rocr_blocks_in_all"}};

static const char *const state_names[FUNCTION_STATES] = {"unused", "callable", "reached"};

/* The file has these three lists of each library's blocks. The first is of them all. */
static const struct {
    const char *name;
    unsigned char mark;
} block_lists[] = {{"all", 0}, {"reached", BLOCK_REACHED}, {"at_start", BLOCK_AT_START}};

void coverage_add_journal(struct coverage *coverage, const struct journal *journal) {
    function_use_unite(&coverage->use, &journal->functions);
    for (const struct journal_thread *thread = journal->threads; thread < journal->threads + journal->thread_count;
         thread++) {
        const unsigned char *reached = (const unsigned char *)thread->rules_reached; /* it may hold any byte */
        for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
            coverage->rules[rule] |= reached[rule] != 0;
    }
}

static void take_starts(struct coverage_blocks *blocks, const struct fuzz_coverage *shared) {
    struct text file = {0};
    char path[PATH_MAX];
    TEXT_SET(path, "%.*s", (int)sizeof shared->starts_file - 1, shared->starts_file);
    if (file_read(path, FUZZ_MAX_BLOCKS * sizeof(uint32_t), &file, &(struct error){""}) &&
        file.length == shared->in_all * sizeof(uint32_t))
        for (size_t i = 0; i < file.length / sizeof(uint32_t); i++)
            ARRAY_PUSH(blocks->list)->offset = shared->code_offset + ((const uint32_t *)file.bytes)[i];
    text_free(&file);
}

void coverage_add_fuzzing(struct coverage *coverage, const struct fuzz_state *state) {
    function_use_unite(&coverage->use, &state->functions);
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        coverage->rules[rule] |= state->rules_reached[rule];
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++) {
        const struct fuzz_coverage *shared = &state->coverage[library];
        struct coverage_blocks *blocks = &coverage->libraries[library];
        if (!blocks->list.count && shared->in_all)
            take_starts(blocks, shared);
        for (size_t i = 0; blocks->list.count == shared->in_all && i < blocks->list.count; i++)
            blocks->list.items[i].marks |= shared->blocks[i] & (BLOCK_REACHED | BLOCK_AT_START);
    }
}

size_t coverage_count(const struct coverage_blocks *blocks, unsigned marks) {
    size_t count = 0;
    ARRAY_EACH (block, blocks->list)
        count += (block->marks & marks) != 0;
    return count;
}

size_t coverage_blocks_before(const struct coverage_blocks *blocks, uint32_t offset) {
    size_t low = 0;
    for (size_t high = blocks->list.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (blocks->list.items[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct coverage_block *block_at(const struct coverage_blocks *blocks, uint32_t offset) {
    size_t index = coverage_blocks_before(blocks, offset);
    return index < blocks->list.count && blocks->list.items[index].offset == offset ? &blocks->list.items[index] : NULL;
}

void coverage_add_point(struct coverage *coverage, uint64_t elapsed, uint64_t programs) {
    json_t *point = json_object();
    json_set_seconds(point, "seconds", (int64_t)elapsed);
    json_set_count(point, "programs", programs);
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        if (coverage->libraries[library].list.count)
            json_set_count(point, coverage_libraries[library].key,
                           coverage_count(&coverage->libraries[library], BLOCK_REACHED));
    coverage->curve = coverage->curve ?: json_array();
    json_array_append_new(coverage->curve, point);
}

static void raise_function(struct coverage *coverage, const char *name, enum function_state state) {
    coverage->functions = coverage->functions ?: json_object();
    if (state >= json_get_count(coverage->functions, name))
        json_set_count(coverage->functions, name, state);
}

/* A function is reached if a process called it, or if the breakpoint at its entry was hit. */
static bool name_functions(struct coverage *coverage, const char *library, struct error *error) {
    struct symbols *symbols = symbols_open(library, error);
    if (!symbols)
        return false;
    struct code_functions exported = symbols_exported(symbols);
    ARRAY_EACH (function, exported.list) {
        const struct coverage_block *entry = block_at(&coverage->libraries[FUZZ_HIP], function->offset);
        enum function_state state = FUNCTION_UNUSED;
        if (function_set_has(&coverage->use.callable, function->offset))
            state = FUNCTION_CALLABLE;
        if (function_set_has(&coverage->use.called, function->offset) || (entry && entry->marks))
            state = FUNCTION_REACHED;
        raise_function(coverage, function->name, state);
    }
    ARRAY_FREE(exported.list);
    symbols_close(symbols);
    return true;
}

/* Each offset is given as its distance from the one before, which takes a fifth of the room. */
static json_t *describe_blocks(const struct coverage_blocks *blocks) {
    json_t *lists = json_object();
    for (size_t i = 0; i < COUNT_OF(block_lists); i++) {
        struct text gaps = {0};
        uint32_t last = 0;
        ARRAY_EACH (block, blocks->list)
            if ((block->marks & block_lists[i].mark) == block_lists[i].mark) {
                text_print(&gaps, "%s%" PRIx32, gaps.length ? " " : "", block->offset - last);
                last = block->offset;
            }
        json_object_set_new(lists, block_lists[i].name, json_string(text_string(&gaps)));
        text_free(&gaps);
    }
    return lists;
}

static json_t *describe(const struct coverage *coverage) {
    json_t *record = json_pack("{sis[]s{}}", "format", FOLDER_FORMAT, "rules", "functions"), *state;
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (coverage->rules[rule])
            json_array_append_new(json_object_get(record, "rules"), json_string(rule_get(rule)->id));
    const char *name;
    json_object_foreach (coverage->functions, name, state)
        json_set_text(json_object_get(record, "functions"), name, state_names[json_integer_value(state)]);
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        if (coverage->libraries[library].list.count)
            json_object_set_new(record, coverage_libraries[library].key,
                                describe_blocks(&coverage->libraries[library]));
    if (coverage->curve)
        json_object_set(record, "curve", coverage->curve);
    return record;
}

static void name_file(const char *folder, char path[PATH_MAX]) {
    text_format(path, PATH_MAX, "%s/" COVERAGE_FILE, folder);
}

bool coverage_write(struct coverage *coverage, const char *folder, const char *library, struct error *error) {
    if (!name_functions(coverage, library, error))
        return false;
    char path[PATH_MAX];
    struct text text = {0};
    json_t *record = describe(coverage);
    json_print_line(record, &text);
    json_decref(record);
    name_file(folder, path);
    bool done = file_write(path, text.bytes, text.length, error);
    text_free(&text);
    return done;
}

bool coverage_is_in(const char *folder) {
    char path[PATH_MAX];
    name_file(folder, path);
    return file_exists(path);
}

/* False if the offsets don't rise, or if the list has anything but numbers. */
static bool read_offsets(const char *gaps, struct coverage_blocks *blocks) {
    for (uint64_t offset = 0; *gaps;) {
        char *end;
        uint64_t gap = strtoull(gaps, &end, 16);
        if (!gap || gap > UINT32_MAX - offset || blocks->list.count == FUZZ_MAX_BLOCKS)
            return false;
        offset += gap;
        ARRAY_PUSH(blocks->list)->offset = (uint32_t)offset;
        gaps = end;
    }
    return true;
}

/* The first record that has the library says which blocks there are. */
static bool read_blocks(struct coverage_blocks *blocks, const json_t *lists) {
    bool good = blocks->list.count || read_offsets(json_get_text(lists, block_lists[0].name), blocks);
    for (size_t i = 1; good && i < COUNT_OF(block_lists); i++) {
        struct coverage_blocks marked = {0};
        good = read_offsets(json_get_text(lists, block_lists[i].name), &marked);
        ARRAY_EACH (one, marked.list) {
            struct coverage_block *block = block_at(blocks, one->offset);
            if (block)
                block->marks |= block_lists[i].mark;
            good &= block != NULL;
        }
        ARRAY_FREE(marked.list);
    }
    return good;
}

static bool unite(struct coverage *coverage, const json_t *record) {
    json_t *functions = json_object_get(record, "functions"), *value;
    bool good = json_is_object(functions) && json_is_array(json_object_get(record, "rules"));
    JSON_EACH (rule, json_object_get(record, "rules"))
        coverage->rules[rule_find(json_string_value(rule) ?: "")] = true;
    const char *name;
    json_object_foreach (functions, name, value)
        for (enum function_state state = 0; state < FUNCTION_STATES; state++)
            if (json_has_text(functions, name, state_names[state]))
                raise_function(coverage, name, state);
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        good = good &&
               read_blocks(&coverage->libraries[library], json_object_get(record, coverage_libraries[library].key));
    json_t *curve = json_object_get(record, "curve");
    json_decref(coverage->curve);
    coverage->curve = json_is_array(curve) ? json_incref(curve) : NULL;
    return good;
}

bool coverage_read(struct coverage *coverage, const char *folder, struct error *error) {
    char path[PATH_MAX];
    struct text text = {0};
    name_file(folder, path);
    bool good = file_read(path, 64 * MIB, &text, error);
    json_t *record = json_loadb(text_string(&text), text.length, 0, NULL);
    good = good && folder_check_format(record, path, error) &&
           (unite(coverage, record) || error_set(error, "%s is damaged: remove it to use the rest of the run", path));
    json_decref(record);
    text_free(&text);
    return good;
}

void coverage_free(struct coverage *coverage) {
    json_decref(coverage->functions);
    json_decref(coverage->curve);
    coverage->functions = coverage->curve = NULL;
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        ARRAY_FREE(coverage->libraries[library].list);
}
