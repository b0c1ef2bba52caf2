#include "stress/chaos/chaos.h"

#include "lib/base/clock.h"
#include "lib/program/edit.h"
#include "stress/chaos/choice.h"
#include "stress/chaos/deadlock.h"
#include "stress/chaos/hooks.h"
#include "stress/chaos/traps.h"
#include "stress/chaos/turns.h"

#include <string.h>
#include <sys/param.h>

/* softgpu's own thread leaves the work alone for so long after a call has begun. It then runs when a thread waits. */
#define LAZINESS (20 * MILLISECOND)
#define PATIENCE_WITH_HANDLERS (10 * MILLISECOND)
#define PAUSE_FOR_RUNTIME (300 * MICROSECOND) /* where its handlers can't be seen */

#define STALLS_PER_CALL 0.25F
#define CHANCE_OF_LONG_STALL 0.2
#define CHANCE_OF_FIRST_USES 0.5 /* that a long program seeks them */

enum { SHORT_PROGRAM = 40 }; /* in statements */
enum { STALLS_PER_STATEMENT = 4, MOST_PENDING = 8, COUNTED_PLACES = 4096, LONGEST_STALL = 12 };
/* A drawn schedule often blocks a thread, and a race's must not be upset by a busy machine. */
enum { USUAL_LOOKS = 3, LOOKS_IN_RACE = 10 };

/* A thread of the program's; or all of the runtime's own, which take `runtime_lock` in turn. */
struct follower {
    unsigned seat;
    struct thread *thread;
    struct random random;
    struct schedule_position position;
    enum operation_id op;
    bool may_draw;
    unsigned stalls, places; /* in this statement */
    struct count {
        uint32_t cell, visits, epoch;
    } counts[COUNTED_PLACES];
    uint32_t epoch;
    struct pending {
        struct stall_line stall;
        uint32_t line;
    } pending[MOST_PENDING];
    unsigned pending_count;
};

static struct {
    struct worker *worker;
    struct schedule_log *log;
    uint32_t build;
    bool has_table, may_trap;
    _Atomic bool is_on;
    bool is_drawn, sets_blocks;
    bool is_short;
    unsigned most_stalls;
    double chance_of_turn;
    double chance_of_device; /* that it does its work before a statement */
    _Atomic uint32_t last_cell;
    unsigned blockings;
    _Atomic bool holds_runtime;
    _Atomic uint64_t runtime_resumed;
    _Atomic bool is_runtime_in_hip, is_runtime_blocked; /* as one of its threads was last seen */
    pthread_mutex_t runtime_lock, log_lock;
    pthread_key_t ending;
    struct follower followers[SEATS];
} chaos = {.runtime_lock = PTHREAD_MUTEX_INITIALIZER, .log_lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local struct follower *own;
static _Thread_local uintptr_t call_base; /* on the stack; 0 outside the runtime, and while the thread is in here */
static _Thread_local bool is_in_visit;

static bool is_exiting(void) {
    return chaos.worker->journal->phase == PHASE_EXIT;
}

static const struct softgpu_observer *observer(void) {
    return is_exiting() ? NULL : chaos.worker->runtime->observer;
}

/* The runtime's own threads do what is due before a thread of the program's goes on, unless one of them is held. */
static void let_runtime_settle(void) {
    if (!observer() && clock_now() < chaos.runtime_resumed + PAUSE_FOR_RUNTIME)
        clock_sleep(PAUSE_FOR_RUNTIME);
    for (uint64_t end = 0;
         observer() && !chaos.holds_runtime && !chaos.is_runtime_blocked && observer()->has_handler_due();) {
        end = end ?: clock_now() + PATIENCE_WITH_HANDLERS;
        if (clock_now() > end) {
            chaos.is_runtime_blocked = true;
            break;
        }
        clock_sleep(20 * MICROSECOND);
    }
    if (observer())
        observer()->hold_work(LAZINESS);
}

static void run_device(void) {
    if (observer())
        observer()->run_work();
    let_runtime_settle();
}

static void log_step(struct schedule_position position, uint32_t turn) {
    pthread_mutex_lock(&chaos.log_lock);
    chaos.log->steps[chaos.log->step_count] = (struct schedule_step){position, turn};
    chaos.log->step_count++;
    pthread_mutex_unlock(&chaos.log_lock);
}

/* Every thread may have passed this test before any has logged. */
static bool log_has_room(void) {
    return chaos.log->step_count + 2 * SEATS < SCHEDULE_STEPS && chaos.log->stall_count + SEATS < SCHEDULE_STALLS;
}

/* A given schedule may have more stalls than the log has room for. It then keeps the latest in its last entry. */
static struct schedule_stall *log_stall(const struct follower *follower, const struct stall_place *place,
                                        uint32_t until, uint32_t line) {
    pthread_mutex_lock(&chaos.log_lock);
    uint32_t index = MIN(chaos.log->stall_count, SCHEDULE_STALLS - 1);
    struct schedule_stall *stall = &chaos.log->stalls[index];
    *stall = (struct schedule_stall){
        follower->position, *place, until, line, follower->op, follower->seat == RUNTIME_SEAT, clock_now()};
    chaos.log->stall_count = index + 1;
    pthread_mutex_unlock(&chaos.log_lock);
    return stall;
}

static void hold(struct follower *follower, const struct stall_place *place, uint32_t until, uint32_t line) {
    struct schedule_stall *stall = log_stall(follower, place, until, line);
    bool is_runtimes = follower->seat == RUNTIME_SEAT;
    follower->stalls++;
    chaos.log->stalls_in_progress++;
    turns_set(follower->seat, until);
    if (is_runtimes) {
        turns_join(RUNTIME_SEAT);
        chaos.holds_runtime = true;
        pthread_mutex_unlock(&chaos.runtime_lock);
    }
    unsigned blockings = turns_blockings();
    turns_wait(follower->seat, true);
    if (turns_blockings() != blockings)
        chaos.log->blocked_tid = turns_last_blocked();
    uint64_t now = clock_now();
    chaos.log->resumed_at = now;
    __atomic_store_n(&stall->ended, now, __ATOMIC_RELEASE);
    chaos.log->stalls_in_progress--;
    if (!is_runtimes) {
        let_runtime_settle();
        return;
    }
    pthread_mutex_lock(&chaos.runtime_lock);
    chaos.runtime_resumed = clock_now();
    chaos.holds_runtime = false;
    turns_note_return(RUNTIME_SEAT);
    turns_leave(RUNTIME_SEAT);
}

/* Returns how often the statement has now visited the place. */
static uint32_t count_visit(struct follower *follower, uint32_t cell) {
    for (unsigned step = 0; step < COUNTED_PLACES / 64; step++) {
        struct count *count = &follower->counts[(cell + step) % COUNTED_PLACES];
        if (count->epoch != follower->epoch) {
            *count = (struct count){cell, 0, follower->epoch};
            follower->places++;
        }
        if (count->cell == cell)
            return ++count->visits;
    }
    return UINT32_MAX;
}

static void begin_counting(struct follower *follower) {
    follower->epoch++;
    follower->stalls = follower->places = 0;
}

/* In turns. At a first use, another thread has to get as far as the same call. A long program has too many such
 * stalls to spare its threads for that long. */
static unsigned draw_length(struct follower *follower, const struct visit *visit, uint32_t cell) {
    if (chaos.is_short && follower->seat != RUNTIME_SEAT && choice_is_first_use(visit, cell))
        return (unsigned)random_between(&follower->random, LONGEST_STALL, 4 * (uint64_t)LONGEST_STALL);
    bool is_long = follower->seat == RUNTIME_SEAT || random_chance(&follower->random, CHANCE_OF_LONG_STALL);
    return is_long ? (unsigned)random_below(&follower->random, LONGEST_STALL) : 0;
}

static void consider_drawing(struct follower *follower, const struct visit *visit, uint32_t cell, uint32_t visits) {
    enum { LAST_VISIT = 8 };
    struct stall_place place;
    choice_note_visit(visit, cell, follower->seat);
    if (!follower->may_draw || visits > LAST_VISIT || follower->stalls >= STALLS_PER_STATEMENT || !log_has_room() ||
        chaos.log->stall_count >= chaos.most_stalls || !turns_has_company(follower->seat) ||
        !choice_takes(visit, cell, follower->seat, &follower->random))
        return;
    choice_describe(visit, &place);
    place.visit = visits;
    if (choice_is_in_race(&place))
        return;
    chaos.last_cell = cell;
    hold(follower, &place, turns_draw(draw_length(follower, visit, cell)), 0);
}

/* The line may leave out the outer frames. */
static bool starts_with(const uint32_t *frames, const uint32_t *given, size_t most) {
    for (size_t i = 0; i < most && given[i]; i++)
        if (frames[i] != given[i])
            return false;
    return true;
}

/* A line with no place counts the statement's different places. One of another build is never met. */
static bool is_met(const struct follower *follower, const struct stall_line *line, const struct visit *visit,
                   uint32_t visits, struct stall_place *place) {
    const struct stall_place *wanted = &line->place;
    const struct code *code = &code_libraries[*wanted->rocr ? CODE_ROCR : CODE_HIP];
    bool is_here = stall_has_place(wanted) ? line->build == chaos.build && visits == wanted->visit &&
                                                 visit->address == code->base + (*wanted->rocr ?: *wanted->hip)
                                           : visits == 1 && follower->places == wanted->visit;
    if (is_here)
        choice_describe(visit, place);
    place->visit = visits;
    return is_here && starts_with(place->rocr, wanted->rocr, STALL_ROCR_FRAMES) &&
           starts_with(place->hip, wanted->hip, STALL_HIP_FRAMES);
}

/* A survey holds no thread. It logs each place that the stall of that line could have. */
static void survey(const struct follower *follower, const struct pending *pending, const struct visit *visit,
                   uint32_t visits) {
    struct stall_place place;
    if (visits > MAX(2, pending->stall.place.visit) || chaos.log->stall_count == SCHEDULE_STALLS ||
        (code_library_at(visit->address) == CODE_ROCR && visit->kind == VISIT_HEAP))
        return;
    choice_describe(visit, &place);
    place.visit = visits;
    log_stall(follower, &place, pending->stall.until, pending->line);
}

static void consider_lines(struct follower *follower, const struct visit *visit, uint32_t visits) {
    uint32_t surveyed = chaos.worker->shm->config.surveyed_line;
    for (struct pending *pending = follower->pending; pending < follower->pending + follower->pending_count;
         pending++) {
        struct stall_place place;
        if (pending->line == surveyed) {
            survey(follower, pending, visit, visits);
        } else if (is_met(follower, &pending->stall, visit, visits, &place)) {
            struct pending met = *pending;
            *pending = follower->pending[--follower->pending_count];
            hold(follower, &place, met.stall.until, met.line);
            return;
        }
    }
}

static void consider(struct follower *follower, const struct visit *visit, uintptr_t base) {
    if (!chaos.is_drawn && !follower->pending_count)
        return;
    uint32_t cell = choice_cell(visit, base), visits = count_visit(follower, cell);
    if (chaos.is_drawn)
        consider_drawing(follower, visit, cell, visits);
    else
        consider_lines(follower, visit, visits);
}

static void wait_in_call(void) {
    bool was_in_visit = is_in_visit;
    is_in_visit = true;
    turns_wait(own->seat, false);
    let_runtime_settle();
    is_in_visit = was_in_visit;
}

/* A thread's own variables lie at a fixed distance from its stack. */
static void on_visit(const struct visit *visit) {
    if (!chaos.is_on || is_in_visit || (own && !call_base))
        return;
    is_in_visit = true;
    if (own) {
        if (turns_has_given_way(own->seat))
            wait_in_call();
        if (visit->kind == VISIT_ROCR && visit->is_after && text_starts_with(visit->callee, "hsa_signal_wait"))
            let_runtime_settle();
        consider(own, visit, call_base);
    } else if (!chaos.holds_runtime) {
        chaos.is_runtime_blocked = false;
        chaos.is_runtime_in_hip = code_library_at(visit->address) == CODE_HIP;
        pthread_mutex_lock(&chaos.runtime_lock);
        if (!chaos.holds_runtime && chaos.is_on)
            consider(&chaos.followers[RUNTIME_SEAT], visit, (uintptr_t)&call_base);
        pthread_mutex_unlock(&chaos.runtime_lock);
    }
    is_in_visit = false;
}

/* A thread that waits may be waiting for the device, which then has to work. */
static bool on_wait(enum hook_wait how, const pthread_mutex_t *mutex) {
    if (how == WAIT_ASLEEP_ON_MUTEX)
        deadlock_begin_wait(mutex, &chaos.log->deadlock);
    if (how == WAIT_GOT_MUTEX)
        deadlock_end_wait();
    if (!chaos.is_on || is_in_visit || how > WAIT_FOR_MUTEX)
        return false;
    if (!own) {
        chaos.is_runtime_blocked |= how != WAIT_BY_YIELDING && chaos.is_runtime_in_hip;
        return false;
    }
    if (how == WAIT_FOR_MUTEX) {
        pid_t owner = mutex->__data.__owner;
        bool has_given_way = owner && turns_give_way(own->seat, owner);
        if (has_given_way)
            wait_in_call();
        return has_given_way;
    }
    turns_note_yield(own->seat);
    if (observer() && how == WAIT_ASLEEP)
        observer()->hold_work(0);
    if (observer())
        observer()->run_work();
    return false;
}

static void turn_off(void) {
    chaos.is_on = false;
}

static void end_section(void *unused) {
    (void)unused;
    chaos_end_call();
    chaos_step_aside();
    own = NULL;
}

void chaos_install(struct worker *worker, struct chaos_table *table, bool may_trap) {
    chaos.worker = worker;
    chaos.log = &worker->journal->schedule;
    chaos.has_table = table != NULL;
    chaos.may_trap = may_trap && worker->runtime->vendor == VENDOR_HIP;
    chaos.build = code_find();
    pthread_key_create(&chaos.ending, end_section);
    pthread_atfork(NULL, NULL, turn_off);
    if (table)
        choice_open(table);
    if (chaos.may_trap)
        traps_install(on_visit);
    hooks_install(on_visit, on_wait);
}

/* In a short program, one stall uses up the other threads' calls, so it has few. */
static void draw_density(const struct worker *worker, struct random *random) {
    size_t statements = 0;
    ARRAY_EACH (section, worker->program->sections)
        statements += section->process == worker->process ? section->statements.count : 0;
    chaos.is_short = statements < SHORT_PROGRAM;
    choice_seek_first_uses(chaos.is_short || random_chance(random, CHANCE_OF_FIRST_USES));
    chaos.most_stalls = chaos.is_short ? 1 + random_chance(random, 0.25) : SCHEDULE_STALLS;
    chaos.chance_of_turn =
        chaos.is_short ? 0.1 * (double)random_below(random, 2) : 0.05 * (1 << random_below(random, 3));
    if (chaos.is_short)
        choice_ask_for(0.8F * (float)chaos.most_stalls);
}

/* Breakpoints are slow, so most processes have hooks alone. */
static void draw_manner(const struct worker *worker, struct random *random) {
    static const double chances_of_device[] = {0, 0.05, 0.2, 0.6};
    chaos.chance_of_device = chances_of_device[random_below(random, COUNT_OF(chances_of_device))];
    draw_density(worker, random);
    uint64_t breakpoints = chaos.may_trap ? random_below(random, 6) : UINT64_MAX;
    chaos.sets_blocks = breakpoints == 0;
    if (breakpoints == 1)
        traps_set_after_atomics();
}

static void set_traps_of_lines(const struct worker *worker) {
    EACH_STATEMENT (statement, worker->program) {
        if (statement->op != OP_STALL || statement_section->process != worker->process)
            continue;
        struct stall_line line = schedule_read_stall(worker->program, statement);
        if (statement->line == worker->shm->config.surveyed_line)
            traps_set_after_atomics();
        if (line.place.by == STALL_AT_INSTRUCTION && line.build == chaos.build && stall_has_place(&line.place))
            traps_set_at(*line.place.rocr ? CODE_ROCR : CODE_HIP, *line.place.rocr ?: *line.place.hip);
    }
}

void chaos_begin_program(struct worker *worker, uint64_t seed) {
    if (!chaos.worker)
        return;
    unsigned threads = worker->journal->thread_count;
    struct random random = {seed};
    bool is_given = schedule_is_given(worker->program, worker->process);
    pthread_mutex_lock(&chaos.runtime_lock);
    chaos.is_drawn = chaos.log->is_drawn = chaos.has_table && !is_given;
    chaos.log->build = chaos.build;
    chaos.log->step_count = chaos.log->stall_count = 0;
    chaos.log->blocked_tid = 0;
    for (unsigned seat = 0; seat < SEATS; seat = seat + 1 == threads ? RUNTIME_SEAT : seat + 1) {
        struct follower *follower = &chaos.followers[seat];
        follower->seat = seat;
        follower->random.state = random_next(&random);
        follower->may_draw = false;
        follower->pending_count = 0;
        begin_counting(follower);
    }
    pthread_mutex_unlock(&chaos.runtime_lock);
    turns_begin(threads, &worker->journal->stop,
                schedule_names_race(worker->program, worker->process) ? LOOKS_IN_RACE : USUAL_LOOKS);
    if (chaos.is_drawn)
        draw_manner(worker, &random);
    else if (chaos.may_trap)
        set_traps_of_lines(worker);
    unsigned first = (unsigned)random_below(&random, threads);
    for (unsigned i = 0; chaos.is_drawn && i < threads; i++) {
        unsigned seat = (first + i) % threads;
        uint32_t turn = turns_draw(0);
        turns_set(seat, turn);
        log_step((struct schedule_position){worker->journal->threads[seat].number}, turn);
    }
    if ((chaos.is_drawn || is_given) && observer())
        observer()->steady_addresses();
    chaos.is_on = chaos.is_drawn || is_given;
}

void chaos_end_program(void) {
    if (!chaos.is_on)
        return;
    chaos_step_aside();
    chaos.is_on = false;
    while (chaos.holds_runtime)
        clock_sleep(20 * MICROSECOND);
    own = NULL;
}

void chaos_begin_section(struct thread *thread) {
    if (!chaos.is_on)
        return;
    own = &chaos.followers[thread->journal - chaos.worker->journal->threads];
    own->thread = thread;
    turns_join(own->seat);
    if (own->seat)
        pthread_setspecific(chaos.ending, own);
}

void chaos_step_aside(void) {
    if (own)
        turns_leave(own->seat);
}

/* A stall of the runtime's threads goes before the statement during which it begins. */
static void lead_runtime(void) {
    struct follower *runtime = &chaos.followers[RUNTIME_SEAT];
    pthread_mutex_lock(&chaos.runtime_lock);
    runtime->position = own->position;
    runtime->may_draw = own->may_draw;
    if (chaos.is_drawn)
        begin_counting(runtime);
    pthread_mutex_unlock(&chaos.runtime_lock);
}

void chaos_come_back(void) {
    if (!own)
        return;
    turns_join(own->seat);
    lead_runtime();
}

static void draw_turn(void) {
    unsigned blockings = turns_blockings();
    if (__atomic_exchange_n(&chaos.blockings, blockings, __ATOMIC_RELAXED) != blockings)
        choice_discourage(chaos.last_cell);
    /* It can matter that another thread's next call comes only after the stall. */
    double chance = chaos.is_short && chaos.log->stalls_in_progress ? 0.3 : chaos.chance_of_turn;
    if (!own->position.statement || !random_chance(&own->random, chance))
        return;
    uint32_t turn = turns_draw(0);
    log_step(own->position, turn);
    turns_set(own->seat, turn);
}

static void draw_surroundings(void) {
    if (turns_has_company(own->seat) && !chaos.is_short)
        choice_ask_for(STALLS_PER_CALL);
    if (chaos.sets_blocks && random_chance(&own->random, 0.3)) {
        pthread_mutex_lock(&chaos.log_lock);
        traps_set_on_blocks(&own->random);
        pthread_mutex_unlock(&chaos.log_lock);
    }
    if (observer() && random_chance(&own->random, chaos.chance_of_device)) {
        log_step(own->position, 0);
        run_device();
    }
}

void chaos_begin_statement(const struct statement *statement) {
    if (!own || (statement && statement->op == OP_TURN))
        return;
    const struct cursor *cursor = &own->thread->base.cursor;
    own->position = (struct schedule_position){cursor->section->thread, (uint32_t)cursor->next};
    own->may_draw = chaos.is_drawn && !cursor->depth && log_has_room();
    if (own->may_draw)
        draw_turn();
    turns_wait(own->seat, false);
    if (statement && schedule_is_line(statement->op))
        return;
    begin_counting(own);
    let_runtime_settle();
    lead_runtime();
    if (own->may_draw)
        draw_surroundings();
    if (statement && statement->op == OP_BARRIER)
        turns_enter_barrier(own->seat, statement->partner);
}

void chaos_end_statement(const struct statement *statement) {
    if (!own || schedule_is_line(statement->op))
        return;
    if (statement->op == OP_BARRIER)
        turns_leave_barrier(own->seat);
    /* A thread that missed its stall is late all the same, so that the rest of the schedule holds. */
    for (; own->pending_count; own->pending_count--)
        if (own->pending[own->pending_count - 1].stall.until > turns_get(own->seat))
            turns_set(own->seat, own->pending[own->pending_count - 1].stall.until);
    let_runtime_settle();
}

void chaos_begin_call(enum operation_id op) {
    if (!own)
        return;
    own->op = op;
    call_base = (uintptr_t)__builtin_frame_address(0);
}

void chaos_end_call(void) {
    if (!own)
        return;
    call_base = 0;
    turns_note_return(own->seat);
}

static void add_pending(struct follower *follower, const struct stall_line *stall, uint32_t line) {
    if (follower->pending_count == MOST_PENDING)
        memmove(follower->pending, follower->pending + 1, --follower->pending_count * sizeof *follower->pending);
    follower->pending[follower->pending_count++] = (struct pending){*stall, line};
}

static void follow_stall(const struct statement *statement) {
    struct stall_line stall = schedule_read_stall(chaos.worker->program, statement);
    struct follower *runtime = &chaos.followers[RUNTIME_SEAT];
    if (stall.whose == STALL_OF_PROGRAM) {
        add_pending(own, &stall, statement->line);
        return;
    }
    let_runtime_settle();
    pthread_mutex_lock(&chaos.runtime_lock);
    begin_counting(runtime);
    add_pending(runtime, &stall, statement->line);
    pthread_mutex_unlock(&chaos.runtime_lock);
}

void chaos_follow(const struct statement *statement) {
    if (!own)
        return;
    if (statement->op == OP_TURN)
        turns_set(own->seat, (uint32_t)edit_value(chaos.worker->program, statement, 0)->number);
    else if (statement->op == OP_STALL)
        follow_stall(statement);
    else
        run_device();
}
