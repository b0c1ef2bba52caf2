#include "supervisor/options/option_table.h"

#include "collector/run/disk.h"
#include "lib/ipc/fuzz_state.h"
#include "supervisor/options/option_values.h"

#include <inttypes.h>
#include <string.h>

/* Sets of commands that share options. */
enum {
    INVESTIGATIONS = FOR_MINIMIZE | FOR_COMPARE | FOR_BUNDLE,
    FRESH_WORKERS = FOR_SOAK | FOR_REPLAY | INVESTIGATIONS, /* they start new processes for each trial */
    SEEDED = FRESH_WORKERS | FOR_FUZZ,
    CAMPAIGNS = SEEDED | FOR_PROBE,
    GPU_USERS = CAMPAIGNS | FOR_CONFORM | FOR_VERDICT,
    GENERATORS = FOR_SOAK | FOR_GENERATE | FOR_COMPARE,
    RESUMABLE = FOR_SOAK | FOR_FUZZ,
    RUN_MAKERS = RESUMABLE | FOR_REPLAY | FOR_PROBE,
    SUMMARY_PRINTERS = RUN_MAKERS | FOR_TRIAGE | FOR_REPORT | FOR_MERGE,
};

/* Sets of flags. */
enum { REPLAYED = OPTION_RECORDED | OPTION_INHERITED, RESUMED = OPTION_RESUME_CHECKS | OPTION_RESUME_INHERITS };

enum { MOST_RUNS = 1000000000 };

static const char *backend_keyword(unsigned index) {
    return backend_name(index);
}

static const char *class_keyword(unsigned index) {
    return call_class_name(index);
}

static const char *engine_keyword(unsigned index) {
    return engine_name(index);
}

static const char *heap_keyword(unsigned index) {
    return heap_mode_name(index);
}

static const char *start_keyword(unsigned index) {
    return start_kind_name(index);
}

static const char *format_keyword(unsigned index) {
    static const char *const names[REPORT_FORMATS] = {"text", "json", "junit", "html", "markdown"};
    return names[index];
}

static const char *style_keyword(unsigned index) {
    static const char *const names[] = {"full", "minimal", "catch2"}; /* as in enum emit_style */
    return names[index];
}

static const char *profile_keyword(unsigned index) {
    return profile_at(index) ? profile_name(profile_at(index)) : NULL;
}

static const char *target_keyword(unsigned index) {
    return fuzz_target_at(index) ? fuzz_target_at(index)->name : NULL;
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* A row doesn't compile unless its field has one of the C types that follow the member's name here. */
#define FIELD(member, ...) \
    .offset = offsetof(struct options, member), .size = _Generic(((struct options *)0)->member, __VA_ARGS__)
#define IS(c_type) c_type: sizeof(c_type)
#define RANGE(least, most) .minimum = (least), .maximum = (most)

#define SWITCH(member)                .type = OPTION_SWITCH, FIELD(member, IS(bool))
#define COUNT(member, least, most) \
    .type = OPTION_COUNT, FIELD(member, IS(unsigned), IS(uint64_t)), RANGE(least, most)
#define SIZE(member, least, most)     .type = OPTION_SIZE, FIELD(member, IS(uint64_t)), RANGE(least, most)
#define DURATION(member, least, most) .type = OPTION_DURATION, FIELD(member, IS(uint64_t)), RANGE(least, most)
#define KEYWORD(member, names, first, last) \
    .type = OPTION_KEYWORD, FIELD(member, IS(unsigned)), .keyword = (names), RANGE(first, last)
#define PATH(member)                  .type = OPTION_PATH, FIELD(member, IS(const char *))
#define TEXT(member, parser)          .type = OPTION_TEXT, FIELD(member, IS(const char *)), .parse = (parser)
#define CUSTOM(parser)                .type = OPTION_CUSTOM, .parse = (parser)

/* NOLINTEND(bugprone-macro-parentheses) */

static const char heap_help[] =
    "Check whether HIP uses host memory after freeing it. 'poison' overwrites freed memory, and 'guard' "
    "makes any access to it crash.";
static const char class_help[] =
    "Make no call that is worse than this class. A valid call must succeed, an invalid one must be refused, "
    "and on an undefined one the runtime may do anything.";

/* The help and `replay_flags` both follow this order. */
const struct option_row option_rows[] = {
    {"backend", "hip|cuda|soft", GPU_USERS | FOR_COVERAGE | FOR_RECORD, KEYWORD(campaign.backend, backend_keyword, 0, BACKEND_COUNT - 1),
     .flags = REPLAYED | RESUMED, .default_text = "soft with --soft or --inject, and otherwise this machine's real GPU",
     .help = "Choose what to test: HIP on an AMD GPU (hip), CUDA on an NVIDIA GPU (cuda), or HIP on a GPU that is "
             "simulated in software (soft)."},
    {"backend", "hip|cuda|soft", FOR_DOCTOR, KEYWORD(campaign.backend, backend_keyword, 0, BACKEND_COUNT - 1),
     .default_text = "all three",
     .help = "Check only HIP on an AMD GPU (hip), CUDA on an NVIDIA GPU (cuda), or HIP on a GPU that is simulated in "
             "software (soft)."},
    {"backend", "hip|cuda|soft", FOR_EMIT_C, KEYWORD(campaign.backend, backend_keyword, 0, BACKEND_COUNT - 1),
     .default_text = "the finding's backend, or else hip",
     .help = "Choose the API that the C file calls. It is CUDA for cuda, and HIP for the other two."},
    {"output", "FILE", FOR_MINIMIZE | FOR_BUNDLE | FOR_RECORD | FOR_IMPORT, PATH(output),
     .help = "Write the result to this file. The option is required, and -o is short for it."},
    {"output", "FILE", FOR_EMIT_C, PATH(output), .default_text = "stdout",
     .help = "Write the C code to this file. -o is short for the option."},
    {"style", "STYLE", FOR_EMIT_C, KEYWORD(style, style_keyword, 0, 2),
     .help = "Choose the kind of file: one that checks the most and counts its runs (full), only the calls and one "
             "checking macro (minimal), or a case for ROCm's hip-tests (catch2)."},
    {"emit-c", NULL, FOR_PROBE, SWITCH(emit_c),
     .help = "Measure nothing, but write the probe as one C file for Linux or Windows."},
    {"output", "FILE", FOR_PROBE, PATH(output), .default_text = "stdout",
     .help = "With --emit-c, write the C code to this file. -o is short for the option."},
    {"runtime", "PATH", CAMPAIGNS | FOR_DOCTOR | FOR_RECORD, PATH(campaign.runtime),
     .flags = OPTION_RECORDED, .default_text = "the installed one",
     .help = "Test this libamdhip64 or libcuda. Give the file, its folder, or an unpacked root file system that has "
             "it."},
    {"runtime", "PATH", FOR_CONFORM, CUSTOM(option_parse_runtimes),
     .flags = OPTION_REPEATS, .default_text = "the installed one",
     .help = "Test this libamdhip64 or libcuda, in a column of its own. Give the file, its folder, or an unpacked "
             "root file system that has it."},

    {"list", NULL, FOR_CONFORM, SWITCH(list),
     .help = "Print the names of the cases, and run none."},
    {"print", NULL, FOR_CONFORM, SWITCH(print),
     .help = "Print one case's program, and don't run it."},
    {"vary", "KEY=A,B,...", FOR_COMPARE, TEXT(vary, option_parse_vary),
     .help = "Run the same work with each value of one setting, and compare how often it fails. KEY is workers, "
             "runtime, env:NAME, soft, inject or jitter."},
    {"only", "PART", FOR_VERDICT, CUSTOM(option_parse_only), .keyword = release_part_name, .flags = OPTION_REPEATS,
     .default_text = "all three, or only the cases if you name some",
     .help = "Run only this part: the fixed cases, the corpus or the soak."},
    {"corpus", "FOLDER", FOR_VERDICT, PATH(fuzz.corpus),
     .default_text = "the shipped one on soft, and none on a real GPU",
     .help = "Run the programs in this folder and its sub-folders on both runtimes."},
    {"time", "DURATION", FOR_VERDICT, DURATION(campaign.time, 1, UINT64_MAX), .initial = 60 * SECOND,
     .help = "Soak for this long, on the two runtimes together. Reruns take more time."},
    {"runs", "N", FOR_VERDICT, COUNT(campaign.runs, 1, MOST_RUNS), .default_text = "as many as fit",
     .help = "Run at most this many trials of the soak on each runtime."},
    {"bisect", "RATE", FOR_COMPARE, CUSTOM(option_parse_bisect),
     .help = "Decide whether one build is good or bad, for 'git bisect run'. RATE is how often a bad build fails, "
             "such as 2%."},
    {"finding", "ID", FOR_MINIMIZE, TEXT(finding, option_parse_finding),
     .default_text = "the finding that was named, or else the most frequent",
     .help = "Keep this finding: the smaller program must still produce it."},
    {"finding", "ID", FOR_COMPARE, TEXT(finding, option_parse_finding),
     .default_text = "the finding that was named, or else any new one",
     .help = "Count only this finding as a failure."},
    {"program", "FILE", FOR_BUNDLE, PATH(program),
     .help = "Pack this smaller program in place of the finding's own."},
    {"pid", "N", FOR_IMPORT, COUNT(pid, 1, INT32_MAX), .default_text = "the process that failed, or else the longest",
     .help = "Import the process that has this pid in the trace."},
    {"process", "N", FOR_IMPORT, COUNT(process, 1, INT64_MAX), .default_text = "as for --pid",
     .help = "Import the log's Nth traced process, counted from 1. It is for traces that show no pid."},

    {"workers", "N", FOR_SOAK | FOR_COMPARE | FOR_VERDICT, COUNT(campaign.workers, 1, MAX_PROCESSES), .initial = 8, .flags = RESUMED,
     .help = "Run this many processes on the GPU at once."},
    {"workers", "N", FOR_CONFORM, COUNT(campaign.workers, 1, MAX_PROCESSES), .initial = MAX_PROCESSES,
     .help = "Skip the cases that need more processes than this."},
    {"allow-hazards", NULL, FOR_CONFORM | FOR_VERDICT, SWITCH(campaign.allows_hazards),
     .help = "Also run the cases that are reported to hang or fault an AMD GPU."},
    {"neighbours", "N", FOR_SOAK, COUNT(campaign.neighbours, 0, MAX_PROCESSES - 1), .flags = RESUMED,
     .help = "Run this many processes with generated programs beside the copies of COMMAND, on the same GPU."},
    {"neighbours", "N", FOR_REPLAY | FOR_MINIMIZE | FOR_COMPARE, COUNT(campaign.neighbours, 0, MAX_PROCESSES - 1),
     .help = "Run this many more processes on the same GPU, each with a generated program."},
    {"no-record", NULL, FOR_SOAK | FOR_COMPARE, SWITCH(campaign.no_record), .flags = OPTION_RESUME_INHERITS,
     .help = "Don't record the HIP calls of COMMAND. Its findings then have no call in flight and no program."},
    {"threads", "N", GENERATORS | FOR_VERDICT, COUNT(campaign.threads, 1, MAX_THREADS), .initial = 1, .flags = RESUMED,
     .help = "Make calls from this many threads in each generated program."},
    {"profile", "NAME", GENERATORS | FOR_REPLAY | FOR_MINIMIZE | FOR_VERDICT, CUSTOM(option_parse_profile),
     .print = option_print_profile, .keyword = profile_keyword, .flags = RESUMED,
     .help = "Choose which kinds of call the generated programs mostly make."},
    {"ops", "LIST", GENERATORS | FOR_FUZZ | FOR_VERDICT, TEXT(campaign.ops, option_parse_ops), .flags = RESUMED,
     .default_text = "all",
     .help = "Make only these operations or families, such as streams,events,kernels. A name after a minus is left out."},
    {"allow", "LIST", GPU_USERS | FOR_GENERATE, TEXT(campaign.allow, option_parse_allow), .flags = REPLAYED | RESUMED,
     .default_text = "only what the profile is about",
     .help = "On a real GPU, also make calls that can disturb its other users: any of managed, ipc, reset and queues."},
    {"calls", "N", FOR_GENERATE, COUNT(calls, 1, 500000), .default_text = "a random length, as in a soak",
     .help = "Write about this many calls, with no loop."},

    {"engine", "NAME", FOR_FUZZ, KEYWORD(fuzz.engine, engine_keyword, 0, ENGINE_BLIND), .flags = OPTION_RESUME_INHERITS,
     .help = "Choose the fuzzer. 'blind' generates random programs, and uses no coverage."},
    {"target", "NAME", FOR_FUZZ, CUSTOM(option_parse_target), .print = option_print_target,
     .keyword = target_keyword, .flags = RESUMED,
     .help = "Choose what to fuzz: virtual memory management (vmm), all kinds of call (mixed), or calls from several "
             "threads (threads)."},
    {"jobs", "N", FOR_FUZZ, COUNT(fuzz.jobs, 1, MAX_PROCESSES), .initial = 1, .flags = OPTION_RESUME_INHERITS,
     .help = "Run this many fuzzer processes at once."},
    {"jobs", "N", FOR_MINIMIZE, COUNT(fuzz.jobs, 1, 64), .initial = 1,
     .help = "Run this many trials at once. They share the GPU, and --vram."},
    {"corpus", "FOLDER", FOR_FUZZ, PATH(fuzz.corpus), .flags = OPTION_RESUME_CHECKS,
     .default_text = "a new one in the run folder",
     .help = "Start from the programs in this folder. The fuzzer adds those that reach new code."},
    {"minimize", NULL, FOR_FUZZ, SWITCH(minimize),
     .help = "Don't fuzz, but copy those programs of --corpus that add coverage to the run folder."},
    {"no-breakpoints", NULL, FOR_FUZZ, SWITCH(fuzz.no_breakpoints), .flags = OPTION_RESUME_CHECKS,
     .help = "Don't measure the runtime's code coverage, which takes breakpoints in its code."},

    {"time", "DURATION", RESUMABLE, DURATION(campaign.time, 1, UINT64_MAX), .initial = 1800 * SECOND,
     .help = "Run for this long."},
    {"time", "DURATION", FOR_MINIMIZE | FOR_COMPARE, DURATION(campaign.time, 1, UINT64_MAX), .initial = 1800 * SECOND,
     .help = "Stop after this long, even if the work is not finished."},
    {"runs", "N", FOR_SOAK, COUNT(campaign.runs, 1, MOST_RUNS), .default_text = "as many as fit",
     .help = "Run this many trials, within --time. A trial is one start of a program or of COMMAND."},
    {"runs", "N", FOR_REPLAY, COUNT(campaign.runs, 1, MOST_RUNS), .initial = 1,
     .help = "Run each program this many times."},
    {"runs", "N", FOR_COMPARE, COUNT(campaign.runs, 1, MOST_RUNS),
     .default_text = "until the answer is clear, or --time ends",
     .help = "Run at most this many trials with each value. A trial is one start of the program or of COMMAND."},
    {"runs", "N", FOR_BUNDLE, COUNT(campaign.runs, 1, MOST_RUNS), .default_text = "100, or fewer if they are slow",
     .help = "Rerun the program at most this many times to get a log, and as many again to measure how often it "
             "fails."},
    {"fail-fast", NULL, FOR_SOAK, SWITCH(campaign.fail_fast),
     .help = "Stop at the first new finding."},
    {"seed", "N", SEEDED | FOR_GENERATE | FOR_VERDICT, COUNT(campaign.seed, 0, INT64_MAX), .flags = RESUMED,
     .default_text = "a new one each time",
     .help = "Use this random seed for generated programs and injected faults."},
    {"shard", "I/N", RESUMABLE, CUSTOM(option_parse_shard), .print = option_print_shard, .flags = RESUMED,
     .help = "Run as job I of N parallel jobs, counted from 0. Jobs with the same --seed get different programs."},

    {"device", "N[,N...]", CAMPAIGNS | FOR_COVERAGE | FOR_DOCTOR | FOR_RECORD, TEXT(campaign.device, option_parse_device),
     .flags = REPLAYED | OPTION_RESUME_INHERITS, .summary_key = "devices",
     .help = "Use these GPUs, which are numbered from 0 among those that are visible."},
    {"device", "N[,N...]", FOR_CONFORM | FOR_VERDICT, TEXT(campaign.device, option_parse_device), .default_text = "0",
     .help = "Use these real GPUs, which are numbered from 0 among those that are visible."},
    {"soft", "KEY=VALUE,...", GPU_USERS | FOR_COVERAGE | FOR_DOCTOR | FOR_EMIT_C | FOR_RECORD, TEXT(campaign.soft, option_parse_soft),
     .flags = REPLAYED | RESUMED,
     .help = "Describe the machine that the software GPU simulates, such as gpus=2,peer=0,vram=4GiB."},
    {"inject", "KIND,at=PLACE,...", CAMPAIGNS, TEXT(campaign.inject, option_parse_inject),
     .flags = OPTION_REPEATS | REPLAYED | RESUMED,
     .help = "Make the software GPU fail on purpose, as with fault,at=queue-create,rate=0.1."},
    {"vram", "SHARE|SIZE", GPU_USERS | FOR_COVERAGE, TEXT(campaign.vram, option_parse_vram),
     .flags = REPLAYED | RESUMED, .default_text = "25%",
     .help = "Limit the device memory that all the programs together allocate, to a share such as 50% or a size such "
             "as 2GiB."},
    {"va-cap", "SIZE", FOR_REPLAY, SIZE(campaign.va_cap, GIB, 65536 * TIB), .flags = REPLAYED,
     .default_text = "no limit",
     .help = "Limit the virtual address space that each process reserves."},
    {"va-cap", "SIZE", FOR_PROBE, SIZE(campaign.va_cap, GIB, 65536 * TIB), .initial = DEFAULT_VA_CAP,
     .help = "Stop after reserving this much virtual address space."},
    {"hang-after", "DURATION", FRESH_WORKERS, DURATION(campaign.hang_after, 1, UINT64_MAX),
     .initial = DEFAULT_HANG_AFTER, .flags = REPLAYED | RESUMED, .default_text = "30s, or 5m with --wrap",
     .help = "Report a hang if one call takes longer than this, or if a COMMAND makes no progress for this long."},
    {"hang-after", "DURATION", FOR_RECORD, DURATION(campaign.hang_after, 1, UINT64_MAX), .initial = DEFAULT_HANG_AFTER,
     .help = "End the command if it neither prints anything nor gives HIP work for this long."},
    {"hang-after", "DURATION", FOR_PROBE | FOR_CONFORM | FOR_VERDICT, DURATION(campaign.hang_after, 1, UINT64_MAX),
     .initial = DEFAULT_HANG_AFTER,
     .help = "Report a hang if one call takes longer than this."},
    {"hang-after", "DURATION", FOR_FUZZ | FOR_COVERAGE, DURATION(campaign.hang_after, 1, UINT64_MAX),
     .initial = FUZZ_HANG_AFTER, .flags = RESUMED,
     .help = "Report a hang if one call takes longer than this."},
    {"heap", "off|poison|guard", FRESH_WORKERS, KEYWORD(campaign.heap, heap_keyword, HEAP_OFF, HEAP_GUARD),
     .flags = REPLAYED | RESUMED,
     .help = heap_help},
    {"heap", "off|poison|guard", FOR_FUZZ, KEYWORD(campaign.heap, heap_keyword, HEAP_OFF, HEAP_GUARD),
     .flags = RESUMED, .default_text = "guard, or off on cuda",
     .help = heap_help},
    {"chaos", NULL, FOR_SOAK | FOR_REPLAY | FOR_FUZZ | FOR_MINIMIZE, SWITCH(campaign.chaos), .flags = REPLAYED | OPTION_RESUME_INHERITS,
     .default_text = "on soft, for a soak with several threads and for the fuzz target 'threads'",
     .help = "Look for races: hold threads still at places inside HIP, while the others go on."},
    {"no-chaos", NULL, RESUMABLE, SWITCH(no_chaos), .flags = OPTION_RESUME_INHERITS,
     .help = "Let the threads run freely where --chaos is the default."},

    {"jitter", "DURATION", FOR_REPLAY | INVESTIGATIONS, DURATION(campaign.jitter, 0, 3600 * SECOND),
     .flags = REPLAYED, .summary_key = "jitter", .default_text = "no delay",
     .help = "Delay the start of each process by a random time, up to this long."},
    {"start", "cold|warm|mixed", FRESH_WORKERS, KEYWORD(campaign.start, start_keyword, START_COLD, START_MIXED),
     .flags = REPLAYED | RESUMED, .summary_key = "start",
     .default_text = "mixed on hip; warm on soft, where a soak has a few cold starts",
     .help = "Choose whether each process compiles HIP's built-in kernels, as in a new container (cold), or finds "
             "them in a cache (warm). With 'mixed', half do each."},
    {"env", "NAME[=VALUE]", FRESH_WORKERS | FOR_CONFORM | FOR_VERDICT | FOR_RECORD, CUSTOM(option_parse_env),
     .flags = OPTION_REPEATS | REPLAYED,
     .help = "Set an environment variable in the tested processes. NAME alone takes its value from your shell."},
    {"record-env", "NAME", FRESH_WORKERS | FOR_CONFORM | FOR_VERDICT, CUSTOM(option_parse_record_env),
     .flags = OPTION_REPEATS,
     .help = "Store this variable's value with the results. Otherwise only the values of the runtime's own variables "
             "are stored, since others may be secrets."},
    {"wrap", "'TOOL ARGS'", FRESH_WORKERS, TEXT(campaign.wrap, option_parse_wrap),
     .flags = OPTION_RECORDED | OPTION_MAY_HOLD_SECRET, .summary_key = "wrap",
     .help = "Run each tested process under a tool, such as valgrind or rocgdb."},

    {"class", "CLASS", GENERATORS & ~FOR_COMPARE, KEYWORD(campaign.class, class_keyword, 0, CLASS_COUNT - 1),
     .flags = RESUMED,
     .help = class_help},
    {"class", "CLASS", FOR_FUZZ | FOR_COVERAGE, KEYWORD(campaign.class, class_keyword, 0, CLASS_COUNT - 1),
     .flags = RESUMED, .default_text = "invalid on soft, and valid on a real GPU",
     .help = class_help},
    {"class", "CLASS", FOR_REPLAY | INVESTIGATIONS, KEYWORD(campaign.class, class_keyword, 0, CLASS_COUNT - 1),
     .default_text = "undefined on soft or with --allow-undefined, and otherwise invalid; valid where compare "
                     "generates the programs",
     .help = class_help},
    {"allow-undefined", NULL, SEEDED | FOR_COVERAGE, SWITCH(allow_undefined), .flags = OPTION_RECORDED,
     .help = "Allow undefined calls on a real GPU. They can crash or hang it."},

    {"known", "FILE", GPU_USERS | FOR_TRIAGE, CUSTOM(option_parse_known), .flags = OPTION_REPEATS,
     .help = "Don't fail the run for the findings in this list. 'shipped' means the lists that come with hipshake."},
    {"known", "FILE", FOR_REPORT | FOR_MERGE | FOR_DIFF, CUSTOM(option_parse_known), .flags = OPTION_REPEATS,
     .help = "Use this list of known findings in place of the lists that the runs had. 'shipped' means the lists "
             "that come with hipshake."},
    {"to", "FILE", FOR_ACCEPT, PATH(output),
     .help = "Add to this list of known findings, which is created if it doesn't exist. The option is required."},
    {"out", "FOLDER", RUN_MAKERS | FOR_COMPARE, PATH(campaign.out), .default_text = "a new one in hipshake-runs/",
     .help = "Write the summary and each finding's evidence to this run folder."},
    {"out", "FOLDER", FOR_VERDICT, PATH(campaign.out), .default_text = "a new one in hipshake-runs/",
     .help = "Write the verdict in each format, and the programs that fail only on NEW, to this folder."},
    {"out", "FOLDER", FOR_TRIAGE, PATH(campaign.out),
     .help = "Also store the findings as a run folder."},
    {"out", "FOLDER", FOR_MERGE, PATH(campaign.out),
     .help = "Write the merged run to this folder. If it holds an earlier merge, add to that."},
    {"resume", NULL, RESUMABLE, SWITCH(campaign.resume),
     .help = "Continue the run in --out with its own options, for the rest of its time, or for --time more."},
    {"disk", "SIZE", RESUMABLE, SIZE(campaign.disk, DISK_LEAST, UINT64_MAX), .initial = DISK_DEFAULT,
     .flags = OPTION_RESUME_INHERITS,
     .help = "Limit the disk space that the run folder takes."},
    {"kernel-log", "FILE", GPU_USERS, PATH(campaign.kernel_log),
     .default_text = "on a real GPU, /dev/kmsg if it is readable",
     .help = "Watch this log of the Linux kernel for GPU faults and resets."},
    {"kernel-log", "FILE", FOR_REPORT, PATH(campaign.kernel_log),
     .help = "Match the run's findings with this kernel log of the host, from dmesg or journalctl -k."},
    {"format", "NAME", SUMMARY_PRINTERS, KEYWORD(format, format_keyword, 0, REPORT_FORMATS - 1),
     .help = "Print the summary to stdout in this format."},

    {"floor", "NAME=COUNT,...", FOR_COVERAGE, CUSTOM(option_parse_floor), .flags = OPTION_REPEATS,
     .help = "Exit with status 1 if fewer are reached, and with 3 if they were not measured. NAME is functions, "
             "operations, rules, blocks or rocr_blocks."},
    {"format", "NAME", FOR_COVERAGE, CUSTOM(option_parse_coverage_format), .default_text = "text",
     .help = "Print the report to stdout as text, json, html or lcov. The last needs a runtime with line tables."},
    {"json", NULL, FOR_COVERAGE, SWITCH(json),
     .help = "Print the report to stdout as JSON, and nothing else there."},
    {"runtime", "PATH", FOR_COVERAGE, PATH(campaign.runtime),
     .default_text = "the installed one for programs, and a run's own for that run",
     .help = "Run the programs on this libamdhip64 or libcuda. For a run folder, say where its runtime is now."},
    {"time", "DURATION", FOR_COVERAGE, DURATION(campaign.time, 1, UINT64_MAX), .initial = 1800 * SECOND,
     .help = "Give up if the programs have not all run after this long."},
    {"out", "FOLDER", FOR_COVERAGE, PATH(campaign.out),
     .help = "Keep the programs' run in this run folder, with its coverage and any findings."},

    {"format", "NAME", FOR_VERDICT, KEYWORD(format, format_keyword, 0, REPORT_JUNIT),
     .help = "Print the verdict to stdout in this format."},
    {"json", NULL, SUMMARY_PRINTERS | INVESTIGATIONS | FOR_DOCTOR | FOR_DIFF | FOR_CONFORM | FOR_IMPORT | FOR_VERDICT,
     SWITCH(json),
     .help = "Print the result to stdout as JSON, and nothing else there."},
    {"help", NULL, FOR_ALL, SWITCH(help),
     .help = "Print the command's help. -h is short for the option."},
    {0},
};
/* clang-format on */

const struct option_row *option_find(unsigned commands, const char *name) {
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & commands && strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

const char *option_keyword(const struct option_row *row, unsigned index) {
    if (!row->keyword || (row->type == OPTION_KEYWORD && row->minimum + index > row->maximum))
        return NULL;
    return row->keyword((unsigned)row->minimum + index);
}

void option_print_keywords(const struct option_row *row, struct text *text) {
    for (unsigned i = 0; option_keyword(row, i); i++) {
        if (i)
            text_print(text, option_keyword(row, i + 1) ? ", " : " and ");
        text_print(text, "%s", option_keyword(row, i));
    }
}

void option_print_number(const struct option_row *row, uint64_t number, struct text *text) {
    if (row->keyword)
        text_print(text, "%s", row->keyword((unsigned)number));
    else if (row->type == OPTION_SIZE)
        text_print(text, "%s", units_exact_size(number).text);
    else if (row->type == OPTION_DURATION)
        text_print(text, "%s", units_exact_duration(number).text);
    else
        text_print(text, "%" PRIu64, number);
}

bool option_print_default(const struct option_row *row, struct text *text) {
    if (row->default_text)
        text_print(text, "%s", row->default_text);
    else if ((row->keyword || row->maximum) && row->initial >= row->minimum)
        option_print_number(row, row->initial, text);
    else
        return false;
    return true;
}
