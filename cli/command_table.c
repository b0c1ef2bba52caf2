#include "cli/command_table.h"

#include <string.h>

/* clang-format off */
const struct command commands[] = {
    {"soak", "[-- COMMAND...]",
     "run random programs, or a command of yours, in N workers on one GPU, and report each failure once",
     FOR_SOAK, command_soak, "soak.md",
     {{"A first, polite try on a real GPU", "--workers 2 --time 20s"},
      {"A nightly job that fails only on what is new", "--workers 8 --time 30m --known known.txt --out run"},
      {"Your own test, beside seven cold starters", "--workers 1 --neighbours 7 --profile startup -- ./test"},
      {"With no GPU, and an injected fault", "--backend soft --inject fault,at=queue-create,rate=0.1 --time 10s"}}},
    {"replay", "PROGRAM...|RUN ID|BUNDLE", "run given programs, each in fresh processes",
     FOR_REPLAY, command_replay, "findings.md",
     {{"How often does a finding come back?", "--runs 100 run 3f9a1c07be42"},
      {"A program of your own, on another release", "--runtime /opt/rocm-6.3.3 small.prog"},
      {"Someone else's bug report", "--runs 100 bug.tar.gz"}}},
    {"fuzz", NULL, "mutate programs with libFuzzer or AFL++, guided by the runtime's code coverage",
     FOR_FUZZ, command_fuzz, "fuzz.md",
     {{"An hour on four cores, with no GPU", "--backend soft --target mixed --jobs 4 --time 1h --corpus my-corpus"},
      {"Copy the programs that matter to small/corpus", "--backend soft --minimize --corpus my-corpus --out small"}}},
    {"minimize", "PROGRAM|RUN ID|BUNDLE", "shrink a failing program, and keep its signature",
     FOR_MINIMIZE, command_minimize, "minimize.md",
     {{"A soak's finding, in ten minutes at most", "run 3f9a1c07be42 -o small.prog --time 10m"},
      {"A program of your own", "--backend soft big.prog -o small.prog"}}},
    {"emit-c", "PROGRAM|RUN ID|BUNDLE", "write a program as one C file that needs only the runtime",
     FOR_EMIT_C, command_emit_c, "emit-c.md",
     {{"For HIP", "small.prog -o repro.c"},
      {"The same calls for CUDA", "--backend cuda small.prog -o repro-cuda.c"}}},
    {"compare", "[PROGRAM|RUN ID|BUNDLE] [-- COMMAND...]",
     "say whether worker counts, variables or runtimes differ in how often they fail",
     FOR_COMPARE, command_compare, "compare.md",
     {{"Does sharing the GPU matter?", "--profile startup --vary workers=1,8"},
      {"Does a variable avoid it?", "small.prog --vary env:HSA_ENABLE_SDMA=0,1"}}},
    {"bundle", "RUN ID", "pack a finding for a bug report",
     FOR_BUNDLE, command_bundle, "bundle.md",
     {{"With the finding's own program", "run 3f9a1c07be42 -o bug.tar.gz"},
      {"With one from minimize", "run 3f9a1c07be42 --program small.prog -o bug.tar.gz"}}},
    {"generate", NULL, "print a program that soak would run",
     FOR_GENERATE, command_generate, "programs.md",
     {{"A short one to read", "--seed 7 --profile vmm --calls 40"},
      {"With threads, and calls that must be refused", "--seed 7 --threads 4 --class invalid"}}},
    {"conform", "[CASE|GROUP|PROGRAM...]", "run the fixed cases, and print what each runtime does as a table",
     FOR_CONFORM, command_conform, "conformance.md",
     {{"Every case, on the GPU that is here", "--known known.txt"},
      {"One group, on two releases side by side", "--backend soft --runtime rocm-6.1 --runtime rocm-6.3 unmap"},
      {"Read a case", "--print unmap/twice"}}},
    {"probe", "va", "measure how much address space a process gets, and what counts against it",
     FOR_PROBE, command_probe, "probe.md",
     {{"On the GPU that is here, reserving 1 TiB at most", "va --va-cap 1TiB"},
      {"On a software GPU with a ceiling", "va --soft va=256GiB"}}},
    {"triage", "FILE|DIR|-...", "find the failures in anyone's logs and archives, and report each once",
     FOR_TRIAGE, command_triage, "triage.md",
     {{"Months of CI logs", "--known known.txt ci-logs/ logs.zip"},
      {"Keep the result, for merge and report", "--out old-logs ci-logs/"}}},
    {"report", "RUN", "print a run as text, JSON, JUnit, Markdown or one HTML page",
     FOR_REPORT, command_report, "reports.md",
     {{"One page to pass round", "--format html run > report.html"},
      {"For a CI system's test history", "--format junit run > junit.xml"},
      {"With the host's kernel log, which a container can't read", "--kernel-log dmesg.txt run"}}},
    {"merge", "RUN...", "make one run of several, and hold those that shared a GPU against each other",
     FOR_MERGE, command_merge, "reports.md",
     {{"All of a pipeline's jobs", "--out all job-*/run"},
      {"Add to an earlier merge", "--out all tonight"}}},
    {"diff", "OLD NEW", "compare two runs, or a log and a run: what is new, gone and still there",
     FOR_DIFF, command_diff, "reports.md",
     {{"What changed?", "last-week this-week"},
      {"Did the soak hit what CI hit?", "failed-job.log run"}}},
    {"doctor", NULL, "say what is here, what works, and what to do about the rest",
     FOR_DOCTOR, command_doctor, "install.md",
     {{"Try one release on the real GPU", "--backend hip --runtime /opt/rocm"},
      {"For a script: the status is 3 if it doesn't work", "--backend soft --json"}}},
    {0},
};
/* clang-format on */

const struct command *command_find(const char *name, struct error *error) {
    for (const struct command *command = commands; command->name; command++)
        if (strcmp(command->name, name) == 0)
            return command;
    error_format(error, "unknown command '%s': see 'hipshake --help'", name);
    return NULL;
}
