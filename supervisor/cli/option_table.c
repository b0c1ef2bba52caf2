#include "supervisor/cli/option_table.h"

#include <string.h>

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
    ALL = SUMMARIES | TRIALS | FOR_EMIT_C | FOR_GENERATE | FOR_DOCTOR | FOR_DIFF | FOR_CONFORM | FOR_ACCEPT,
};

const struct option_row option_rows[] = {
    {"backend", "hip|cuda|soft", WORKERS | FOR_DOCTOR, "default: the real GPU that is here, never soft",
     option_take_backend},
    {"backend", "hip|cuda|soft", FOR_EMIT_C, "whose calls to write (default: the finding's, or else hip)",
     option_take_backend},
    {"output", "FILE", WRITERS, "the file to write; also -o", option_take_output},
    {"runtime", "PATH", CAMPAIGNS | FOR_DOCTOR, "the libamdhip64 or libcuda to test, its folder, or a root",
     option_take_runtime},
    {"runtime", "PATH", FOR_CONFORM, "a libamdhip64 or libcuda, its folder, or a root; repeat it for more columns",
     option_take_runtimes, .repeats = true},
    {"list", NULL, FOR_CONFORM, "name the cases, and run none", NULL, offsetof(struct options, list)},
    {"print", NULL, FOR_CONFORM, "print one case's program, and don't run it", NULL, offsetof(struct options, print)},
    {"vary", "KEY=A,B,...", FOR_COMPARE, "the arms. KEY: workers, runtime, env:NAME, soft, inject or jitter",
     option_take_vary},
    {"bisect", "RATE", FOR_COMPARE, "judge one build for git bisect run, where a bad one fails at this rate",
     option_take_bisect},
    {"finding", "ID", FOR_MINIMIZE, "the finding to keep (default: the commonest)", option_take_finding},
    {"finding", "ID", FOR_COMPARE, "count this finding only (default: any new one)", option_take_finding},
    {"program", "FILE", FOR_BUNDLE, "a smaller program, in place of the finding's own", option_take_program},
    {"workers", "N", FOR_SOAK | FOR_COMPARE, "processes at once (8)", option_take_workers},
    {"workers", "N", FOR_CONFORM, "leave out the cases that have more processes (no limit)", option_take_workers},
    {"allow-hazards", NULL, FOR_CONFORM, "also run the cases that are reported to hang or fault an AMD card", NULL,
     offsetof(struct options, campaign.allows_hazards)},
    {"neighbours", "N", FOR_SOAK | FOR_COMPARE, "generated workers beside those of a COMMAND (0)",
     option_take_neighbours},
    {"threads", "N", PROGRAMS, "threads in each process (1)", option_take_threads},
    {"engine", "NAME", FOR_FUZZ, "libfuzzer (default), afl, or blind for the generator with no feedback",
     option_take_engine},
    {"target", "NAME", FOR_FUZZ, "vmm (default), mixed or threads", option_take_target},
    {"jobs", "N", FOR_FUZZ, "fuzzing processes at once (1)", option_take_jobs},
    {"corpus", "FOLDER", FOR_FUZZ, "programs to start from and to add to (default: in the run folder)",
     option_take_corpus},
    {"minimize", NULL, FOR_FUZZ, "don't fuzz: copy the programs of --corpus that matter to the run folder", NULL,
     offsetof(struct options, minimize)},
    {"no-breakpoints", NULL, FOR_FUZZ, "take no block coverage from the runtime", NULL,
     offsetof(struct options, fuzz.no_breakpoints)},
    {"time", "DURATION", FOR_SOAK | FOR_FUZZ, "how long to run (30m)", option_take_time},
    {"time", "DURATION", FOR_MINIMIZE | FOR_COMPARE, "the longest to run (30m)", option_take_time},
    {"profile", "NAME", PROGRAMS,
     "mixed (default), startup, vmm, streams, alloc, share, pitched, peer,\n"
     "                              pools, graphs, pressure, pytorch or llama",
     option_take_profile},
    {"calls", "N", FOR_GENERATE, "about N calls, with no loop (default: as in a soak)", option_take_calls},
    {"runs", "N", FOR_SOAK, "run this many trials, within --time (default: as many as fit)", option_take_runs},
    {"fail-fast", NULL, FOR_SOAK, "stop at the first new finding", NULL, offsetof(struct options, campaign.fail_fast)},
    {"runs", "N", FOR_REPLAY, "how often to run each program (1)", option_take_runs},
    {"runs", "N", FOR_COMPARE, "the most trials for each arm (default: until it is sure, or --time)", option_take_runs},
    {"runs", "N", FOR_BUNDLE, "the most runs for the rate and the log (100)", option_take_runs},
    {"jitter", "DURATION", FOR_REPLAY | TRIALS, "start each process up to this much later, at random",
     option_take_jitter},
    {"start", "cold|warm|mixed", REPEATS,
     "whether HIP must compile as it starts, as in a fresh container\n"
     "                              (hip: mixed; soft: warm, but for a few starts of a soak)",
     option_take_start},
    {"env", "NAME[=VALUE]", REPEATS | FOR_CONFORM, "a variable for the workers; may be repeated", option_take_env,
     .repeats = true},
    {"record-env", "NAME", REPEATS | FOR_CONFORM, "this variable is no secret, so record its value; may be repeated",
     option_take_record_env, .repeats = true},
    {"wrap", "'TOOL ARGS'", REPEATS, "run each worker under a tool, such as valgrind or rocgdb", option_take_wrap},
    {"seed", "N", RUNS | FOR_GENERATE, "for programs and injections (default: a new one)", option_take_seed},
    {"shard", "I/N", FOR_SOAK | FOR_FUZZ, "part I of N, from 0: the parts of one --seed share no seed",
     option_take_shard},
    {"device", "N[,N...]", FOR_CONFORM, "the real GPUs to use, numbered from 0 among those that are visible (0)",
     option_take_device},
    {"device", "N[,N...]", CAMPAIGNS | FOR_DOCTOR, "the GPUs to use, numbered from 0 among those that are visible",
     option_take_device},
    {"class", "CLASS", RUNS | FOR_GENERATE, "the worst calls to make: valid, invalid or undefined", option_take_class},
    {"allow-undefined", NULL, RUNS, "permit undefined calls on a real GPU", NULL,
     offsetof(struct options, allow_undefined)},
    {"heap", "off|poison|guard", REPEATS, "make HIP's uses after free visible (off)", option_take_heap},
    {"heap", "off|poison|guard", FOR_FUZZ, "make HIP's uses after free visible (guard)", option_take_heap},
    {"known", "FILE", WORKERS | FOR_TRIAGE, "findings that don't fail the run, or 'shipped'; may be repeated",
     option_take_known, .repeats = true},
    {"known", "FILE", FOR_REPORT | FOR_MERGE | FOR_DIFF,
     "a known list, or 'shipped', in place of the runs' own; may be repeated", option_take_known, .repeats = true},
    {"to", "FILE", FOR_ACCEPT, "the known list to add to, which is made if there is none", option_take_output},
    {"hang-after", "DURATION", WORKERS,
     "a call that takes longer, or a COMMAND silent for longer, is a hang\n"
     "                              (30s; fuzz: 10s; with --wrap: 5m)",
     option_take_hang_after},
    {"vram", "SHARE|SIZE", WORKERS, "device memory for all workers together (25%)", option_take_vram},
    {"va-cap", "SIZE", FOR_PROBE, "the most address space to reserve (64TiB)", option_take_va_cap},
    {"va-cap", "SIZE", FOR_REPLAY, "the most address space for a worker to reserve (no limit)", option_take_va_cap},
    {"soft", "KEY=VALUE,...", WORKERS | FOR_DOCTOR | FOR_EMIT_C, "softgpu's shape, such as gpus=2,peer=0,vram=4GiB",
     option_take_soft},
    {"inject", "KIND,at=PLACE,...", CAMPAIGNS & ~FOR_FUZZ, "softgpu's faults, such as fault,at=queue-create,rate=0.1",
     option_take_inject, .repeats = true},
    {"out", "FOLDER", RECORDED | FOR_COMPARE, "the run folder (default: a new one in hipshake-runs/)", option_take_out},
    {"out", "FOLDER", FOR_TRIAGE, "also store the findings as a run folder", option_take_out},
    {"out", "FOLDER", FOR_MERGE, "the merged run: a new folder, or an earlier merge to add to", option_take_out},
    {"resume", NULL, FOR_SOAK | FOR_FUZZ, "carry on the run in --out, for the rest of its time or for --time more",
     NULL, offsetof(struct options, campaign.resume)},
    {"disk", "SIZE", FOR_SOAK | FOR_FUZZ, "the most that the run folder may take (1GiB)", option_take_disk},
    {"kernel-log", "FILE", WORKERS, "the kernel log to follow (default: /dev/kmsg, if it is readable)",
     option_take_kernel_log},
    {"kernel-log", "FILE", FOR_REPORT, "the host's kernel log, from dmesg or journalctl -k", option_take_kernel_log},
    {"format", "NAME", SUMMARIES, "what to print: text (default), json, junit, html or markdown", option_take_format},
    {"json", NULL, SUMMARIES | TRIALS | FOR_DOCTOR | FOR_DIFF | FOR_CONFORM,
     "print JSON to stdout, and nothing else there", NULL, offsetof(struct options, json)},
    {"help", NULL, ALL, "this text", NULL, offsetof(struct options, help)},
    {0},
};

const struct option_row *option_find(enum command_bit command, const char *name) {
    for (const struct option_row *row = option_rows; row->name; row++)
        if (row->commands & command && strcmp(row->name, name) == 0)
            return row;
    return NULL;
}

void options_print_help(enum command_bit command, FILE *stream) {
    for (const struct option_row *row = option_rows; row->name; row++) {
        char usage[64];
        TEXT_SET(usage, "--%s %s", row->name, row->value ? row->value : "");
        if (row->commands & command)
            fprintf(stream, "  %-28s%s\n", usage, row->help);
    }
}
