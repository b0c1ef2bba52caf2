/* Measures rounds a second of bare loops, and of the same calls through a supervisor and its workers.
 * docs/reference/results.md has the method and the results.
 *
 *     hipshake-speed BACKEND PROCESSES SECONDS LOOP... */
#include "lib/base/file.h"
#include "softgpu/settings.h"
#include "supervisor/campaign/campaign.h"
#include "supervisor/process/variables.h"
#include "tests/bench/speed/loops.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* HIP 6.3.3 fails in the VMM loop if addresses are reused. */
#define SHAPE "va-reuse=0"

enum { TURNS = 3, GENERATIONS = 3 };

struct bench {
    struct campaign campaign;
    const struct loop *loop;
    unsigned processes;
    uint64_t window;
    struct bench_shm *shm;
    int descriptor; /* of the shared memory */
    pid_t pids[MAX_PROCESSES];
    uint64_t starts; /* that have ended */
    struct text program;
};

/* One side of the comparison. `step` fills empty worker slots, and waits a moment. */
struct arm {
    void (*step)(struct bench *);
    uint64_t (*rounds)(const struct bench *, unsigned process);
    void (*stop)(struct bench *);
};

static _Noreturn void fail(const char *message) {
    fprintf(stderr, "hipshake-speed: %s\n", message);
    exit(3);
}

static _Noreturn void become_bare(const struct bench *bench, unsigned process) {
    char path[PATH_MAX], descriptor[16], number[16];
    TEXT_SET(path, "%s/hipshake-bare", bench->shm->config.helpers);
    TEXT_SET(descriptor, "%d", bench->descriptor);
    TEXT_SET(number, "%u", process);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv(SOFTGPU_SHAPE_VARIABLE, SHAPE, 1);
    variables_set_loader(&bench->shm->config, NULL);
    execl(path, path, descriptor, bench->loop->name, number, (char *)NULL);
    _exit(3);
}

static void step_bare(struct bench *bench) {
    for (unsigned i = 0; i < bench->processes; i++) {
        int status = 0;
        if (bench->pids[i] && waitpid(bench->pids[i], &status, WNOHANG) == 0)
            continue;
        if (status)
            fail("a bare loop failed");
        bench->starts += bench->pids[i] != 0;
        if ((bench->pids[i] = fork()) == 0)
            become_bare(bench, i);
        if (bench->pids[i] < 0)
            fail("cannot fork");
    }
    clock_sleep(bench->loop->round ? 20 * MILLISECOND : MILLISECOND);
}

static uint64_t bare_rounds(const struct bench *bench, unsigned process) {
    return bench->shm->counters[process].rounds;
}

static void stop_bare(struct bench *bench) {
    for (unsigned i = 0; i < bench->processes; i++)
        kill(bench->pids[i], SIGKILL);
    for (unsigned i = 0; i < bench->processes; i++) {
        waitpid(bench->pids[i], NULL, 0);
        bench->shm->counters[i].rounds = bench->pids[i] = 0;
    }
}

static void step_ours(struct bench *bench) {
    struct campaign *campaign = &bench->campaign;
    struct incident incident;
    while (campaign->supervisor.children.count < bench->processes && !campaign_is_over(campaign))
        campaign_start(campaign, &bench->program);
    bool ended = campaign_step(campaign, &incident);
    if (ended && (bench->loop->round || incident.outcome != OUTCOME_FINISHED))
        fail(*incident.detail ? incident.detail : "a worker ended");
    if (campaign_is_over(campaign))
        fail(campaign->run.stopped);
    bench->starts += ended;
}

static uint64_t our_rounds(const struct bench *bench, unsigned process) {
    const struct journal *journal = bench->campaign.supervisor.children.items[process]->journal;
    return journal->threads[0].calls[operation_find(bench->loop->counted)];
}

static void stop_ours(struct bench *bench) {
    struct incident incident;
    supervisor_ask_to_stop(&bench->campaign.supervisor);
    while (bench->campaign.supervisor.children.count)
        if (campaign_step(&bench->campaign, &incident) && incident.outcome == OUTCOME_FINDING)
            fail(incident.detail);
}

static uint64_t total(const struct bench *bench, const struct arm *arm) {
    uint64_t sum = 0;
    for (unsigned i = 0; bench->loop->round && i < bench->processes; i++)
        sum += arm->rounds(bench, i);
    return bench->loop->round ? sum : bench->starts;
}

static bool is_warm(const struct bench *bench, const struct arm *arm) {
    for (unsigned i = 0; bench->loop->round && i < bench->processes; i++)
        if (arm->rounds(bench, i) < 2)
            return false;
    return bench->loop->round || bench->starts >= bench->processes;
}

/* Workers finish starting in bursts, so starts are counted over several whole rounds of workers. */
static bool is_whole(const struct bench *bench, uint64_t rounds) {
    return bench->loop->round || (rounds >= (uint64_t)GENERATIONS * bench->processes && rounds % bench->processes == 0);
}

static double measure(struct bench *bench, const struct arm *arm) {
    bench->starts = 0;
    do
        arm->step(bench);
    while (!is_warm(bench, arm));
    uint64_t began = clock_now();
    uint64_t before = total(bench, arm);
    while (clock_now() - began < bench->window || !is_whole(bench, total(bench, arm) - before))
        arm->step(bench);
    double rate = (double)(total(bench, arm) - before) * SECOND / (double)(clock_now() - began);
    arm->stop(bench);
    return rate;
}

static int compare_rates(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

static void compare(struct bench *bench) {
    static const struct arm arms[] = {{step_bare, bare_rounds, stop_bare}, {step_ours, our_rounds, stop_ours}};
    const struct loop *loop = bench->loop;
    double rates[2][TURNS];
    text_clear(&bench->program);
    text_print(&bench->program, "hipshake 1\ns = stream_create flags=nonblocking\n");
    if (loop->round)
        text_print(&bench->program, "%srepeat 1000000000\n%send\n", loop->set_up, loop->body);
    for (int turn = 0; turn < 2 * TURNS; turn++)
        rates[turn % 2][turn / 2] = measure(bench, &arms[turn % 2]);
    printf("%-10s", loop->name);
    for (int arm = 0; arm < 2; arm++) {
        qsort(rates[arm], TURNS, sizeof(double), compare_rates);
        printf(" %s %.1f (%.1f to %.1f),", arm ? "hipshake" : "bare", rates[arm][TURNS / 2], rates[arm][0],
               rates[arm][TURNS - 1]);
    }
    printf(" ratio %.2f\n", rates[1][TURNS / 2] / rates[0][TURNS / 2]);
    fflush(stdout);
}

static bool read_arguments(struct bench *bench, struct campaign_options *options, int count, char **arguments) {
    struct error error;
    uint64_t processes = 0;
    for (int i = 4; i < count; i++)
        if (!loop_find(arguments[i]))
            return false;
    if (count < 5 || !units_parse_count(arguments[2], 1, MAX_PROCESSES, &processes, &error) ||
        !units_parse_count(arguments[3], 1, 3600, &bench->window, &error))
        return false;
    bench->processes = (unsigned)processes;
    bench->window *= SECOND;
    while (options->backend < BACKEND_COUNT && strcmp(backend_name(options->backend), arguments[1]) != 0)
        options->backend++;
    options->soft = options->backend == BACKEND_SOFT ? SHAPE : NULL;
    return options->backend < BACKEND_COUNT;
}

int main(int count, char **arguments) {
    static struct bench bench;
    static struct known known;
    static char scratch[PATH_MAX];
    static struct campaign_options options = {
        .out = scratch, .known = &known, .hang_after = DEFAULT_HANG_AFTER, .vram_share = 0.25};
    struct error error;
    if (!read_arguments(&bench, &options, count, arguments)) {
        fputs("usage: hipshake-speed hip|cuda|soft PROCESSES SECONDS LOOP...\n"
              "LOOP: vmm, launch, alloc, streams, starts, bandwidth, map, map-1000 or map-10000\n",
              stderr);
        return 2;
    }
    bench.descriptor = memfd_create("bench_shm", 0);
    bench.shm = ftruncate(bench.descriptor, sizeof *bench.shm) == 0
                    ? mmap(NULL, sizeof *bench.shm, PROT_READ | PROT_WRITE, MAP_SHARED, bench.descriptor, 0)
                    : MAP_FAILED;
    if (bench.shm == MAP_FAILED)
        fail("cannot make shared memory");
    if (!file_make_scratch(scratch, sizeof scratch, &error) ||
        campaign_open(&bench.campaign, &options, "replay", FEATURE_VMM, &error))
        fail(error.message);
    bench.shm->config = bench.campaign.target_runtime.config;
    campaign_set_workers(&bench.campaign, bench.processes);
    printf("%s on %s, %u at once, in rounds a second\n", bench.campaign.target_runtime.version,
           bench.campaign.run.setting.device, bench.processes);
    fflush(stdout);
    for (int i = 4; i < count; i++) {
        bench.loop = loop_find(arguments[i]);
        compare(&bench);
    }
    campaign_close(&bench.campaign);
    file_remove_tree(scratch);
    return 0;
}
