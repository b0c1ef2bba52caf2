#include "collector/coverage/result.h"

#include "collector/coverage/reasons.h"
#include "collector/json.h"
#include "collector/report/clean.h"
#include "collector/run/folder.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

const struct figure_row figure_rows[FIGURES] = {
    [FIGURE_FUNCTIONS] = {"functions", "Exported functions"},
    [FIGURE_OPERATIONS] = {"operations", "Operations"},
    [FIGURE_RULES] = {"rules", "Rules"},
    [FIGURE_BLOCKS] = {"blocks", "Blocks of HIP"},
    [FIGURE_ROCR_BLOCKS] = {"rocr_blocks", "Blocks of ROCr"},
};

static bool parse_floor(char *text, struct floors *floors, struct error *error) {
    const char *name = strsep(&text, "=");
    for (enum figure figure = 0; text && figure < FIGURES; figure++)
        if (strcmp(name, figure_rows[figure].key) == 0)
            return units_parse_count(text, 1, UINT32_MAX, &floors->least[figure], error);
    return error_set(
        error, "'%s' is not NAME=COUNT, with a NAME of functions, operations, rules, blocks or rocr_blocks", name);
}

bool floors_parse(const char *text, struct floors *floors, struct error *error) {
    char *copy = memory_copy_string(text);
    bool good = true;
    for (char *rest = copy; good && rest;)
        good = parse_floor(strsep(&rest, ","), floors, error);
    free(copy);
    return good;
}

static json_t *add_item(json_t *result, enum figure which, const char *name, bool is_reached) {
    json_t *figure = json_need_object(result, figure_rows[which].key), *item = json_object();
    json_add_count(figure, "reached", is_reached);
    json_add_count(figure, "in_all", 1);
    json_set_text(item, "name", name);
    json_set_flag(item, "reached", is_reached);
    json_array_append_new(json_need_array(figure, "items"), item);
    return item;
}

static void add_functions(json_t *result, json_t *functions) {
    const char *name;
    json_t *state;
    json_object_foreach (functions, name, state) {
        const struct function_reason *reason = function_reason_find(name);
        json_t *item = add_item(result, FIGURE_FUNCTIONS, name, json_integer_value(state) == FUNCTION_REACHED);
        if (json_integer_value(state) == FUNCTION_CALLABLE)
            json_set_text(item, "reason", "hipshake can call it, but no program here did.");
        if (json_integer_value(state) == FUNCTION_UNUSED)
            json_set_text(item, "reason", reason ? reason->text : REASON_NO_OPERATION);
    }
}

static void add_operations(json_t *result, const uint64_t calls[OP_COUNT]) {
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (operation_get(op)->family != FAMILY_CONTROL)
            json_set_count(add_item(result, FIGURE_OPERATIONS, operation_get(op)->name, calls[op]), "calls", calls[op]);
}

static int by_id(const void *left, const void *right) {
    return strcmp(rule_get(*(const enum rule_id *)left)->id, rule_get(*(const enum rule_id *)right)->id);
}

/* No call comes under a rule that has a `cause`, so such a rule is not counted. */
static void add_rules(json_t *result, const bool reached[RULE_COUNT]) {
    enum rule_id sorted[RULE_COUNT];
    size_t count = 0;
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (reached[rule] || !rule_get(rule)->cause)
            sorted[count++] = rule;
    qsort(sorted, count, sizeof *sorted, by_id);
    for (const enum rule_id *rule = sorted; rule < sorted + count; rule++)
        json_set_text(add_item(result, FIGURE_RULES, rule_get(*rule)->id, reached[*rule]), "situation",
                      rule_get(*rule)->situation);
}

struct function_blocks {
    struct code_function function;
    size_t in_all, reached, at_start;
};

static size_t left_in(const struct function_blocks *counts) {
    return counts->in_all - counts->reached - counts->at_start;
}

static int by_most_left(const void *left, const void *right) {
    const struct function_blocks *one = left, *other = right;
    if (left_in(one) != left_in(other))
        return left_in(one) < left_in(other) ? 1 : -1;
    return (one->function.offset > other->function.offset) - (one->function.offset < other->function.offset);
}

static json_t *describe_function(const struct function_blocks *counts) {
    char offset[16];
    TEXT_SET(offset, "+0x%" PRIx32, counts->function.offset);
    char *name = symbols_demangle(counts->function.name ?: offset);
    json_t *item = json_object();
    json_set_text(item, "name", name);
    json_set_address(item, "offset", counts->function.offset);
    json_set_count(item, "reached", counts->reached);
    json_set_count(item, "at_start", counts->at_start);
    json_set_count(item, "in_all", counts->in_all);
    free(name);
    return item;
}

/* A block belongs to the last function that starts at or before it. */
static void add_blocks_by_function(json_t *figure, struct symbols *symbols, const struct coverage_blocks *blocks) {
    struct code_functions functions = symbols_functions(symbols);
    size_t count = functions.list.count;
    struct function_blocks *all = memory_new(count + 1, sizeof *all);
    for (size_t i = 0; i < count; i++) {
        size_t end = coverage_blocks_before(blocks, i + 1 < count ? functions.list.items[i + 1].offset : UINT32_MAX);
        all[i].function = functions.list.items[i];
        for (size_t at = coverage_blocks_before(blocks, all[i].function.offset); at < end; at++) {
            all[i].in_all++;
            all[i].reached += (blocks->list.items[at].marks & BLOCK_REACHED) != 0;
            all[i].at_start += blocks->list.items[at].marks == BLOCK_AT_START;
        }
    }
    qsort(all, count, sizeof *all, by_most_left);
    for (size_t i = 0; i < count; i++)
        if (all[i].in_all)
            json_array_append_new(json_need_array(figure, "items"), describe_function(&all[i]));
    free(all);
    ARRAY_FREE(functions.list);
}

static void add_blocks(json_t *result, struct united *united, enum fuzz_library library) {
    const struct coverage_blocks *blocks = &united->coverage.libraries[library];
    const char *name = coverage_libraries[library].name;
    if (!blocks->list.count && !united->blocks_in_all[library])
        return;
    json_t *figure = json_need_object(result, coverage_libraries[library].key);
    size_t reached = coverage_count(blocks, BLOCK_REACHED);
    json_set_count(figure, "reached", MAX(reached, united->most_blocks[library]));
    json_set_count(figure, "in_all", blocks->list.count ?: united->blocks_in_all[library]);
    if (reached < united->most_blocks[library])
        united_remark(united, "The blocks of %s are the count of one run, which doesn't say which they all were.",
                      name);
    if (!blocks->list.count)
        return;
    json_set_count(figure, "at_start", coverage_count(blocks, BLOCK_REACHED | BLOCK_AT_START) - reached);
    struct error error;
    struct symbols *symbols = united_open_library(united, library, &error);
    if (symbols)
        add_blocks_by_function(figure, symbols, blocks);
    else
        united_remark(united, "The blocks of %s are not shown by function, because %s.", name, error.message);
    symbols_close(symbols);
}

json_t *result_make(struct united *united, const struct floors *floors) {
    static const char *const copied[] = {"backend", "runtime", "device"};
    json_t *result =
        json_pack("{sissss}", "format", FOLDER_FORMAT, "hipshake", HIPSHAKE_VERSION, "command", "coverage");
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_object_set(result, copied[i], json_object_get(united->first, copied[i]));
    json_object_set(result, "runs", united->runs);
    add_functions(result, united->coverage.functions);
    add_operations(result, united->calls);
    if (united->has_rules)
        add_rules(result, united->coverage.rules);
    for (enum fuzz_library library = 0; library < FUZZ_LIBRARIES; library++)
        add_blocks(result, united, library);
    if (!json_object_get(result, "blocks"))
        united_remark(united, "Blocks are measured only on HIP, with breakpoints, by fuzz or for a corpus.");
    json_object_set(result, "remarks", united->remarks);
    for (enum figure figure = 0; figure < FIGURES; figure++)
        if (floors->least[figure])
            json_set_count(json_need_object(result, "floors"), figure_rows[figure].key, floors->least[figure]);
    return result;
}

enum floors_verdict result_judge(const json_t *result, struct text *why) {
    enum floors_verdict verdict = FLOORS_MET;
    for (const struct figure_row *row = figure_rows; row < figure_rows + FIGURES; row++) {
        const json_t *figure = json_object_get(result, row->key);
        uint64_t least = json_get_count(json_object_get(result, "floors"), row->key);
        if (json_get_count(figure, "reached") >= least)
            continue;
        text_print(why, "%sThe floor %s=%" PRIu64, why->length ? " " : "", row->key, least);
        if (figure)
            text_print(why, " is missed by %s.", units_count(least - json_get_count(figure, "reached")).text);
        else
            text_print(why, " can't be checked, because that was not measured.");
        verdict = MAX(verdict, figure ? FLOORS_MISSED : FLOORS_UNMEASURED);
    }
    return verdict;
}

void result_print_figure(const json_t *figure, struct text *text) {
    uint64_t reached = json_get_count(figure, "reached"), in_all = json_get_count(figure, "in_all");
    if (in_all)
        text_print(text, "%s of %s (%.1f%%)", units_count(reached).text, units_count(in_all).text,
                   100 * (double)reached / (double)in_all);
    else
        text_print(text, "not measured");
}

void result_print(const json_t *result, enum report_format format, struct text *text) {
    if (format == REPORT_JSON) {
        report_print(result, format, text);
        return;
    }
    json_t *clean = clean_copy(result);
    (format == REPORT_HTML ? result_print_html : result_print_text)(clean, text);
    json_decref(clean);
}
