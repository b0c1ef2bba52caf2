/* Simulates the program under schedules in which each thread is once the first and once the last to run. So whatever
 * one thread gains only by chance from another's calls, it lacks in some simulation. */
#include "repro/emit/planner.h"

/* The statements that all schedules together may take. Loops are shortened to fit. */
enum { BUDGET = 12000000 };

static struct target target_of(const struct world *world) {
    int devices = world->devices + (world->numbers == SUPPOSE_LARGE);
    struct target target = {world->vendor,
                            world->version,
                            devices,
                            FEATURE_ALL,
                            world->granularity,
                            4096,
                            .device_memory = UINT64_MAX,
                            .memory_budget = UINT64_MAX};
    for (int device = 0; device < devices && world->peers; device++)
        target.peers[device] = ((UINT64_C(1) << devices) - 1) & ~(UINT64_C(1) << device);
    return target;
}

static bool simulate(struct plan *plan, unsigned rotation, bool backwards, struct error *error) {
    struct planner planner = {plan, error, memory_new(plan->program->sections.count, sizeof *planner.threads),
                              .open_counts = memory_new(plan->statements.count, sizeof *planner.open_counts)};
    struct simulation simulation = {plan->program,          target_of(&plan->world), planner_hooks, &planner,
                                    2 * (uint64_t)BUDGET,   plan->world.numbers,     rotation,      backwards,
                                    plan->sections_interact};
    struct simulation_end end = simulation_run(&simulation);
    races_free(&planner);
    free(planner.open_counts);
    free(planner.threads);
    if (end.how == SIMULATION_DEADLOCKED)
        return error_set(error, "%u: the sections all wait for each other, and this one waits here", end.line);
    if (end.how == SIMULATION_TOO_LONG)
        return error_set(error, "%u: the program is too long to follow: give its loops lower counts", end.line);
    return end.how == SIMULATION_FINISHED;
}

static double statements_with(const struct plan *plan, uint64_t most_rounds) {
    double total = 0;
    double rounds[MAX_LOOP_DEPTH + 1] = {1};
    ARRAY_EACH (info, plan->statements) {
        enum operation_id op = info->statement ? info->statement->op : OP_NONE;
        total += rounds[info->depth + (op == OP_END)];
        if (op != OP_REPEAT)
            continue;
        const struct value *value = &plan->program->values.items[info->statement->arguments[0].first];
        uint64_t times = value->term_count || value->grans ? UINT64_MAX : (uint64_t)value->number;
        rounds[info->depth + 1] = rounds[info->depth] * (double)(times < most_rounds ? times : most_rounds);
    }
    return total;
}

/* A call that is made in no simple set of rounds, or judged differently from one schedule to another, depends on a
 * race or on more than the file can say. Bytes that are in doubt in one process are so in all that share. */
static void settle_doubts(struct plan *plan) {
    bool shared_doubt = false;
    ARRAY_EACH (info, plan->statements) {
        struct process_plan *process = plan_process_of(plan, info);
        ARRAY_EACH (step, info->steps) {
            bool is_irregular = plan_regularity(plan, info, step) == IRREGULAR;
            info->has_kept_objects |= step->key.is_kept;
            info->is_cleanup_irregular |= is_irregular && step->key.kind == STEP_DERIVED;
            process->calls_race |= is_irregular && step->key.kind == STEP_CALL;
        }
        process->calls_race |= info->is_cleanup_irregular && info->statement;
        process->data_races |= process->calls_race;
        shared_doubt |= process->shares && process->data_races;
    }
    for (size_t i = 0; i < MAX_PROCESSES; i++)
        plan->processes[i].data_races |= plan->processes[i].shares && shared_doubt;
}

bool plan_make(struct plan *plan, const struct program *program, const struct world *world, struct error *error) {
    unsigned rotations = 1;
    unsigned directions = 1;
    plan_init(plan, program, world);
    ARRAY_EACH (section, program->sections) {
        unsigned threads = program_thread_count(program, section->process);
        rotations = threads > rotations ? threads : rotations;
        directions = plan->processes[section->process].shares ? 2 : directions;
    }
    plan->schedules = rotations * directions;
    for (plan->most_rounds = BUDGET; plan->most_rounds > 1; plan->most_rounds -= (plan->most_rounds + 7) / 8)
        if (statements_with(plan, plan->most_rounds) * plan->schedules <= BUDGET)
            break;
    bool good = true;
    for (unsigned i = 0; good && i < plan->schedules; i++)
        good = simulate(plan, i % rotations, i >= rotations, error);
    settle_doubts(plan);
    return good;
}
