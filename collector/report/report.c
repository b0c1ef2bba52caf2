#include "collector/report/report.h"

#include "collector/json.h"
#include "collector/report/clean.h"
#include "collector/report/form.h"

static void print_cleaned(void (*print)(const json_t *, struct text *), const json_t *json, struct text *text) {
    json_t *clean = clean_copy(json);
    print(clean, text);
    json_decref(clean);
}

static void print_json(const json_t *summary, struct text *text) {
    struct text json = {0};
    json_print(summary, &json);
    clean_add_json(text, text_string(&json));
    text_free(&json);
}

void report_print(const json_t *summary, enum report_format format, struct text *text) {
    static void (*const forms[REPORT_FORMATS])(const json_t *, struct text *) = {
        [REPORT_TEXT] = form_print_text,
        [REPORT_JUNIT] = form_print_junit,
        [REPORT_HTML] = form_print_html,
        [REPORT_MARKDOWN] = form_print_markdown,
    };
    if (format == REPORT_JSON)
        print_json(summary, text);
    else
        print_cleaned(forms[format], summary, text);
}

void report_print_headline(const json_t *finding, struct text *text) {
    print_cleaned(form_print_headline, finding, text);
}

void report_print_runtime(const json_t *summary, struct text *text) {
    print_cleaned(facts_print_runtime, summary, text);
}
