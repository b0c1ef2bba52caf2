/* Markdown for a CI job's summary. Text from outside appears only as code: escapes don't stop GitHub from making
 * mentions, issue links and emoji out of plain text. */
#include "collector/json.h"
#include "collector/report/form.h"

#include <string.h>

/* GitHub drops a step's summary past 1 MiB, and the step may add more than this report. */
#define LARGEST_PAGE (768 * KIB)
#define LARGEST_SECTION (192 * KIB)

/* Renderers stop counting backticks at 80 or more, so a longer run could not be fenced in. */
enum { MOST_BACKTICKS = 32 };

enum setting { IN_BLOCK, IN_LINE, IN_CELL };

/* Returns the longest run of backticks. */
static size_t add_code(const char *code, enum setting setting, struct text *text) {
    size_t run = 0;
    size_t longest = 0;
    for (const char *at = code; *at; at++) {
        bool too_many = *at == '`' && run == MOST_BACKTICKS;
        run = *at == '`' && !too_many ? run + 1 : 0;
        longest = run > longest ? run : longest;
        /* Renderers differ on whether a pipe after two backslashes ends the cell. */
        if (setting == IN_CELL && *at == '|')
            text_print(text, "%s\\", at > code && at[-1] == '\\' ? " " : "");
        text_add(text, too_many ? "?" : *at == '\n' && setting != IN_BLOCK ? " " : at, 1);
    }
    return longest;
}

static void print_code(const char *code, enum setting setting, struct text *text) {
    struct text content = {0};
    char fence[MOST_BACKTICKS + 2] = "";
    size_t longest = add_code(*code ? code : "?", setting, &content);
    memset(fence, '`', setting == IN_BLOCK && longest < 3 ? 3 : longest + 1);
    const char *inside = text_string(&content);
    if (setting == IN_BLOCK)
        text_print(text, "%stext\n%s%s%s\n\n", fence, inside, inside[content.length - 1] == '\n' ? "" : "\n", fence);
    else
        text_print(text, "%s%s%s%s%s", fence, longest ? " " : "", inside, longest ? " " : "", fence);
    text_free(&content);
}

static void take_block(struct text *code, struct text *text) {
    if (code->length)
        print_code(text_string(code), IN_BLOCK, text);
    text_free(code);
}

static void print_title(const json_t *finding, enum setting setting, struct text *text) {
    struct text title = {0};
    facts_print_title(finding, &title);
    print_code(json_get_text(finding, "id"), setting, text);
    text_print(text, setting == IN_CELL ? " | " : " ");
    print_code(text_string(&title), setting, text);
    text_free(&title);
}

static void print_row(const json_t *summary, const json_t *finding, struct text *text) {
    (void)summary;
    text_print(text, "| %s%s | ", json_get_flag(finding, "known") ? "known" : "**new**",
               facts_is_injected(finding) ? ", injected" : "");
    print_title(finding, IN_CELL, text);
    text_print(text, " | %s | %s |\n", units_count(json_get_count(finding, "count")).text,
               facts_short_rate(finding).text);
}

static void print_details(const json_t *summary, const json_t *finding, struct text *text) {
    if (json_get_flag(finding, "known"))
        return;
    struct facts facts = {0};
    struct text block = {0};
    text_print(text, "### ");
    print_title(finding, IN_LINE, text);
    text_print(text, "\n\n");
    facts_of_finding(summary, finding, &facts);
    form_print_facts(&facts, 0, &block);
    take_block(&block, text);
    facts_free(&facts);
    text_print(&block, "%s", json_get_text(finding, "excerpt"));
    text_print(text, "%s", block.length ? "From the log:\n\n" : "");
    take_block(&block, text);
    facts_print_replay_command(summary, finding, &block);
    text_print(text, "%s", block.length ? "To replay it:\n\n" : "");
    take_block(&block, text);
}

/* Adds whole items until the text would pass `limit`. */
static void print_each(const json_t *summary, const json_t *items,
                       void (*print)(const json_t *, const json_t *, struct text *), size_t limit, struct text *text) {
    struct text piece = {0};
    JSON_EACH (item, items) {
        text_clear(&piece);
        print(summary, item, &piece);
        if (piece.length && text->length + piece.length > limit) {
            text_print(text, "\nThe rest is left out for its size: see `--format html`.\n");
            break;
        }
        text_add(text, text_string(&piece), piece.length);
    }
    text_free(&piece);
}

static void take_section(struct text *code, struct text *text) {
    if (code->length > LARGEST_SECTION / 2) {
        text_clear(code);
        text_print(code, "This part is left out for its size: see --format html.");
    }
    take_block(code, text);
}

static void print_head(const json_t *summary, struct text *text) {
    struct facts caveats = {0};
    struct text block = {0};
    text_print(text, "## hipshake: ");
    facts_print_verdict(summary, text);
    text_print(text, "\n\n");
    facts_of_caveats(summary, &caveats);
    ARRAY_EACH (caveat, caveats.list)
        text_print(text, "**%s.** %s\n\n", caveat->label, text_string(&caveat->text));
    facts_free(&caveats);
    form_print_run(summary, &block);
    take_section(&block, text);
    JSON_EACH (program, json_object_get(summary, "programs")) {
        facts_print_outcome(summary, program, &block);
        text_print(&block, "\n");
    }
    take_section(&block, text);
}

static void print_environment(const json_t *summary, struct text *text) {
    struct facts rows = {0};
    struct text block = {0};
    facts_of_environment(summary, &rows);
    ARRAY_EACH (row, rows.list)
        text_print(&block, "%-17s %s\n", row->label, text_string(&row->text));
    facts_free(&rows);
    if (!block.length)
        return;
    text_print(text, "\n### Environment\n\n");
    take_section(&block, text);
}

void form_print_markdown(const json_t *summary, struct text *text) {
    json_t *findings = facts_findings_in_order(summary);
    size_t start = text->length;
    print_head(summary, text);
    if (json_array_size(findings)) {
        text_print(text, "| State | Id | Finding | Hits | Rate |\n|---|---|---|--:|--:|\n");
        print_each(summary, findings, print_row, text->length + LARGEST_SECTION, text);
        text_print(text, "\n");
        print_each(summary, findings, print_details, start + LARGEST_PAGE, text);
    }
    print_environment(summary, text);
    json_decref(findings);
}
