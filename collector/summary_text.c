#include "base/clock.h"
#include "base/units.h"
#include "collector/rate.h"
#include "collector/summary.h"

#include <string.h>

enum { WIDTH = 100, INDENT = 6 };

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void print_wrapped(const char *words, int indent, struct text *text) {
    while (*words) {
        size_t length = strlen(words);
        if (length > (size_t)(WIDTH - indent)) {
            const char *space = memrchr(words, ' ', (size_t)(WIDTH - indent));
            length = space ? (size_t)(space - words) : strcspn(words, " ");
        }
        text_print(text, "%*s%.*s\n", indent, "", (int)length, words);
        words += length + strspn(words + length, " ");
    }
}

void summary_print_subject(const struct run_setting *setting, struct text *text) {
    bool soft = strcmp(setting->backend, "soft") == 0;
    text_print(text, "%s: %s on %s", setting->backend, setting->runtime_version,
               soft ? "softgpu, with no real GPU" : setting->device);
}

void summary_print_headline(const struct finding *finding, struct text *text) {
    text_print(text, "%-5s %s %s: ", finding->known ? "known" : "NEW", finding->id.text,
               finding->example.signature.fields[FIELD_KIND]);
    signature_print(&finding->example.signature, text);
}

/* Different calls can die of one bug in one place. */
static void print_twin(const struct run *run, const struct finding *finding, struct text *text) {
    const struct signature *signature = &finding->example.signature;
    const char *site = signature->fields[FIELD_SITE];
    for (const struct finding *other = run->findings.items; *site && other < finding; other++)
        if (signature_has(&other->example.signature, FIELD_SITE, site) &&
            signature_has(&other->example.signature, FIELD_REASON, signature->fields[FIELD_REASON])) {
            text_print(text, "%*sAt the same site as %s, so perhaps the same bug.\n", INDENT, "", other->id.text);
            return;
        }
}

static void print_finding(const struct run *run, const struct finding *finding, struct text *text) {
    const struct incident *example = &finding->example;
    uint64_t trials = run_trials_of(run, finding);
    struct interval interval = rate_interval(finding->hits, trials);
    summary_print_headline(finding, text);
    if (finding->known) {
        text_print(text, ", %s hit%s\n", units_count(finding->count).text, plural(finding->count));
        return;
    }
    text_print(text, "\n");
    print_wrapped(example->detail, INDENT, text);
    text_print(text, "%*sIn %s of %s trial%s (95%% interval: %.3g%% to %.3g%%), with %s calls.\n", INDENT, "",
               units_count(finding->hits).text, units_count(trials).text, plural(trials), 100 * interval.low,
               100 * interval.high, call_class_name(example->class));
    if (example->portability)
        print_wrapped("A matter of portability: only CUDA documents this rule.", INDENT, text);
    print_twin(run, finding, text);
    struct text path = {0};
    text_print(&path, "%s%s/findings/%s/program.prog", *run->folder == '-' ? "./" : "", run->folder, finding->id.text);
    text_print(text, "%*shipshake replay %s ", INDENT, "", run->setting.replay_flags);
    text_add_shell_word(text, text_string(&path));
    text_print(text, "\n\n");
    text_free(&path);
}

static void print_work(const struct run *run, struct text *text) {
    static const char *const fates[FATE_COUNT] = {
        [FATE_KILLED] = "killed on purpose", [FATE_CUT_SHORT] = "cut short", [FATE_INTERRUPTED] = "interrupted"};
    const struct run_totals *totals = &run->totals;
    uint64_t time = run->ended - run->began;
    text_print(text, "%u worker%s for %s: %s start%s", run->setting.workers, plural(run->setting.workers),
               units_duration(time < SECOND ? time : time - time % (SECOND / 10)).text, units_count(run->starts).text,
               plural(run->starts));
    if (run->trials != run->starts)
        text_print(text, " in %s trial%s", units_count(run->trials).text, plural(run->trials));
    for (enum fate fate = 0; fate < FATE_COUNT; fate++)
        if (fates[fate] && run->fates[fate])
            text_print(text, ", %s %s", units_count(run->fates[fate]).text, fates[fate]);
    text_print(text, "\n%s call%s, %s of data checked\n", units_count(totals->calls).text, plural(totals->calls),
               units_size(totals->bytes_checked).text);
    uint64_t by_family[FAMILY_CONTROL + 1] = {0};
    for (enum operation_id op = 0; op < OP_COUNT; op++)
        by_family[operation_get(op)->family] += totals->calls_by_op[op];
    const char *separator = "  ";
    for (enum family family = FAMILY_STREAM; family < FAMILY_CONTROL; family++) {
        text_print(text, "%s%s %s", separator, family_name(family), units_count(by_family[family]).text);
        separator = ", ";
    }
    text_print(text, "\n");
}

/* A soak always has some checks of unwritten bytes. In a given program they are likely a surprise. */
static void print_blind_spots(const struct run *run, struct text *text) {
    const struct run_totals *totals = &run->totals;
    if (totals->checks_unjudged && !run->setting.profile)
        text_print(text,
                   "Not judged: %s check%s of bytes that were unwritten, unordered, or shared between processes\n",
                   units_count(totals->checks_unjudged).text, plural(totals->checks_unjudged));
    if (totals->undefined_workers)
        text_print(text, "Undefined calls in %s worker%s: after one, only crashes, faults and hangs are judged\n",
                   units_count(totals->undefined_workers).text, plural(totals->undefined_workers));
}

static void print_remarks(const struct run *run, struct text *text) {
    static const char *const skips[SKIP_COUNT] = {
        [SKIP_UNSUPPORTED] = "that the runtime doesn't support",
        [SKIP_UNBOUND] = "that needed the result of a failed or skipped call",
        [SKIP_OCCUPIED] = "whose stale or stray address could have hit something else",
        [SKIP_SPOILED] = "on memory in an unspecified state",
        [SKIP_LIMIT] = "over --vram or the limit on streams",
        [SKIP_CLASS] = "of a worse class than --class",
    };
    struct text remark = {0};
    if (run->setting.unsupported)
        text_print(&remark, "Skipped as unsupported: %s", run->setting.unsupported);
    print_wrapped(text_string(&remark), 0, text);
    text_free(&remark);
    for (enum skip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++)
        if (run->totals.skipped[skip])
            text_print(text, "Skipped %s call%s %s\n", units_count(run->totals.skipped[skip]).text,
                       plural(run->totals.skipped[skip]), skips[skip]);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (run->setting.avoided[rule])
            text_print(text, "Left out, as a known list asks: %s (%s)\n", rule_get(rule)->id,
                       rule_get(rule)->situation);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (run->totals.notes[rule].count)
            text_print(text, "Note: %s was refused with status %d, where %d is usual\n", rule_get(rule)->id,
                       run->totals.notes[rule].status, run->totals.notes[rule].expected);
    if (run->fates[FATE_CUT_SHORT])
        text_print(text, "The first to be cut short: %s\n", run->first_details[FATE_CUT_SHORT]);
    if (*run->first_details[FATE_INTERRUPTED])
        text_print(text, "A worker was interrupted: %s\n", run->first_details[FATE_INTERRUPTED]);
    if (run->fates[FATE_HARNESS_ERROR])
        text_print(text, "Errors of hipshake's own, which are not findings: %s (see errors/). The first:\n  %s\n",
                   units_count(run->fates[FATE_HARNESS_ERROR]).text, run->first_details[FATE_HARNESS_ERROR]);
    if (run->stopped)
        text_print(text, "Stopped early: %s\n", run->stopped);
}

void summary_print_text(const struct run *run, struct text *text) {
    struct text raw = {0};
    size_t fresh = run_new_findings(run);
    summary_print_subject(&run->setting, &raw);
    text_print(&raw, "\n");
    print_work(run, &raw);
    print_blind_spots(run, &raw);
    print_remarks(run, &raw);
    text_print(&raw, "\n");
    for (int known = 0; known <= 1; known++)
        ARRAY_EACH (finding, run->findings)
            if (finding->known == known)
                print_finding(run, finding, &raw);
    if (fresh < run->findings.count)
        text_print(&raw, "\n");
    text_print(&raw, "%zu new finding%s, %zu known. Run folder: %s\n", fresh, plural(fresh),
               run->findings.count - fresh, run->folder);
    text_add_printable(text, raw.bytes, raw.length);
    text_free(&raw);
}
