/* The comment at the top of the file: what it is about, how to build it, and what it can't show. */
#include "collector/json.h"
#include "collector/run/replay_flags.h"
#include "lib/base/units.h"
#include "repro/emit/file.h"
#include "repro/emit/library.h"

#include <ctype.h>
#include <string.h>

enum { WIDTH = 116, LONGEST_TEXT = 4000 };

#define SEEN_IN_DRIVER "The finding was seen in the software GPU's driver, where plain calls can't look. "

static const struct {
    const char *kind, *reason, *note; /* a null kind or reason fits any */
} blind_spots[] = {
    {"leak", "descriptors", "This file doesn't count descriptors, and so passes: watch /proc/PID/fd while it runs."},
    {"leak", "host-memory",
     "This file doesn't measure the host's memory, and so passes: run it under valgrind, or watch its size grow."},
    {"leak", NULL,
     SEEN_IN_DRIVER "Free memory is no proof of a leak, since others share the GPU and a runtime may keep a cache. So "
                    "this file makes the calls that leak, and passes."},
    {NULL, "freed-early",
     SEEN_IN_DRIVER "This file maps each handle once more before its release, and may pass all the same."},
    {NULL, "refused-beneath",
     SEEN_IN_DRIVER "This file asks after each map and unmap whether it took effect, and may pass all the same."},
    {NULL, "no-effect",
     SEEN_IN_DRIVER "This file asks after each map and unmap whether it took effect, and may pass all the same."},
    {NULL, "use-after-free",
     "The finding was seen with a guarded heap. This file may pass unless it runs under valgrind, or the "
     "runtime was built with AddressSanitizer."},
};

static bool fits(const char *wanted, const char *given) {
    return !wanted || (given && strcmp(wanted, given) == 0);
}

static void note_finding(const struct emit_options *options, struct text *notes) {
    if (options->injected)
        text_print(notes,
                   "The failure was injected into a software GPU. Without that injection this file should pass.\n");
    for (size_t i = 0; i < COUNT_OF(blind_spots); i++)
        if (fits(blind_spots[i].kind, options->kind) && fits(blind_spots[i].reason, options->reason)) {
            text_print(notes, "%s\n", blind_spots[i].note);
            return;
        }
}

static void note_processes(const struct plan *plan, struct text *notes) {
    for (unsigned i = 0; i < MAX_PROCESSES; i++) {
        const struct process_plan *process = &plan->processes[i];
        if (process->calls_race)
            text_print(notes,
                       "What process %u may do depends on a race, or changes irregularly as it loops. Only its "
                       "crashes, faults and hangs count, and it doesn't clean up.\n",
                       i);
        else if (process->data_races)
            text_print(notes, "Process %u has bytes that two threads may touch at once, so its data goes unchecked.\n",
                       i);
        if (process->is_undefined)
            text_print(notes,
                       "Process %u makes a call whose behaviour is undefined. From there on only crashes, faults and "
                       "hangs count, and they need not be defects. It can hang a real GPU.\n",
                       i);
    }
}

static void note_plan(const struct plan *plan, struct text *notes) {
    if (plan->shortened)
        text_print(notes,
                   "Loops are cut to %s rounds, as far as their calls were worked out. Ask for more runs instead.\n",
                   units_count(plan->most_rounds).text);
    for (enum skip skip = SKIP_NONE + 1; skip < SKIP_COUNT; skip++)
        if (plan->skips[skip])
            text_print(notes, "Calls of the program's that are left out, as a replay skips them (%s): %s.\n",
                       skip_name(skip), units_count((plan->skips[skip] + plan->schedules - 1) / plan->schedules).text);
    ARRAY_EACH (info, plan->statements)
        if (info->is_cleanup_irregular &&
            !plan->processes[plan->program->sections.items[info->section].process].calls_race)
            text_print(notes, "What process %u holds at its end follows no simple pattern, and is left to its exit.\n",
                       plan->program->sections.items[info->section].process);
    note_processes(plan, notes);
}

void file_list_notes(const struct plan *plan, const struct emit_options *options, struct text *notes) {
    note_finding(options, notes);
    note_plan(plan, notes);
}

/* Only printable ASCII, with nothing that could open or close a comment, join lines, or be a trigraph. */
void file_print_paragraph(const char *words, size_t length, struct text *text) {
    size_t column = 0;
    char last = ' ';
    for (size_t i = 0; i < length && i < LONGEST_TEXT; i++) {
        char character = isspace((unsigned char)words[i]) ? ' ' : words[i];
        if (character < ' ' || character > '~' || character == '\\')
            character = '?';
        if (character == ' ' && column + 1 + strcspn(words + i + 1, " \n") > WIDTH) {
            text_print(text, "\n * ");
            column = 0;
        } else {
            bool is_pair = (last == '*' && character == '/') || (last == '/' && character == '*') ||
                           (last == '?' && character == '?');
            text_print(text, "%s%c", is_pair ? " " : "", character);
            column++;
        }
        last = character;
    }
    text_print(text, "\n");
}

/* The build line is pasted into a shell. */
struct phrase file_stem(const char *path, const char *extension) {
    const char *name = !path ? "" : strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    bool is_plain = length && length < 100 && *name != '-' && strcmp(name + length, extension) == 0;
    return is_plain ? phrase_of("%.*s", (int)length, name) : phrase_of("repro");
}

static void print_build_line(const struct emit_options *options, const char *code, struct text *text) {
    struct phrase stem = file_stem(options->name, ".c");
    if (options->vendor == VENDOR_HIP)
        text_print(text, "/* cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include %s.c -o %s -L/opt/rocm/lib -lamdhip64",
                   stem.text, stem.text);
    else
        text_print(text, "/* cc -I/usr/local/cuda/include %s.c -o %s -lcuda", stem.text, stem.text);
    text_print(text, "%s%s%s\n", library_mentions(code, "hiprtcProgram") ? " -lhiprtc" : "",
               library_mentions(code, "timer_create") ? " -lrt" : "", strstr(code, "<pthread.h>") ? " -pthread" : "");
    text_print(text, " * ./%s [RUNS]\n", stem.text);
}

/* A path says nothing on another machine. */
static void describe_machine(const struct emit_options *options, struct text *text) {
    const char *name;
    json_t *value;
    const char *joint = ", under";
    if (!options->runtime || !*options->runtime)
        return;
    const char *device = options->device && *options->device ? options->device : "a GPU";
    text_print(text, "Seen with %s on %s", options->runtime,
               options->on_softgpu ? "a software GPU that stands in for the driver and the card" : device);
    json_object_foreach ((json_t *)options->variables, name, value)
        if (json_is_string(value) && !strchr(json_string_value(value), '/')) {
            text_print(text, "%s %s=%s", joint, name, json_string_value(value));
            joint = "";
        }
    text_print(text, ".");
}

static void describe_options(const char *line, struct text *text) {
    static const char *const named[] = {"--env", "--wrap", "--heap", "--jitter"};
    struct replay_flags flags = replay_flags_split(line ?: "");
    struct text unapplied = {0};
    ARRAY_EACH (flag, flags.list)
        for (size_t i = 0; i < COUNT_OF(named); i++)
            if (strcmp(named[i], flag->name) == 0)
                replay_flags_add(&unapplied, flag->name, flag->value);
    if (unapplied.length)
        text_print(text, " The run had these options of hipshake's, which this file doesn't apply: %s",
                   text_string(&unapplied));
    text_free(&unapplied);
    replay_flags_free(&flags);
}

void file_note_settings(const struct emit_options *options, struct text *notes) {
    struct text words = {0};
    describe_options(options->flags, &words);
    if (words.length) {
        text_add_printable(notes, words.bytes + 1, words.length - 1);
        text_print(notes, "\n");
    }
    text_free(&words);
}

static size_t count_lines(const char *start, const char *end) {
    size_t count = 0;
    for (; start < end; start++)
        count += *start == '\n';
    return count;
}

struct phrase file_name_release(const struct plan *plan) {
    if (plan->world.vendor != VENDOR_HIP || plan->since <= USUAL_VERSION)
        return (struct phrase){""};
    return phrase_of("It needs HIP %d.%d or later.", plan->since / 100, plan->since % 100);
}

void file_print_heading(const struct plan *plan, const struct emit_options *options, const char *code,
                        struct text *text) {
    struct text seen = {0};
    describe_machine(options, &seen);
    describe_options(options->flags, &seen);
    struct phrase release = file_name_release(plan);
    const char *usage =
        "Each run has fresh processes. The exit status is 0 if no run failed, 1 if one did, and 3 if it "
        "could not test. Written by hipshake " HIPSHAKE_VERSION ".";
    const char *paragraphs[] = {options->title, options->finding, text_string(&seen), release.text, usage};
    struct text notes = {0};
    size_t start = text->length;
    file_list_notes(plan, options, &notes);
    print_build_line(options, code, text);
    for (size_t i = 0; i < COUNT_OF(paragraphs); i++)
        if (paragraphs[i] && *paragraphs[i]) {
            text_print(text, " *\n * ");
            file_print_paragraph(paragraphs[i], strlen(paragraphs[i]), text);
        }
    for (const char *note = text_string(&notes); *note; note = strchrnul(note, '\n') + 1) {
        text_print(text, " *\n * Note: ");
        file_print_paragraph(note, strcspn(note, "\n"), text);
    }
    size_t lines = count_lines(text->bytes + start, text->bytes + text->length) +
                   count_lines(code, strstr(code, "static void run_process"));
    text_print(text, " *\n * The program's calls start at line %zu. The rest is there to check them.\n */\n",
               lines + 4);
    if (options->notes)
        text_print(options->notes, "%s", text_string(&notes));
    text_free(&notes);
    text_free(&seen);
}
