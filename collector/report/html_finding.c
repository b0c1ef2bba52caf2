/* The table of findings, and a section for each with its evidence. */
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/report/clean.h"
#include "collector/report/html.h"
#include "collector/report/markup.h"
#include "collector/report/run_file.h"

#include <string.h>

#define LONGEST_QUOTE (6 * KIB)
#define LARGEST_TIMELINE (8 * MIB)
/* Past either, the findings that remain only name their files. */
#define LARGEST_PAGE (12 * MIB)
#define MOST_READ (64 * MIB)

enum { OPEN_SECTIONS = 5, MOST_SOURCES = 100 };

struct page {
    const json_t *summary;
    struct text *text;
    size_t bytes_read;
};

/* A fact is worded to stand alone, so it may begin with its own label. */
static const char *after_label(const struct fact *row) {
    const char *words = text_string(&row->text);
    size_t length = strlen(row->label), gap = text_starts_with(words, row->label) ? strspn(words + length, ":, ") : 0;
    return gap ? words + length + gap : words;
}

void html_take_rows(struct facts *rows, struct text *text) {
    text_print(text, "<dl>");
    ARRAY_EACH (row, rows->list) {
        bool goes_on = row > rows->list.items && strcmp(row[-1].label, row->label) == 0;
        markup_add(text, "<dt>", goes_on ? "" : row->label, "");
        markup_add(text, "<dd>", after_label(row), "</dd>\n");
    }
    text_print(text, "</dl>\n");
    facts_free(rows);
}

static void print_badges(const json_t *finding, struct text *text) {
    text_print(text, json_get_flag(finding, "known") ? "<span class=\"badge\">known</span>"
                                                     : "<span class=\"badge failure\">new</span>");
    if (facts_is_injected(finding))
        text_print(text, " <span class=\"badge error\">injected</span>");
}

static void print_row(const json_t *summary, const json_t *finding, struct text *text) {
    struct text title = {0};
    facts_print_title(finding, &title);
    text_print(text, "<tr><td class=\"state\">");
    print_badges(finding, text);
    markup_add(text, "<td class=\"wide id\">", json_get_text(finding, "id"), "");
    markup_add(text, "<td><a href=\"#f-", json_get_text(finding, "id"), "\">");
    markup_take(text, "", &title, "</a>");
    text_print(text, "<td class=\"number\">%s<td class=\"number\">%s<td class=\"wide\">",
               units_count(json_get_count(finding, "count")).text, facts_short_rate(finding).text);
    html_print_sparkline(summary, finding, text);
    text_print(text, "\n");
}

static void print_table(const json_t *summary, const json_t *findings, struct text *text) {
    bool has_rates = false;
    struct text sparklines = {0};
    JSON_EACH (finding, findings) {
        has_rates |= *facts_percent(finding).text != '\0';
        if (!sparklines.length)
            html_print_sparkline(summary, finding, &sparklines);
    }
    text_print(text, "<h2 id=\"findings\">Findings</h2>\n<table class=\"findings\"><thead><tr><th>State"
                     "<th class=\"wide\">Id<th class=\"main\">Finding<th class=\"number\">Hits");
    text_print(text, "<th class=\"number\">%s<th class=\"wide\">%s<tbody>\n", has_rates ? "Rate" : "",
               sparklines.length ? "Over time" : "");
    text_free(&sparklines);
    JSON_EACH (finding, findings)
        print_row(summary, finding, text);
    text_print(text, "</table>\n");
}

static void add_particulars(const json_t *summary, const json_t *finding, struct facts *rows) {
    static const char *const files[] = {"program", "journal", "stderr", "backtrace", "timeline"};
    struct text value = {0};
    json_t *in_flight = json_object_get(finding, "in_flight"), *by_call = json_object(), *count;
    const char *op;
    json_object_foreach (in_flight, op, count)
        json_add_count(by_call, title_name_stored_call(op, title_vendor_of(summary, finding)),
                       json_get_count(in_flight, op));
    facts_print_counts(by_call, &value);
    json_decref(by_call);
    facts_add_row(rows, "Hits by call", text_string(&value));
    text_clear(&value);
    facts_print_some(json_object_get(finding, "symptoms"), MOST_SOURCES, &value);
    facts_add_row(rows, "Symptoms", value.length ? text_string(&value) : json_get_text(finding, "symptom"));
    text_clear(&value);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *path = json_get_text(finding, files[i]);
        const char *slash = strrchr(path, '/');
        if (*path)
            text_print(&value, "%s%s", value.length ? ", " : "", value.length && slash ? slash + 1 : path);
    }
    facts_add_row(rows, "Files", text_string(&value));
    text_free(&value);
}

static void print_others(const json_t *others, struct text *text) {
    if (!json_array_size(others))
        return;
    text_print(text, "<details class=\"more\"><summary>What each other worker was doing</summary><table><thead><tr>"
                     "<th class=\"number\">Worker<th class=\"number\">Pid<th class=\"main\">Doing<tbody>");
    JSON_EACH (other, others) {
        text_print(text, "<tr><td class=\"number\">%.0f<td class=\"number\">%.0f", json_get_real(other, "worker"),
                   json_get_real(other, "pid"));
        markup_add(text, "<td>", facts_text_or(other, "doing", json_get_text(other, "op")), "");
        if (*json_get_text(other, "run"))
            markup_add(text, " (run ", json_get_text(other, "run"), ")");
    }
    text_print(text, "</table></details>\n");
}

static void print_sources(const json_t *sources, struct text *text) {
    if (json_array_size(sources) <= FACTS_FEW)
        return;
    struct text list = {0};
    facts_print_some(sources, MOST_SOURCES, &list);
    markup_take(text, "<details class=\"more\"><summary>The files that show it</summary><p>", &list, "</details>\n");
}

static void print_left_out(const char *path, const char *why, struct text *text) {
    markup_add(text, "<p class=\"aside\">", path, " is not shown: ");
    markup_add(text, "", why, ".</p>\n");
}

/* If the file can't be read, this says why on the page. */
static bool read_file(struct page *page, const char *path, enum run_file_part part, struct text *bytes) {
    struct error error;
    if (!*path)
        return false;
    if (page->text->length > LARGEST_PAGE || page->bytes_read > MOST_READ) {
        print_left_out(path, "this page has reached its limit on size", page->text);
        return false;
    }
    if (!run_file_read(json_get_text(page->summary, "folder"), path, part,
                       part == RUN_FILE_WHOLE ? LARGEST_TIMELINE : LONGEST_QUOTE, bytes, &error)) {
        print_left_out(path, error.message, page->text);
        return false;
    }
    page->bytes_read += bytes->length;
    return true;
}

static void print_quote(const char *heading, const char *lines, size_t length, struct text *text) {
    if (!length)
        return;
    struct text clean = {0};
    clean_add(&clean, lines, length);
    text_print(text, "<h4>%s</h4>", heading);
    markup_take(text, "<pre tabindex=\"0\">", &clean, "</pre>\n");
}

static void quote_output(struct page *page, const json_t *finding) {
    struct text bytes = {0};
    if (read_file(page, json_get_text(finding, "stderr"), RUN_FILE_TAIL, &bytes))
        print_quote(json_get_flag(finding, "in_command") ? "The command's output" : "The worker's output",
                    text_string(&bytes), bytes.length, page->text);
    text_free(&bytes);
}

static void quote_backtrace(struct page *page, const char *path) {
    struct text bytes = {0}, trimmed = {0};
    if (read_file(page, path, RUN_FILE_HEAD, &bytes))
        html_trim_backtrace(text_string(&bytes), &trimmed);
    print_quote("Backtrace", text_string(&trimmed), trimmed.length, page->text);
    text_free(&bytes);
    text_free(&trimmed);
}

static void print_timeline(struct page *page, const json_t *finding, size_t number) {
    const char *path = json_get_text(finding, "timeline");
    struct text bytes = {0};
    if (!read_file(page, path, RUN_FILE_WHOLE, &bytes))
        return;
    json_t *raw = json_loadb(text_string(&bytes), bytes.length, 0, NULL);
    json_t *timeline = clean_copy(raw);
    if (json_array_size(json_object_get(timeline, "workers"))) {
        text_print(page->text, "<h4>All workers around the incident</h4>");
        html_print_timeline(timeline, number, title_vendor_of(page->summary, finding), page->text);
    } else {
        print_left_out(path, "it is not a timeline", page->text);
    }
    json_decref(timeline);
    json_decref(raw);
    text_free(&bytes);
}

static void print_evidence(struct page *page, const json_t *finding, size_t number) {
    const char *excerpt = json_get_text(finding, "excerpt");
    html_print_rate_chart(page->summary, finding, page->text);
    print_timeline(page, finding, number);
    print_others(json_object_get(finding, "others"), page->text);
    print_sources(json_object_get(finding, "sources"), page->text);
    print_quote("From the log", excerpt, strlen(excerpt), page->text);
    quote_output(page, finding);
    quote_backtrace(page, json_get_text(finding, "backtrace"));
}

/* The link's target is inside the section, since a browser opens a closed one to reach it. */
static void print_section(struct page *page, const json_t *finding, size_t number) {
    struct text *text = page->text;
    struct text words = {0};
    struct facts rows = {0};
    bool open = number < OPEN_SECTIONS && !json_get_flag(finding, "known");
    text_print(text, "<details class=\"finding\"%s><summary>", open ? " open" : "");
    print_badges(finding, text);
    facts_print_title(finding, &words);
    markup_take(text, " <h3>", &words, "</h3>");
    markup_add(text, " <span class=\"id\">", json_get_text(finding, "id"), "</span></summary>\n");
    markup_add(text, "<div class=\"body\" id=\"f-", json_get_text(finding, "id"), "\">");
    facts_of_finding(page->summary, finding, &rows);
    add_particulars(page->summary, finding, &rows);
    html_take_rows(&rows, text);
    facts_print_replay_command(page->summary, finding, &words);
    if (words.length)
        markup_take(text, "<h4>Replay</h4><pre class=\"command\">", &words, "</pre>\n");
    print_evidence(page, finding, number);
    text_print(text, "</div></details>\n");
}

void html_print_findings(const json_t *summary, struct text *text) {
    json_t *findings = facts_findings_in_order(summary);
    struct page page = {summary, text};
    if (json_array_size(findings))
        print_table(summary, findings, text);
    JSON_EACH (finding, findings)
        print_section(&page, finding, finding_index);
    json_decref(findings);
}
