#include "collector/run/example.h"

#include "collector/attribution/neighbours.h"
#include "collector/findings/journal_text.h"
#include "collector/findings/shipped.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/run/secrets.h"
#include "collector/run/summary.h"
#include "lib/base/file.h"

#include <inttypes.h>
#include <string.h>

static void print_neighbours(const json_t *hit, struct text *text) {
    if (json_object_get(hit, "owner"))
        text_print(text, "%s\n\n", json_get_text(json_object_get(hit, "owner"), "text"));
    if (!json_array_size(json_object_get(hit, "others")))
        return;
    text_print(text, "The other workers at that moment:\n");
    JSON_EACH (other, json_object_get(hit, "others"))
        text_print(text, "  worker %" PRIu64 " (process %" PRIu64 ", pid %" PRIu64 "): %s\n",
                   json_get_count(other, "worker"), json_get_count(other, "process"), json_get_count(other, "pid"),
                   json_get_text(other, "doing"));
    text_print(text, "\n");
}

static void print_timeline(const struct evidence *evidence, struct text *text) {
    json_t *timeline = neighbours_timeline(evidence->snapshot, evidence->neighbours, evidence->moment);
    json_print_line(timeline, text);
    json_decref(timeline);
}

static void print_command(const struct run *run, const struct evidence *evidence, const char *flags,
                          struct text *text) {
    json_t *summary = summary_of_run(run);
    json_set_text(summary, "replay_flags", flags);
    text_print(text, "Process:     pid %d, of your command\nRun again:   ", evidence->pid);
    facts_print_soak_command(summary, text);
    text_print(text, "\n");
    json_decref(summary);
}

static void print_worker(const struct run_setting *setting, const struct hit_example *example, const char *flags,
                         struct text *text) {
    text_print(text, "Granularity: %" PRIu64 "\nClass:       %s\n", setting->granularity,
               call_class_name(example->incident->class));
    text_print(text, "Worker:      process %u of program.prog (pid %d)\n", example->evidence->process,
               example->evidence->pid);
    text_print(text, "Replay:      hipshake replay %s program.prog\n", flags);
}

static void print_description(const struct run *run, const struct hit_example *example, struct text *text) {
    const struct run_setting *setting = &run->setting;
    const struct evidence *evidence = example->evidence;
    const struct incident *incident = example->incident;
    if (incident->outcome == OUTCOME_FINDING) {
        text_print(text, "%s %s\nSignature: %s: ", signature_id(&incident->signature).text,
                   title_of(&incident->signature, incident->detail, setting->vendor).text,
                   incident->signature.fields[FIELD_KIND]);
        signature_print(&incident->signature, text);
    } else {
        text_print(text, "An error of hipshake's own, not a finding");
    }
    text_print(text, "\n\n%s\n\n", incident->detail);
    print_neighbours(example->hit, text);
    if (*incident->test)
        text_print(text, "Test:        %s\n", incident->test);
    text_print(text, "Backend:     %s\nRuntime:     %s\nDevice:      %s\n", setting->backend, setting->runtime_version,
               setting->device);
    struct text flags = {0};
    run_print_replay_flags(run, example->hit, &flags);
    if (evidence->start)
        text_print(text, "Start:       %s\n", start_kind_name(evidence->start));
    if (evidence->command)
        print_command(run, evidence, text_string(&flags), text);
    else
        print_worker(setting, example, text_string(&flags), text);
    text_free(&flags);
    if (incident->outcome != OUTCOME_FINDING)
        return;
    const struct known_entry *entry =
        known_find(shipped_lists(), &incident->signature, setting->vendor, setting->version);
    if (entry && *entry->defect.row)
        text_print(text, "\n" SHIPPED_DEFECT_REMARK "\n", entry->defect.row, entry->defect.title);
    text_print(text, "\nTo accept it, add this to a known list:\n");
    known_print_lines(&incident->signature, example->circumstances, text);
}

enum { BLOCK = 4096 };

enum part { PART_DESCRIPTION, PART_PROGRAM, PART_JOURNAL, PART_OUTPUT, PART_BACKTRACE, PART_TIMELINE, PARTS };

static bool write_parts(const char *folder, const struct text parts[PARTS], struct error *error) {
    static const char *const files[PARTS] = {"finding.txt", "program.prog",  "journal.txt",
                                             "stderr.txt",  "backtrace.txt", "timeline.json"};
    char path[PATH_MAX];
    bool done = file_make_folder(folder, error);
    for (enum part part = 0; done && part < PARTS; part++) {
        TEXT_SET(path, "%s/%s", folder, files[part]);
        bool is_absent = (part == PART_PROGRAM || part == PART_JOURNAL) && !parts[part].length;
        done = is_absent || file_write(path, text_string(&parts[part]), parts[part].length, error);
    }
    return done;
}

static void print_calls(const struct hit_example *example, const char *name, struct text parts[PARTS]) {
    struct program program;
    struct error ignored;
    example->program.write(example->program.context, &parts[PART_PROGRAM]);
    program_parse(&program, name, text_string(&parts[PART_PROGRAM]), parts[PART_PROGRAM].length, &ignored);
    journal_print(example->evidence, &program, example->program.prefix_count, &parts[PART_JOURNAL]);
    program_free(&program);
}

/* One process's calls are kept. Under ctest, those need not be the calls of the test that a finding is about. */
static bool has_own_recording(const struct hit_example *example) {
    const struct evidence *evidence = example->evidence;
    return evidence->recorded && !(example->incident->is_from_tests && suite_is_of_ctest(evidence->suite) &&
                                   evidence->suite->tests.count > 1);
}

/* A finding of one of ctest's tests keeps that test's output, which a long output of ctest's may have lost. */
static const struct text *output_of(const struct hit_example *example) {
    if (example->incident->is_from_tests)
        ARRAY_EACH (test, example->evidence->suite->tests)
            if (test->ctest_number && test->output.length && strcmp(test->name, example->incident->test) == 0)
                return &test->output;
    return example->evidence->output;
}

uint64_t example_size_in_summary(const json_t *hit) {
    return json_array_size(json_object_get(hit, "others")) * 2 * 256;
}

static uint64_t size_of(const struct text parts[PARTS], const json_t *hit) {
    uint64_t size = BLOCK + example_size_in_summary(hit);
    for (enum part part = 0; part < PARTS; part++)
        size += (parts[part].length + BLOCK - 1) / BLOCK * BLOCK;
    return size;
}

static bool store(const struct run *run, const char *name, const struct text parts[PARTS], struct error *error) {
    char temporary[PATH_MAX];
    char path[PATH_MAX];
    TEXT_SET(temporary, "%s/example", run->scratch);
    TEXT_SET(path, "%s/%s", run->folder.path, name);
    bool done = write_parts(temporary, parts, error) && file_move_folder(temporary, path, error);
    file_remove_tree(temporary);
    return done;
}

bool example_save(const struct run *run, const char *name, const struct hit_example *example, uint64_t room,
                  uint64_t *size, struct error *error) {
    const struct evidence *evidence = example->evidence;
    struct text parts[PARTS] = {{0}};
    print_description(run, example, &parts[PART_DESCRIPTION]);
    if (!evidence->command || has_own_recording(example))
        print_calls(example, name, parts);
    text_add(&parts[PART_OUTPUT], text_string(output_of(example)), output_of(example)->length);
    secrets_remove(&parts[PART_OUTPUT]);
    if (!example->incident->is_from_tests)
        backtrace_print(evidence->backtrace, example->incident->tid, &parts[PART_BACKTRACE]);
    print_timeline(evidence, &parts[PART_TIMELINE]);
    /* A command's other evidence is worth keeping without its program, which can be large. */
    if (evidence->command && size_of(parts, example->hit) > room / 2) {
        text_clear(&parts[PART_PROGRAM]);
        text_clear(&parts[PART_JOURNAL]);
    }
    bool fits = size_of(parts, example->hit) <= room;
    bool done = !fits || store(run, name, parts, error);
    *size = fits && done ? size_of(parts, example->hit) : 0;
    for (enum part part = 0; part < PARTS; part++)
        text_free(&parts[part]);
    return done;
}
