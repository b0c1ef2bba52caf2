#include "cli/options.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/units.h"
#include "softgpu/settings.h"
#include "supervisor/locate.h"

#include <getopt.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool take_backend(struct options *options, const char *value, struct error *error) {
    options->backend_given = true;
    for (options->campaign.backend = 0; options->campaign.backend < BACKEND_COUNT; options->campaign.backend++)
        if (strcasecmp(backend_name(options->campaign.backend), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of hip, cuda and soft", value);
}

static bool take_path(const char **path, const char *value, struct error *error) {
    *path = value;
    return *value || error_set(error, "the path is empty");
}

static bool take_runtime(struct options *options, const char *value, struct error *error) {
    return take_path(&options->campaign.runtime, value, error);
}

static bool take_runtimes(struct options *options, const char *value, struct error *error) {
    return take_path(ARRAY_PUSH(options->runtimes), value, error);
}

static bool take_va_cap(struct options *options, const char *value, struct error *error) {
    uint64_t *cap = &options->campaign.va_cap;
    return units_parse_size(value, cap, error) &&
           ((*cap >= GIB && *cap <= 65536 * TIB) || error_set(error, "'%s' is not from 1GiB to 65536TiB", value));
}

static bool take_out(struct options *options, const char *value, struct error *error) {
    return take_path(&options->campaign.out, value, error);
}

static bool take_kernel_log(struct options *options, const char *value, struct error *error) {
    return take_path(&options->campaign.kernel_log, value, error);
}

static bool take_format(struct options *options, const char *value, struct error *error) {
    static const char *const names[REPORT_FORMATS] = {"text", "json", "junit", "html", "markdown"};
    for (options->format = 0; options->format < REPORT_FORMATS; options->format++)
        if (strcasecmp(names[options->format], value) == 0)
            return true;
    return error_set(error, "'%s' is not one of text, json, junit, html and markdown", value);
}

static bool take_soft(struct options *options, const char *value, struct error *error) {
    struct softgpu_shape shape;
    if (options->campaign.soft)
        return error_set(error, "it is given twice: join the settings with commas");
    options->campaign.soft = value;
    return softgpu_parse_shape(value, &shape, error);
}

static bool take_inject(struct options *options, const char *value, struct error *error) {
    text_print(&options->injections, "%s%s", options->injections.length ? ";" : "", value);
    options->campaign.inject = text_string(&options->injections);
    char *all = memory_copy_string(options->campaign.inject);
    bool good = true;
    unsigned count = 0;
    for (char *rest = all, *one; good && (one = strsep(&rest, ";")); count++)
        good = softgpu_parse_injection(one, &(struct softgpu_injection){0}, error);
    free(all);
    return good &&
           (count <= SOFTGPU_MAX_INJECTIONS || error_set(error, "there can be at most %d", SOFTGPU_MAX_INJECTIONS));
}

static bool take_small_count(unsigned *count, const char *value, uint64_t most, struct error *error) {
    uint64_t number;
    bool good = units_parse_count(value, 1, most, &number, error);
    *count = (unsigned)number;
    return good;
}

static bool take_workers(struct options *options, const char *value, struct error *error) {
    return take_small_count(&options->campaign.workers, value, MAX_PROCESSES, error);
}

static bool take_threads(struct options *options, const char *value, struct error *error) {
    return take_small_count(&options->campaign.threads, value, MAX_THREADS, error);
}

static bool take_calls(struct options *options, const char *value, struct error *error) {
    return units_parse_count(value, 1, 500000, &options->calls, error);
}

static bool take_runs(struct options *options, const char *value, struct error *error) {
    return units_parse_count(value, 1, 1000000000, &options->campaign.runs, error);
}

static bool take_seed(struct options *options, const char *value, struct error *error) {
    return units_parse_count(value, 0, INT64_MAX, &options->campaign.seed, error);
}

static bool take_duration(uint64_t *duration, const char *value, struct error *error) {
    return units_parse_duration(value, duration, error) && (*duration || error_set(error, "it must be above zero"));
}

static bool take_time(struct options *options, const char *value, struct error *error) {
    return take_duration(&options->campaign.time, value, error);
}

static bool take_hang_after(struct options *options, const char *value, struct error *error) {
    return take_duration(&options->campaign.hang_after, value, error);
}

static bool take_vram(struct options *options, const char *value, struct error *error) {
    char *end;
    double percent = strtod(value, &end);
    bool is_share = strcmp(end + strspn(end, " "), "%") == 0;
    options->campaign.vram = value;
    options->campaign.vram_bytes = 0;
    options->campaign.vram_share = percent / 100;
    if (is_share ? percent > 0 && percent <= 100
                 : units_parse_size(value, &options->campaign.vram_bytes, error) && options->campaign.vram_bytes >= MIB)
        return true;
    return error_set(error, "'%s' is neither a share of the device, such as 25%%, nor a size from 1MiB up", value);
}

static bool take_profile(struct options *options, const char *value, struct error *error) {
    options->campaign.profile = profile_find(value);
    if (options->campaign.profile)
        return true;
    struct text names = {0};
    for (size_t i = 0; profile_at(i); i++)
        text_print(&names, "%s%s", i ? ", " : "", profile_name(profile_at(i)));
    error_format(error, "'%s' is not one of %s", value, text_string(&names));
    text_free(&names);
    return false;
}

static bool take_class(struct options *options, const char *value, struct error *error) {
    options->class_given = true;
    for (options->campaign.class = 0; options->campaign.class < CLASS_COUNT; options->campaign.class ++)
        if (strcasecmp(call_class_name(options->campaign.class), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of valid, invalid and undefined", value);
}

static bool take_known(struct options *options, const char *value, struct error *error) {
    struct text text = {0};
    bool good = file_read(value, 16 * MIB, &text, error) &&
                known_parse(&options->known, value, text_string(&text), text.length, error);
    text_free(&text);
    return good;
}

static bool take_heap(struct options *options, const char *value, struct error *error) {
    options->heap_given = true;
    for (options->campaign.heap = HEAP_OFF; options->campaign.heap <= HEAP_GUARD; options->campaign.heap++)
        if (strcasecmp(heap_mode_name(options->campaign.heap), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of off, poison and guard", value);
}

static bool take_engine(struct options *options, const char *value, struct error *error) {
    for (options->fuzz.engine = 0; options->fuzz.engine <= ENGINE_BLIND; options->fuzz.engine++)
        if (strcasecmp(engine_name(options->fuzz.engine), value) == 0)
            return true;
    return error_set(error, "'%s' is not one of libfuzzer, afl and blind", value);
}

static bool take_target(struct options *options, const char *value, struct error *error) {
    options->fuzz.target = fuzz_target_find(value);
    return options->fuzz.target || error_set(error, "'%s' is not one of " FUZZ_TARGET_NAMES, value);
}

static bool take_jobs(struct options *options, const char *value, struct error *error) {
    return take_small_count(&options->fuzz.jobs, value, MAX_PROCESSES, error);
}

static bool take_corpus(struct options *options, const char *value, struct error *error) {
    return take_path(&options->fuzz.corpus, value, error);
}

static bool take_output(struct options *options, const char *value, struct error *error) {
    return take_path(&options->output, value, error);
}

static bool take_program(struct options *options, const char *value, struct error *error) {
    return take_path(&options->program, value, error);
}

static bool take_finding(struct options *options, const char *value, struct error *error) {
    options->finding = value;
    return (strlen(value) == 12 && strspn(value, "0123456789abcdef") == 12) ||
           error_set(error, "'%s' is not a finding's id, which has 12 hex digits", value);
}

static bool take_vary(struct options *options, const char *value, struct error *error) {
    if (options->vary)
        return error_set(error, "it is given twice: vary one thing at a time");
    options->vary = value;
    return true;
}

static bool take_bisect(struct options *options, const char *value, struct error *error) {
    char *end;
    double number = strtod(value, &end);
    options->bisect_rate = *end == '%' ? number / 100 : number;
    return (!end[*end == '%'] && options->bisect_rate > 0 && options->bisect_rate <= 1) ||
           error_set(error, "'%s' is not a rate above 0 and up to 1, such as 0.02 or 2%%", value);
}

static bool take_jitter(struct options *options, const char *value, struct error *error) {
    return units_parse_duration(value, &options->campaign.jitter, error);
}

static bool take_env(struct options *options, const char *value, struct error *error) {
    *ARRAY_PUSH(options->campaign.variables) = value;
    return (*value != '=' && strchr(value, '=')) || error_set(error, "'%s' is not NAME=VALUE", value);
}

static bool take_wrap(struct options *options, const char *value, struct error *error) {
    options->campaign.wrap = value;
    return value[strspn(value, " ")] || error_set(error, "the command is empty");
}

static bool take_neighbours(struct options *options, const char *value, struct error *error) {
    uint64_t number = 0;
    bool good = units_parse_count(value, 0, MAX_PROCESSES - 1, &number, error);
    options->campaign.neighbours = (unsigned)number;
    return good;
}

enum {
    TRIALS = FOR_MINIMIZE | FOR_COMPARE | FOR_BUNDLE,
    REPEATS = FOR_SOAK | FOR_REPLAY | TRIALS,
    RUNS = REPEATS | FOR_FUZZ,
    PROGRAMS = FOR_SOAK | FOR_GENERATE | FOR_COMPARE,
    RECORDED = FOR_SOAK | FOR_REPLAY | FOR_FUZZ | FOR_PROBE,
    CAMPAIGNS = RUNS | FOR_PROBE,
    WORKERS = CAMPAIGNS | FOR_CONFORM,
    SUMMARIES = RECORDED | FOR_TRIAGE | FOR_REPORT | FOR_MERGE,
    WRITERS = FOR_MINIMIZE | FOR_EMIT_C | FOR_BUNDLE,
    ALL = SUMMARIES | TRIALS | FOR_EMIT_C | FOR_GENERATE | FOR_DOCTOR | FOR_DIFF | FOR_CONFORM,
};

/* An option with no value sets the flag at `flag`. */
static const struct row {
    const char *name, *value;
    unsigned commands;
    const char *help;
    bool (*take)(struct options *, const char *value, struct error *);
    size_t flag;
} rows[] = {
    {"backend", "hip|cuda|soft", WORKERS | FOR_DOCTOR, "default: the real GPU that is here, never soft", take_backend},
    {"backend", "hip|cuda|soft", FOR_EMIT_C, "whose calls to write (default: the finding's, or else hip)",
     take_backend},
    {"output", "FILE", WRITERS, "the file to write; also -o", take_output},
    {"runtime", "PATH", CAMPAIGNS | FOR_DOCTOR, "the libamdhip64 or libcuda to test, or its folder", take_runtime},
    {"runtime", "PATH", FOR_CONFORM, "a libamdhip64 or libcuda, or its folder; repeat it for more columns",
     take_runtimes},
    {"list", NULL, FOR_CONFORM, "name the cases, and run none", NULL, offsetof(struct options, list)},
    {"print", NULL, FOR_CONFORM, "print one case's program, and don't run it", NULL, offsetof(struct options, print)},
    {"vary", "KEY=A,B,...", FOR_COMPARE, "the arms. KEY: workers, runtime, env:NAME, soft, inject or jitter",
     take_vary},
    {"bisect", "RATE", FOR_COMPARE, "judge one build for git bisect run, where a bad one fails at this rate",
     take_bisect},
    {"finding", "ID", FOR_MINIMIZE, "the finding to keep (default: the commonest)", take_finding},
    {"finding", "ID", FOR_COMPARE, "count this finding only (default: any new one)", take_finding},
    {"program", "FILE", FOR_BUNDLE, "a smaller program, in place of the finding's own", take_program},
    {"workers", "N", FOR_SOAK | FOR_COMPARE, "processes at once (8)", take_workers},
    {"neighbours", "N", FOR_SOAK | FOR_COMPARE, "generated workers beside those of a COMMAND (0)", take_neighbours},
    {"threads", "N", PROGRAMS, "threads in each process (1)", take_threads},
    {"engine", "NAME", FOR_FUZZ, "libfuzzer (default), afl, or blind for the generator with no feedback", take_engine},
    {"target", "NAME", FOR_FUZZ, "vmm (default), mixed or threads", take_target},
    {"jobs", "N", FOR_FUZZ, "fuzzing processes at once (1)", take_jobs},
    {"corpus", "FOLDER", FOR_FUZZ, "programs to start from and to add to (default: in the run folder)", take_corpus},
    {"minimize", NULL, FOR_FUZZ, "don't fuzz: copy the programs of --corpus that matter to the run folder", NULL,
     offsetof(struct options, minimize)},
    {"no-breakpoints", NULL, FOR_FUZZ, "take no block coverage from the runtime", NULL,
     offsetof(struct options, fuzz.no_breakpoints)},
    {"time", "DURATION", FOR_SOAK | FOR_FUZZ, "how long to run (30m)", take_time},
    {"time", "DURATION", FOR_MINIMIZE | FOR_COMPARE, "the longest to run (30m)", take_time},
    {"profile", "NAME", PROGRAMS,
     "mixed (default), startup, vmm, streams, alloc, share, pitched, peer,\n"
     "                              pools, graphs, pressure, pytorch or llama",
     take_profile},
    {"calls", "N", FOR_GENERATE, "about N calls, with no loop (default: as in a soak)", take_calls},
    {"runs", "N", FOR_REPLAY, "how often to run each program (1)", take_runs},
    {"runs", "N", FOR_COMPARE, "the most trials for each arm (default: until it is sure, or --time)", take_runs},
    {"runs", "N", FOR_BUNDLE, "the most runs for the rate and the log (100)", take_runs},
    {"jitter", "DURATION", FOR_REPLAY | TRIALS, "start each process up to this much later, at random", take_jitter},
    {"env", "NAME=VALUE", REPEATS, "a variable for the workers; may be repeated", take_env},
    {"wrap", "'TOOL ARGS'", REPEATS, "run each worker under a tool, such as valgrind or rocgdb", take_wrap},
    {"seed", "N", RUNS | FOR_GENERATE, "for programs and injections (default: a new one)", take_seed},
    {"class", "CLASS", RUNS | FOR_GENERATE, "the worst calls to make: valid, invalid or undefined", take_class},
    {"allow-undefined", NULL, RUNS, "permit undefined calls on a real GPU", NULL,
     offsetof(struct options, allow_undefined)},
    {"heap", "off|poison|guard", REPEATS, "make HIP's uses after free visible (off)", take_heap},
    {"heap", "off|poison|guard", FOR_FUZZ, "make HIP's uses after free visible (guard)", take_heap},
    {"known", "FILE", WORKERS | FOR_TRIAGE, "findings that don't fail the run; may be repeated", take_known},
    {"hang-after", "DURATION", WORKERS, "a call that takes longer is a hang (30s; fuzz: 10s)", take_hang_after},
    {"vram", "SHARE|SIZE", WORKERS, "device memory for all workers together (25%)", take_vram},
    {"va-cap", "SIZE", FOR_PROBE, "the most address space to reserve (64TiB)", take_va_cap},
    {"va-cap", "SIZE", FOR_REPLAY, "the most address space for a worker to reserve (no limit)", take_va_cap},
    {"soft", "KEY=VALUE,...", WORKERS | FOR_DOCTOR, "softgpu's shape, such as gpus=2,peer=0,vram=4GiB", take_soft},
    {"inject", "KIND,at=PLACE,...", CAMPAIGNS & ~FOR_FUZZ, "softgpu's faults, such as fault,at=queue-create,rate=0.1",
     take_inject},
    {"out", "FOLDER", RECORDED | FOR_COMPARE, "the run folder (default: a new one in hipshake-runs/)", take_out},
    {"out", "FOLDER", FOR_TRIAGE, "also store the findings as a run folder", take_out},
    {"out", "FOLDER", FOR_MERGE, "the merged run: a new folder, or an earlier merge to add to", take_out},
    {"kernel-log", "FILE", CAMPAIGNS, "the kernel log to follow (default: /dev/kmsg, if it is readable)",
     take_kernel_log},
    {"kernel-log", "FILE", FOR_REPORT, "the host's kernel log, from dmesg or journalctl -k", take_kernel_log},
    {"format", "NAME", SUMMARIES, "what to print: text (default), json, junit, html or markdown", take_format},
    {"json", NULL, SUMMARIES | TRIALS | FOR_DOCTOR | FOR_DIFF | FOR_CONFORM,
     "print JSON to stdout, and nothing else there", NULL, offsetof(struct options, json)},
    {"help", NULL, ALL, "this text", NULL, offsetof(struct options, help)},
};

enum { FIRST_ROW = 256 };

void options_print_help(enum command_bit command, FILE *stream) {
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        char usage[64];
        TEXT_SET(usage, "--%s %s", row->name, row->value ? row->value : "");
        if (row->commands & command)
            fprintf(stream, "  %-28s%s\n", usage, row->help);
    }
}

static bool take_row(struct options *options, const struct row *row, const char *written, struct error *error) {
    /* An abbreviation that works today would break when an option is added. */
    if (strcspn(written, "=") != strlen(row->name) + 2)
        return error_set(error, "unknown option '%s': did you mean --%s?", written, row->name);
    text_print(&options->given, " %s ", row->name);
    if (!row->take) {
        *((bool *)((char *)options + row->flag)) = true;
        return true;
    }
    if (row->take(options, optarg, error))
        return true;
    error_prefix(error, "--%s: ", row->name);
    return false;
}

static bool take_all(struct options *options, enum command_bit command, int count, char **arguments,
                     struct error *error) {
    struct option known[COUNT_OF(rows) + 1] = {{0}};
    size_t known_count = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].commands & command)
            known[known_count++] = (struct option){rows[i].name, rows[i].value ? required_argument : no_argument, NULL,
                                                   FIRST_ROW + (int)i};
    opterr = 0;
    for (int code; (code = getopt_long(count, arguments, command & WRITERS ? ":ho:" : ":h", known, NULL)) != -1;) {
        const char *written = arguments[optind - 1 - (optarg && optarg == arguments[optind - 1])];
        if (code == 'h')
            options->help = true;
        else if (code == 'o' && *optarg)
            options->output = optarg;
        else if (code == ':' || code == 'o')
            return error_set(error, "%s needs a value", written);
        else if (code < FIRST_ROW && optopt && optopt < FIRST_ROW)
            return error_set(error, "unknown option '-%c': see 'hipshake %s --help'", optopt, arguments[0]);
        else if (code < FIRST_ROW)
            return error_set(error, "%s doesn't take '%s': see 'hipshake %s --help'", arguments[0], written,
                             arguments[0]);
        else if (!take_row(options, &rows[code - FIRST_ROW], written, error))
            return false;
    }
    options->operands = arguments + optind;
    options->operand_count = count - optind;
    return true;
}

bool options_parse(struct options *options, enum command_bit command, int count, char **arguments,
                   struct error *error) {
    *options = (struct options){.fuzz = {.target = fuzz_target_find("vmm"), .jobs = 1}, .command = command};
    options->campaign = (struct campaign_options){
        .known = &options->known,
        .seed = random_derive(clock_now(), (uint64_t)getpid()) >> 32,
        .hang_after = command == FOR_FUZZ ? FUZZ_HANG_AFTER : DEFAULT_HANG_AFTER,
        .vram_share = 0.25,
        .profile = profile_find("mixed"),
        .workers = 8,
        .threads = 1,
        .time = command & (FOR_SOAK | FOR_FUZZ | FOR_MINIMIZE | FOR_COMPARE) ? 1800 * SECOND : 0,
        .runs = 1,
    };
    for (int i = 1; command & (FOR_SOAK | FOR_COMPARE) && i < count; i++)
        if (strcmp(arguments[i], "--") == 0) {
            options->campaign.command = i + 1 < count ? arguments + i + 1 : NULL;
            count = i;
        }
    if (!take_all(options, command, count, arguments, error))
        return false;
    if (options->campaign.wrap && !options_given(options, "hang-after"))
        options->campaign.hang_after = WRAPPED_HANG_AFTER;
    if (options->campaign.neighbours && !options->campaign.command)
        return error_set(error, "--neighbours is for a command of your own: add '-- COMMAND', or use --workers");
    if (options->campaign.workers + options->campaign.neighbours > MAX_PROCESSES)
        return error_set(error, "--workers and --neighbours come to more than %d", MAX_PROCESSES);
    if (options->json && options->format != REPORT_TEXT && options->format != REPORT_JSON)
        return error_set(error, "--json and --format ask for different things: give one of them");
    options->format = options->json ? REPORT_JSON : options->format;
    return true;
}

bool options_given(const struct options *options, const char *name) {
    char word[64];
    TEXT_SET(word, " %s ", name);
    return strstr(text_string(&options->given), word) != NULL;
}

bool options_inherit(struct options *options, const char *name, const char *value, struct error *error) {
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (row->commands & options->command && strcmp(row->name, name) == 0 && !options_given(options, name))
            return row->take(options, *ARRAY_PUSH(options->inherited) = memory_copy_string(value), error);
    return true;
}

void options_free(struct options *options) {
    ARRAY_EACH (value, options->inherited)
        free(*value);
    ARRAY_FREE(options->inherited);
    ARRAY_FREE(options->campaign.variables);
    text_free(&options->given);
    known_free(&options->known);
    text_free(&options->injections);
    ARRAY_FREE(options->runtimes);
}

enum exit_status options_settle_backend(struct options *options, struct error *error) {
    struct campaign_options *campaign = &options->campaign;
    const char *soft_only = campaign->soft ? "--soft" : campaign->inject ? "--inject" : NULL;
    if (!options->backend_given && soft_only)
        campaign->backend = BACKEND_SOFT;
    else if (!options->backend_given && !locate_backend(&campaign->backend, error))
        return EXIT_COULD_NOT_TEST;
    if (campaign->backend == BACKEND_SOFT)
        return EXIT_NOTHING_NEW;
    if (soft_only)
        error_format(error, "%s works only with --backend soft", soft_only);
    else if (campaign->heap && campaign->backend == BACKEND_CUDA)
        error_format(error, "--heap works only with HIP");
    else if (campaign->class == CLASS_UNDEFINED && !options->allow_undefined)
        error_format(error, "--class undefined can crash or hang a GPU that others share: add --allow-undefined, or "
                            "use --backend soft");
    else
        return EXIT_NOTHING_NEW;
    return EXIT_BAD_INPUT;
}
