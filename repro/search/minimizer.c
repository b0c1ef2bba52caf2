#include "repro/search/minimizer.h"

#include "repro/search/cuts.h"

#include <math.h>
#include <xxhash.h>

#define RELIABLE_RATE 0.9 /* below it, loops make up for the calls that they lose */
#define WORKABLE_RATE 0.3 /* below it, more rounds are tried; from it up, no rate is given up for looks */
#define NARROW_GAP 1.8
#define FALSE_TAKE 0.1
#define FALSE_REJECTION_IN_HASTE 0.25
#define FALSE_REJECTION 0.05

enum { HITS_IN_HASTE = 3, HITS_WITH_CARE = 5, WEIGHT_OF_LAST_RATE = 2, SPARE_VOIDS = 3 };

/* How many items a candidate changes. */
enum reach { HALVING, ALL_AT_ONCE, ONE_BY_ONE };

/* A candidate is tested for `aim` times the best's rate, against that divided by `gap`. */
struct pass {
    const struct cut *cut;
    double aim, gap;
    enum reach reach;
};

struct stage {
    const struct pass *passes; /* ends with an empty one */
    bool hasty;                /* a wrong rejection costs little, since the cut comes up again */
    double again_below;        /* it is run again if it leaves less than this share of the calls */
};

/* First whatever makes every later hit cheaper. */
static const struct pass opening[] = {
    {&cut_schedule, 1, 12},
    {&cut_visits, 1, 12},
    {&cut_processes, 0.6, 12},
    {&cut_threads, 0.6, 12},
    {&cut_stagger, 1, 6, ALL_AT_ONCE},
    {&cut_loops, 1, 4, ALL_AT_ONCE},
    {&cut_sizes_to_least, 1, 12, ALL_AT_ONCE},
    {&cut_into_loops, 2.5, 2.5},
    {0},
};

static const struct pass roughing[] = {
    {&cut_operations, 1, 12},
    {&cut_more_rounds, 2.5, 2.5},
    {&cut_processes, 0.8, 12},
    {&cut_threads, 0.8, 12},
    {&cut_calls, 1, 12},
    {&cut_visits, 1, 12},
    {0},
};

static const struct pass smoothing[] = {
    {&cut_arguments, 1, 12},
    {&cut_sizes_to_least, 1, 12},
    {&cut_barriers, 1, 4},
    {0},
};

/* A process or a loop fewer is worth more of the rate than a call fewer. */
static const struct pass finishing[] = {
    {&cut_processes, 0.5, 12, ONE_BY_ONE},
    {&cut_threads, 0.5, 12, ONE_BY_ONE},
    {&cut_calls, 0.7, 12, ONE_BY_ONE},
    {&cut_schedule_lines, 1, 12},
    {&cut_loops, 0.3, 12},
    {&cut_counts_to_root, 0.6, 6},
    {&cut_arguments, 1, 12},
    {0},
};

static const struct pass polishing[] = {{&cut_loops, 0.3, 12}, {&cut_sizes, 1, 4}, {&cut_counts, 1, 3}, {0}};

static const struct stage stages[] = {
    {opening, true}, {roughing, true, 0.75}, {smoothing, true}, {finishing, false, 1}, {polishing, false},
};

static struct candidate *best_of(const struct minimizer *minimizer) {
    return &minimizer->history.items[minimizer->history.count - 1];
}

const struct candidate *minimizer_best(const struct minimizer *minimizer) {
    return best_of(minimizer);
}

static void free_candidate(struct candidate *candidate) {
    text_free(&candidate->text);
    program_free(&candidate->program);
    ARRAY_FREE(candidate->grades.lines);
    *candidate = (struct candidate){0};
}

static bool parse(struct program *program, const struct text *text) {
    return program_parse(program, "", text_string(text), text->length, &(struct error){""});
}

/* Fills in what follows from the text. */
static bool complete(const struct minimizer *minimizer, struct candidate *candidate) {
    if (!parse(&candidate->program, &candidate->text))
        return false;
    candidate->hash = XXH64(candidate->text.bytes, candidate->text.length, 0);
    dry_run_grade(&candidate->program, &minimizer->target, &candidate->grades);
    return true;
}

static struct record *record_of(struct minimizer *minimizer, uint64_t hash) {
    ARRAY_EACH (record, minimizer->records)
        if (record->hash == hash)
            return record;
    struct record *record = ARRAY_PUSH(minimizer->records);
    record->hash = hash;
    return record;
}

/* False if the cut gives nothing that is worth a trial. Free the candidate either way. */
static bool make_candidate(const struct minimizer *minimizer, const struct cut *cut, struct picker picker,
                           struct candidate *candidate) {
    const struct candidate *best = best_of(minimizer);
    struct program program;
    parse(&program, &best->text);
    cut->apply(&program, &picker);
    edit_settle(&program);
    int dropped = dry_run_repair(&program, &minimizer->target, &best->grades);
    bool usable = dropped >= 0 && !(dropped && cut->exact) && edit_measure(&program).calls;
    if (usable && cut->thins && minimizer->rate < RELIABLE_RATE)
        cuts_make_up_rounds(&program, &best->program);
    if (usable)
        tidy_print(&program, &candidate->text);
    program_free(&program);
    return usable && complete(minimizer, candidate) && candidate->grades.worst <= best->grades.worst;
}

static enum trial_outcome count_trial(struct minimizer *minimizer, enum trial_outcome outcome, struct tally *tally) {
    bool counts = outcome == TRIAL_HIT || outcome == TRIAL_MISS;
    minimizer->stopped |= outcome == TRIAL_STOP;
    minimizer->trials += counts;
    tally->trials += counts;
    tally->hits += outcome == TRIAL_HIT;
    return outcome;
}

/* Runs it once in each job, and returns the gravest outcome. */
static enum trial_outcome run_trial(struct minimizer *minimizer, const struct candidate *candidate,
                                    struct tally *tally) {
    const struct candidate *batch[MINIMIZER_MOST_JOBS];
    enum trial_outcome outcomes[MINIMIZER_MOST_JOBS], gravest = TRIAL_MISS;
    for (unsigned job = 0; job < minimizer->host.jobs; job++)
        batch[job] = candidate;
    minimizer->host.run(minimizer->host.context, batch, minimizer->host.jobs, outcomes);
    for (unsigned job = 0; job < minimizer->host.jobs; job++)
        if (count_trial(minimizer, outcomes[job], tally) > gravest)
            gravest = outcomes[job];
    return gravest;
}

static void note_outcome(struct record *record, enum trial_outcome outcome) {
    record->voids += outcome == TRIAL_VOID;
    record->closed = outcome == TRIAL_REFUSED || record->voids > SPARE_VOIDS + record->tally.trials;
}

static bool is_untried(struct minimizer *minimizer, const struct candidate *candidate) {
    const struct record *record = record_of(minimizer, candidate->hash);
    return !record->closed && !record->tally.trials;
}

/* Where one trial mostly decides, the other jobs try the candidates that will come next if this one is rejected. */
static void run_with_next(struct minimizer *minimizer, const struct candidate *candidate, const struct cut *cut,
                          struct picker picker) {
    struct candidate *next = memory_new(minimizer->host.jobs, sizeof *next);
    const struct candidate *batch[MINIMIZER_MOST_JOBS] = {candidate};
    enum trial_outcome outcomes[MINIMIZER_MOST_JOBS];
    unsigned count = 1;
    for (size_t length = picker.to - picker.from; count < minimizer->host.jobs && picker.from;) {
        picker = (struct picker){picker.from > length ? picker.from - length : 0, picker.from};
        if (make_candidate(minimizer, cut, picker, &next[count]) && is_untried(minimizer, &next[count])) {
            batch[count] = &next[count];
            count++;
        } else {
            free_candidate(&next[count]);
        }
    }
    minimizer->host.run(minimizer->host.context, batch, count, outcomes);
    for (unsigned job = 0; job < count; job++) {
        struct record *record = record_of(minimizer, batch[job]->hash);
        note_outcome(record, count_trial(minimizer, outcomes[job], &record->tally));
        free_candidate(&next[job]);
    }
    free(next);
}

static bool passes_test(struct minimizer *minimizer, const struct candidate *candidate, struct sequential_test test) {
    struct record *record = record_of(minimizer, candidate->hash);
    while (!minimizer->stopped && !record->closed && sequential_decide(test, record->tally) == SEQUENTIAL_OPEN)
        note_outcome(record, run_trial(minimizer, candidate, &record->tally));
    return !record->closed && sequential_decide(test, record->tally) == SEQUENTIAL_HIGH;
}

static bool try_cut(struct minimizer *minimizer, const struct cut *cut, struct picker picker,
                    struct sequential_test test) {
    struct candidate candidate = {0};
    bool is_usable = make_candidate(minimizer, cut, picker, &candidate);
    if (is_usable && minimizer->host.jobs > 1 && minimizer->rate >= WORKABLE_RATE && is_untried(minimizer, &candidate))
        run_with_next(minimizer, &candidate, cut, picker);
    if (!is_usable || !passes_test(minimizer, &candidate, test)) {
        free_candidate(&candidate);
        return false;
    }
    record_of(minimizer, candidate.hash)->closed = true;
    *ARRAY_PUSH(minimizer->history) = candidate;
    minimizer->host.keep(minimizer->host.context, best_of(minimizer));
    return true;
}

static size_t count_items(const struct minimizer *minimizer, const struct cut *cut) {
    struct picker picker = {0};
    cut->apply(&best_of(minimizer)->program, &picker);
    return picker.next;
}

/* From the end, since a call can need only earlier ones, and a soak puts the worker that failed first. */
static bool sweep(struct minimizer *minimizer, const struct cut *cut, size_t length, struct sequential_test test) {
    bool gained = false;
    for (size_t to = count_items(minimizer, cut); to && !minimizer->stopped;) {
        size_t from = to > length ? to - length : 0;
        bool taken = try_cut(minimizer, cut, (struct picker){from, to}, test);
        size_t left = taken ? count_items(minimizer, cut) : to;
        from = taken && cut->gradual ? to : from;
        to = from < left ? from : left;
        gained |= taken;
    }
    return gained;
}

static struct sequential_test test_for(const struct minimizer *minimizer, const struct pass *pass, bool hasty) {
    double rate = minimizer->rate;
    bool guards_rate = pass->cut->cosmetic && rate >= WORKABLE_RATE;
    double high = guards_rate ? rate : fmin(fmax(rate * pass->aim, fmin(minimizer->least_rate, rate)), 1);
    return (struct sequential_test){high, high / (guards_rate ? NARROW_GAP : pass->gap), FALSE_TAKE,
                                    hasty ? FALSE_REJECTION_IN_HASTE : FALSE_REJECTION};
}

static bool run_pass(struct minimizer *minimizer, const struct pass *pass, bool hasty) {
    struct sequential_test test = test_for(minimizer, pass, hasty);
    bool gained = false;
    if (pass->aim > 1 && minimizer->rate >= WORKABLE_RATE)
        return false;
    minimizer->doing = pass->cut->name;
    for (size_t length = pass->reach == ONE_BY_ONE ? 1 : count_items(minimizer, pass->cut);
         length && !minimizer->stopped;) {
        gained |= sweep(minimizer, pass->cut, length, test);
        size_t left = count_items(minimizer, pass->cut);
        length = left < length ? left : length;
        length = length > 1 && pass->reach == HALVING ? (length + 1) / 2 : 0;
    }
    return gained;
}

/* False if the best was taken by luck, and hardly ever fails; or has turned out to be of a worse class. */
static bool holds_up(struct minimizer *minimizer, uint64_t hits) {
    struct candidate *best = best_of(minimizer);
    double lowest = fmin(minimizer->least_rate, minimizer->rate / 2);
    struct sequential_test test = {lowest, lowest / 8, FALSE_TAKE, FALSE_REJECTION};
    for (uint64_t voids = 0; !minimizer->stopped && best->check.hits < hits;) {
        if (sequential_decide(test, best->check) == SEQUENTIAL_LOW || voids > SPARE_VOIDS + best->check.trials)
            return false;
        enum trial_outcome outcome = run_trial(minimizer, best, &best->check);
        voids += outcome == TRIAL_VOID;
        if (outcome == TRIAL_REFUSED)
            return false;
    }
    return true;
}

/* The trials that chose a program flatter it, so its rate comes from new ones. */
static void check_best(struct minimizer *minimizer, uint64_t hits) {
    if (best_of(minimizer)->check.hits >= hits)
        return;
    minimizer->doing = "checking";
    while (!holds_up(minimizer, hits) && minimizer->history.count > 1) {
        free_candidate(best_of(minimizer));
        minimizer->history.count--;
        minimizer->host.keep(minimizer->host.context, best_of(minimizer));
    }
    struct tally check = best_of(minimizer)->check;
    minimizer->rate =
        (double)(check.hits + WEIGHT_OF_LAST_RATE) / ((double)check.trials + WEIGHT_OF_LAST_RATE / minimizer->rate);
}

/* A pass that aims for the same rate is taken to have kept it, until the round ends. */
static void run_round(struct minimizer *minimizer, const struct stage *stage) {
    uint64_t hits = stage->hasty ? HITS_IN_HASTE : HITS_WITH_CARE;
    check_best(minimizer, hits);
    for (const struct pass *pass = stage->passes; pass->cut && !minimizer->stopped; pass++)
        if (run_pass(minimizer, pass, stage->hasty) && pass->aim != 1)
            check_best(minimizer, HITS_IN_HASTE);
}

static void run_stage(struct minimizer *minimizer, const struct stage *stage) {
    for (bool again = true; again && !minimizer->stopped;) {
        unsigned calls = edit_measure(&best_of(minimizer)->program).calls;
        run_round(minimizer, stage);
        again = edit_measure(&best_of(minimizer)->program).calls < stage->again_below * calls;
    }
}

bool minimizer_run(struct minimizer *minimizer) {
    for (const struct stage *stage = stages; stage < stages + COUNT_OF(stages); stage++)
        run_stage(minimizer, stage);
    check_best(minimizer, HITS_IN_HASTE);
    return !minimizer->stopped;
}

struct tally minimizer_measure(struct minimizer *minimizer, struct tally least) {
    struct tally tally = {0};
    minimizer->doing = "measuring";
    for (uint64_t lost = 0;
         (tally.hits < least.hits || tally.trials < least.trials) && lost <= SPARE_VOIDS + tally.trials;) {
        enum trial_outcome outcome = run_trial(minimizer, best_of(minimizer), &tally);
        if (outcome == TRIAL_STOP)
            break;
        lost += outcome == TRIAL_VOID || outcome == TRIAL_REFUSED;
    }
    return tally;
}

/* The more reliable the input, the more of its rate must be kept: from a twentieth up to a quarter. */
static double least_rate_for(double rate) {
    return rate * fmax(0.05, rate / 4);
}

void minimizer_init(struct minimizer *minimizer, struct minimizer_host host, const struct target *target,
                    const struct text *text, struct tally before) {
    double rate = (double)before.hits / (double)before.trials;
    *minimizer = (struct minimizer){host, *target, .rate = rate, .least_rate = least_rate_for(rate), .doing = ""};
    struct candidate *input = ARRAY_PUSH(minimizer->history);
    text_add(&input->text, text_string(text), text->length);
    complete(minimizer, input);
    input->check = before;
    record_of(minimizer, input->hash)->closed = true;
}

void minimizer_free(struct minimizer *minimizer) {
    ARRAY_EACH (candidate, minimizer->history)
        free_candidate(candidate);
    ARRAY_FREE(minimizer->history);
    ARRAY_FREE(minimizer->records);
}
