#include "collector/run/run.h"

#include "collector/json.h"
#include "collector/run/replay_flags.h"
#include "lib/base/file.h"

#include <string.h>

struct finding *run_find(const struct run *run, const struct signature *signature) {
    struct signature_id id = signature_id(signature);
    ARRAY_EACH (finding, run->findings)
        if (strcmp(finding->id.text, id.text) == 0)
            return finding;
    return NULL;
}

bool run_is_known(const struct run *run, const struct signature *signature) {
    const struct finding *finding = run_find(run, signature);
    return finding ? finding->known : known_matches(run->known, signature, run->setting.vendor, run->setting.version);
}

struct finding *run_add_finding(struct run *run, const struct signature *signature) {
    struct finding *finding = ARRAY_PUSH(run->findings);
    finding->id = signature_id(signature);
    finding->symptoms = json_array();
    finding->owners = json_object();
    finding->start_kinds = json_object();
    finding->circumstances = json_array();
    finding->known = known_matches(run->known, signature, run->setting.vendor, run->setting.version);
    finding->trials_before = run->trials_before;
    return finding;
}

uint64_t run_size_of(const struct run *run, const char *name) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", run->folder.path, name);
    return file_tree_size(path);
}

void run_totals_add(struct run_totals *totals, const struct journal *journal, unsigned threads) {
    for (const struct journal_thread *thread = journal->threads; thread < journal->threads + threads; thread++) {
        totals->bytes_checked += thread->bytes_checked;
        totals->checks_unjudged += thread->checks_unjudged;
        for (enum operation_id op = 0; op < OP_COUNT; op++) {
            uint64_t calls = operation_get(op)->family == FAMILY_CONTROL ? 0 : thread->calls[op];
            totals->calls += calls;
            totals->calls_by_op[op] += calls;
        }
        for (enum skip skip = 0; skip < SKIP_COUNT; skip++)
            totals->skipped[skip] += thread->skipped[skip];
    }
    totals->refusals += journal->readings.now.refusals;
    totals->undefined_workers += journal->worst_class == CLASS_UNDEFINED;
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        struct journal_note note = journal->notes[rule];
        if (note.count)
            totals->notes[rule] =
                (struct journal_note){totals->notes[rule].count + note.count, note.status, note.expected};
    }
}

size_t run_new_findings(const struct run *run) {
    size_t count = 0;
    ARRAY_EACH (finding, run->findings)
        count += !finding->known;
    return count;
}

uint64_t run_trials_of(const struct run *run, const struct finding *finding) {
    uint64_t all = finding->rate_of_command ? run->of_command.counted - finding->trials_before.command
                                            : run->of_programs.counted - finding->trials_before.programs;
    return finding->trials >= finding->hits ? finding->trials : all;
}

/* A hit that was found with the heap guard needs the guard again, whatever --heap the run had. */
static void print_with_heap(const char *usual, bool is_guarded, struct text *line) {
    struct replay_flags flags = replay_flags_split(usual);
    ARRAY_EACH (flag, flags.list)
        replay_flags_add(line, flag->name, is_guarded && strcmp(flag->name, "--heap") == 0 ? "guard" : flag->value);
    if (is_guarded && !*replay_flags_value(&flags, "--heap"))
        replay_flags_add(line, "--heap", "guard");
    replay_flags_free(&flags);
}

/* On softgpu a replay starts warm unless it is told otherwise. */
bool run_print_replay_flags(const struct run *run, const json_t *hit, struct text *flags) {
    const char *start = json_get_text(hit, "start");
    bool is_cold = strcmp(start, start_kind_name(START_COLD)) == 0;
    bool is_warm = strcmp(start, start_kind_name(START_WARM)) == 0;
    bool run_has_one = json_object_get(run->notes, "start") && !json_has_text(run->notes, "start", "mixed");
    bool is_guarded = json_get_flag(hit, "guarded");
    print_with_heap(run->setting.replay_flags ?: "", is_guarded, flags);
    if (run_has_one || !(is_cold || (is_warm && strcmp(run->setting.backend, "soft") != 0)))
        return is_guarded;
    text_print(flags, " --start %s", start);
    return true;
}
