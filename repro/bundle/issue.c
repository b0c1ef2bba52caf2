/* Text from outside appears only as code, where GitHub makes no link, mention or markup of it. */
#include "repro/bundle/issue.h"

#include "collector/json.h"
#include "collector/report/form.h"
#include "collector/run/environment.h"
#include "repro/bundle/record.h"

#include <string.h>

/* GitHub takes 65,536 characters for an issue, and 256 for its title. */
enum { LONGEST_TITLE = 240, SHORT_BLOCK = 3000, LONG_BLOCK = 20000, LONGEST_C = 12000 };

struct page {
    const json_t *record, *finding, *notes, *environment, *reruns;
    const struct bundle *bundle;
    struct text *text;
};

static size_t cut_length(const char *string, size_t most) {
    size_t length = strnlen(string, most);
    while (length && (string[length] & 0xc0) == 0x80)
        length--;
    return length;
}

/* The block is indented and not fenced, so that no text inside it can close it. */
static void print_block(const struct page *page, const char *lines, size_t most) {
    const char *end = lines + cut_length(lines, most);
    const char *last_break = *end ? memrchr(lines, '\n', (size_t)(end - lines)) : NULL;
    end = last_break ?: end;
    for (const char *at = lines; at < end;) {
        const char *stop = memchr(at, '\n', (size_t)(end - at)) ?: end;
        text_print(page->text, "    %.*s\n", (int)(stop - at), at);
        at = stop + 1;
    }
    text_print(page->text, "%s\n", *end ? "    ...\n" : "");
}

/* Prints nothing for an empty block. */
static void print_part(const struct page *page, const char *lead, const char *lines) {
    if (!*lines)
        return;
    text_print(page->text, "%s%s", lead, *lead ? "\n\n" : "");
    print_block(page, lines, SHORT_BLOCK);
}

static void take_part(const struct page *page, const char *lead, struct text *lines) {
    print_part(page, lead, text_string(lines));
    text_free(lines);
}

static const char *member(const struct page *page, const char *name) {
    const struct text *bytes = bundle_find(page->bundle, name);
    return bytes ? text_string(bytes) : "";
}

static const char *tail_of(const char *lines) {
    size_t length = strlen(lines);
    const char *at = length > SHORT_BLOCK ? strchr(lines + length - SHORT_BLOCK, '\n') : NULL;
    return at && at[1] ? at + 1 : lines;
}

static bool is_injected(const json_t *record) {
    return facts_is_injected(record_finding(record));
}

void issue_print_title(const json_t *record, struct text *text) {
    struct text title = {0};
    const char *version = json_get_text(json_object_get(record, "runtime"), "version");
    text_print(&title, "%s%s%s", facts_is_soft(record) ? "[softgpu] " : "", is_injected(record) ? "[injected] " : "",
               json_has_text(record, "backend", "cuda") ? "[CUDA] " : "");
    facts_print_title(record_finding(record), &title);
    if (*version)
        text_print(&title, " (%s)", version);
    text_add(text, title.bytes, cut_length(title.bytes, LONGEST_TITLE));
    text_free(&title);
}

static void print_rate(const json_t *rate, const char *unit, struct text *text) {
    text_print(text, "%s of %s (95%% interval: %.3g%% to %.3g%%)", units_count(json_get_count(rate, "hits")).text,
               facts_amount(json_get_count(rate, "trials"), unit).text, 100 * json_get_real(rate, "low"),
               100 * json_get_real(rate, "high"));
}

static void print_reruns(const json_t *notes, struct text *text) {
    const json_t *rate = json_object_get(notes, "rate");
    bool failed_with_log = json_get_flag(json_object_get(notes, "log"), "failed");
    text_print(text, "Fresh reruns of " ISSUE_PROGRAM ": ");
    print_rate(rate, "run", text);
    if (!json_get_count(rate, "hits"))
        text_print(text, ". %s.", failed_with_log ? "Only the rerun for the log showed it" : "It did not reproduce");
    text_print(text, "\n");
    JSON_EACH (other, json_object_get(notes, "other_findings")) {
        text_print(text, "  Another finding, not counted above, in %s: ",
                   facts_amount(json_get_count(json_object_get(other, "rate"), "hits"), "run").text);
        facts_print_title(other, text);
        text_print(text, "\n");
    }
}

void issue_print_rates(const json_t *record, struct text *text) {
    const json_t *notes = json_object_get(record, "bundle");
    const json_t *own = json_object_get(record_finding(record), "rate");
    if (json_object_get(notes, "rate"))
        print_reruns(notes, text);
    if (json_get_count(own, "trials")) {
        text_print(text, "The %s that found it: ", facts_text_or(record, "command", "run"));
        print_rate(own, json_has_text(own, "unit", "start") ? "start" : "run", text);
        text_print(text, "\n");
    }
}

static void print_caveats(const struct page *page) {
    if (facts_is_soft(page->record))
        text_print(page->text,
                   "**No real GPU was used.** The unmodified HIP and ROCr libraries ran over softgpu, which is "
                   "hipshake's software stand-in for the kernel's driver and the hardware.\n\n");
    if (is_injected(page->record))
        text_print(page->text, "**This follows a fault that was injected on purpose.** That fault is no defect of the "
                               "runtime's.\n\n");
    if (json_object_get(page->finding, "trace") && *member(page, ISSUE_PROGRAM))
        text_print(page->text,
                   "**The program was imported from the log's trace.** It has the process's HIP calls, and "
                   "not its kernels or its data. %s\n\n",
                   !page->reruns                 ? "It was not rerun."
                   : facts_is_soft(page->reruns) ? "Its reruns used a software GPU, and not the log's machine."
                                                 : "Its reruns may have used another machine than the log's.");
    if (json_has_text(page->record, "backend", "cuda"))
        text_print(page->text, "**This was seen with NVIDIA's CUDA driver,** and not with ROCm.\n\n");
}

static void print_problem(const struct page *page) {
    struct facts facts = {0};
    struct text lines = {0};
    json_t *finding = json_copy((json_t *)page->finding);
    print_caveats(page);
    json_object_del(finding, "rate");
    facts_print_title(finding, &lines);
    text_print(&lines, "\n\n");
    facts_of_finding(NULL, finding, &facts);
    form_print_facts(&facts, 0, &lines);
    take_part(page, "hipshake, a stress harness for HIP, found this:", &lines);
    issue_print_rates(page->record, &lines);
    take_part(page, "How often it fails:", &lines);
    print_part(page, "From the log:", json_get_text(finding, "excerpt"));
    print_part(page, "From the kernel's log:", member(page, ISSUE_KERNEL_LOG));
    facts_free(&facts);
    json_decref(finding);
}

static void take_answer(const struct page *page, struct text *lines) {
    if (!lines->length)
        text_print(page->text, "Not recorded.\n\n");
    take_part(page, "", lines);
}

/* Adds a line with whichever of the two fields the object has. */
static void add_fields(const json_t *object, const char *first, const char *second, struct text *lines) {
    const char *one = json_get_text(object, first), *other = json_get_text(object, second);
    if (*one || *other)
        text_print(lines, "%s%s%s\n", one, *one && *other ? ", " : "", other);
}

static void print_system(const struct page *page) {
    struct text lines = {0};
    add_fields(page->environment, "os", "kernel", &lines);
    take_answer(page, &lines);
}

static void print_cpu(const struct page *page) {
    struct text lines = {0};
    add_fields(page->environment, "cpu", "", &lines);
    take_answer(page, &lines);
}

static void print_gpu(const struct page *page) {
    struct text lines = {0};
    if (facts_is_soft(page->record))
        text_print(&lines, "No real GPU: ");
    add_fields(json_object_get(page->environment, "gpu"), "name", "target", &lines);
    take_answer(page, &lines);
}

static bool reran_same_build(const struct page *page) {
    return environment_has_same_runtime(page->record, page->reruns);
}

static void print_version(const struct page *page) {
    struct text lines = {0};
    if (*json_get_text(page->reruns, "rocm") && reran_same_build(page))
        text_print(&lines, "ROCm %s\n", json_get_text(page->reruns, "rocm"));
    add_fields(json_object_get(page->record, "runtime"), "version", "", &lines);
    take_answer(page, &lines);
}

static void print_component(const struct page *page) {
    const char *backend = json_object_get(page->finding, "trace") ? "hip" : json_get_text(page->record, "backend");
    text_print(page->text, "%s\n\n", !*backend ? "Not recorded." : strcmp(backend, "cuda") == 0 ? "None." : "HIP");
}

static void print_variables(const struct page *page) {
    struct text lines = {0};
    const json_t *environment = page->reruns ? json_object_get(page->reruns, "environment") : page->environment;
    json_t *variables = json_object_get(environment, "variables"), *value;
    const char *name;
    json_object_foreach (variables, name, value)
        text_print(&lines, "%s=%s\n", name, json_get_text(variables, name));
    JSON_EACH (left_out, json_object_get(page->notes, "variables_left_out"))
        text_print(&lines, "%s, whose value is left out\n", json_string_value(left_out));
    take_part(page, "These variables were set:", &lines);
}

static void print_steps_without_program(const struct page *page) {
    const char *command = json_get_text(page->notes, "user_command");
    if (json_get_flag(page->finding, "evidence_left_out"))
        text_print(page->text, "There is no reproducer here: " ISSUE_NO_ROOM ".\n\n");
    else
        text_print(page->text, "There is no reproducer here: this comes from %s.\n\n",
                   *command && !json_get_flag(page->finding, "from_kernel_log") ? "the reporter's own program"
                                                                                : "a log");
    print_part(page, "hipshake ran this command over and over. Its arguments are left out:", command);
    print_variables(page);
}

/* A file that was cut short wouldn't build, so a long one is left in the archive. Returns whether it was printed. */
static bool print_minimal_file(const struct page *page) {
    const char *code = member(page, ISSUE_MINIMAL_FILE);
    if (!*code || strlen(code) > LONGEST_C)
        return false;
    text_print(page->text, "Save this as `" ISSUE_MINIMAL_FILE "`, and build and run it as its first comment says. It "
                           "was written from `" ISSUE_PROGRAM "` in the attached archive, and was not itself run for "
                           "the rates above.\n\n");
    print_block(page, code, LONGEST_C);
    text_print(page->text, "The archive also has `" ISSUE_C_FILE "`, which makes the same calls, checks more, and "
                           "counts the failures in many runs.\n\n");
    return true;
}

static void print_steps(const struct page *page) {
    if (!*member(page, ISSUE_PROGRAM)) {
        print_steps_without_program(page);
        return;
    }
    if (json_get_flag(page->finding, "in_command"))
        print_part(page,
                   "The failure was in this command, whose arguments are left out. What follows was made from its "
                   "recorded HIP calls, with other kernels and data, so it may not fail in the same way:",
                   json_get_text(page->notes, "user_command"));
    bool shows_c = print_minimal_file(page);
    if (!shows_c && *member(page, ISSUE_C_FILE))
        text_print(page->text, "Build and run `" ISSUE_C_FILE "` from the attached archive, as its first lines say. It "
                               "exits non-zero on the failure. It was written from `" ISSUE_PROGRAM "`, and was not "
                               "itself run for the rates above.\n\n");
    if (!shows_c)
        print_part(page, "About that file:", json_get_text(page->notes, "c_notes"));
    text_print(page->text, "With hipshake, `hipshake replay --runs 100 ARCHIVE` runs `" ISSUE_PROGRAM "`.\n\n");
    print_part(page, "The run's options were:", json_get_text(page->record, "replay_flags"));
    print_variables(page);
    if (!shows_c)
        print_part(page, "The program, a call on each line:", member(page, ISSUE_PROGRAM));
}

static void print_rocminfo(const struct page *page) {
    if (*member(page, ISSUE_ROCMINFO))
        print_block(page, member(page, ISSUE_ROCMINFO), LONG_BLOCK);
    else
        text_print(page->text, "%s\n\n", facts_is_soft(page->record) ? "None: no real GPU was used." : "Not recorded.");
}

static void add_rows(const json_t *run, struct text *lines) {
    struct facts rows = {0};
    facts_of_environment(run, &rows);
    ARRAY_EACH (row, rows.list)
        for (char *rest = row->text.bytes, *line; (line = strsep(&rest, "\n"));)
            text_print(lines, "%-17s %s\n", line == row->text.bytes ? row->label : "", line);
    facts_free(&rows);
}

static bool reran_alike(const struct page *page) {
    return reran_same_build(page) && json_agree_on(page->record, page->reruns, "environment") &&
           json_agree_on(page->record, page->reruns, "soft") && json_agree_on(page->record, page->reruns, "inject");
}

static void print_environments(const struct page *page) {
    struct text lines = {0};
    if (page->environment && !json_object_get(page->finding, "trace")) {
        add_rows(page->record, &lines);
        take_part(page,
                  page->reruns ? "The environment, as the run that found it recorded it:"
                               : "The environment, as the run that found it recorded it. This report may have been "
                                 "made on another machine:",
                  &lines);
    }
    if (page->reruns && !reran_alike(page)) {
        add_rows(page->reruns, &lines);
        take_part(page, "**The reruns differed from that run.** They had:", &lines);
    }
    if (*member(page, ISSUE_DRIVER) || *member(page, ISSUE_ROCMINFO))
        text_print(page->text, "What rocminfo and the driver say was read when this report was made, %s.\n\n",
                   json_get_flag(page->notes, "same_boot")
                       ? "on the run's machine and with no reboot between"
                       : "on the reruns' machine, which is not the run's, or has been rebooted since");
}

static void print_additional(const struct page *page) {
    struct text lines = {0};
    JSON_EACH (lack, json_object_get(page->notes, "missing"))
        text_print(&lines, "%s\n", json_string_value(lack));
    take_part(page, "What this report lacks:", &lines);
    print_part(page, "The end of `" ISSUE_LOG "`, from a rerun at AMD_LOG_LEVEL=4 that failed in this way:",
               tail_of(member(page, ISSUE_LOG)));
    if (json_object_get(page->finding, "trace"))
        print_part(page,
                   "The end of the failed process's trace, from the log:", tail_of(member(page, "run-stderr.txt")));
    else if (!*member(page, ISSUE_LOG))
        print_part(page, "The end of the failed process's output, in the run that found it:",
                   tail_of(member(page, "run-stderr.txt")));
    print_part(page, "Its stack, in the run that found it:", member(page, "run-backtrace.txt"));
    print_environments(page);
    ARRAY_EACH (file, page->bundle->members)
        text_print(&lines, "%s\n", file->name);
    take_part(page,
              "The archive holds these, with host names, user names, home paths and hardware ids removed:", &lines);
}

static const struct heading {
    const char *text;
    void (*print)(const struct page *);
} headings[] = {
    {"Problem Description", print_problem},
    {"Operating System", print_system},
    {"CPU", print_cpu},
    {"GPU", print_gpu},
    {"ROCm Version", print_version},
    {"ROCm Component", print_component},
    {"Steps to Reproduce", print_steps},
    {"(Optional for Linux users) Output of /opt/rocm/bin/rocminfo --support", print_rocminfo},
    {"Additional Information", print_additional},
};

static void print_title(const json_t *record, struct text *text) {
    text_print(text, "# `");
    size_t start = text->length;
    issue_print_title(record, text);
    for (char *at = text->bytes + start; (at = strchr(at, '`'));)
        *at = '\'';
    text_print(text, "`\n\n");
}

void issue_print(const json_t *record, const struct bundle *bundle, struct text *text) {
    const json_t *notes = json_object_get(record, "bundle");
    struct page page = {record,
                        record_finding(record),
                        notes,
                        json_object_get(record, "environment"),
                        json_object_get(notes, "reruns"),
                        bundle,
                        text};
    print_title(record, text);
    for (size_t i = 0; i < COUNT_OF(headings); i++) {
        text_print(text, "### %s\n\n", headings[i].text);
        headings[i].print(&page);
    }
}
