#include "stress/chaos/turns.h"

#include "lib/base/clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

/* With nobody held, a sleeping thread most likely waits for the GPU. One that neither sleeps nor yields may spin. */
enum { LOOKS_WITH_NOBODY_HELD = 50, LOOKS_AT_A_BUSY_THREAD = 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct seat {
    pthread_cond_t woken;
    uint32_t turn;
    int64_t rank;        /* the lowest goes on. It follows from the turn, unless the thread has been let go early. */
    uint64_t held_since; /* which stall it is in, counted from 1; or 0 */
    uint32_t barrier;    /* from 1, or 0 */
    pid_t tid;
    bool is_present, is_waiting, is_blocked;
    _Atomic bool has_given_way; /* to a thread that it was blocked by */
    unsigned looks, idle_looks; /* since it last came back from the runtime */
    _Atomic bool has_yielded;
} seats[SEATS];
static unsigned thread_count, patience;
static uint32_t last_turn;
static uint64_t stalls;
static const _Atomic bool *is_stopped;
static _Atomic unsigned blockings, active;
static _Atomic pid_t last_blocked;

static struct seat *next_seat(struct seat *seat) {
    if (seat == &seats[RUNTIME_SEAT])
        return NULL;
    return seat + 1 == &seats[thread_count] ? &seats[RUNTIME_SEAT] : seat + 1;
}

#define EACH_SEAT(name) for (struct seat *name = seats; name; name = next_seat(name)) /* NOLINT(bugprone-macro-*) */

static bool counts(const struct seat *seat) {
    return seat->is_present && !seat->barrier;
}

static bool is_ahead_of(const struct seat *seat, const struct seat *other) {
    return counts(seat) && !seat->is_blocked && seat->rank < other->rank;
}

static struct seat *first_waiter(void) {
    struct seat *first = NULL;
    EACH_SEAT (seat)
        if (seat->is_waiting && (!first || seat->rank < first->rank))
            first = seat;
    return first;
}

/* Only the first waiter can be next. It wakes the second as it goes on. */
static void pass_on(void) {
    unsigned count = 0;
    EACH_SEAT (seat)
        count += counts(seat);
    active = count;
    struct seat *first = first_waiter();
    pthread_mutex_unlock(&lock);
    if (first)
        pthread_cond_signal(&first->woken);
}

void turns_begin(unsigned threads, const _Atomic bool *stop, unsigned looks) {
    pthread_mutex_lock(&lock);
    thread_count = threads;
    is_stopped = stop;
    patience = looks;
    last_turn = 0;
    for (unsigned i = 0; i < threads; i++)
        seats[i] = (struct seat){seats[i].woken, .is_present = true};
    pass_on();
}

void turns_join(unsigned seat) {
    pthread_mutex_lock(&lock);
    seats[seat].is_present = true;
    seats[seat].tid = gettid();
    pass_on();
}

void turns_leave(unsigned seat) {
    pthread_mutex_lock(&lock);
    seats[seat].is_present = false;
    pass_on();
}

static bool is_taken(uint32_t turn) {
    EACH_SEAT (seat)
        if (seat->turn == turn)
            return true;
    return false;
}

uint32_t turns_draw(unsigned ahead) {
    pthread_mutex_lock(&lock);
    uint32_t turn = last_turn + 1 + ahead;
    while (is_taken(turn))
        turn++;
    last_turn = ahead ? last_turn : turn;
    pthread_mutex_unlock(&lock);
    return turn;
}

uint32_t turns_get(unsigned seat) {
    return seats[seat].turn;
}

static void set_turn(struct seat *seat, uint32_t turn) {
    seat->turn = turn;
    seat->rank = (int64_t)turn * SEATS;
}

void turns_set(unsigned seat, uint32_t turn) {
    pthread_mutex_lock(&lock);
    set_turn(&seats[seat], turn);
    pass_on();
}

/* A thread that only waits for a CPU is not asleep, however busy the machine is. */
static bool is_asleep(pid_t tid) {
    char path[48], line[64] = "";
    TEXT_SET(path, "/proc/self/task/%d/stat", tid);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const char *end_of_name = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(file);
    return end_of_name && end_of_name[1] && end_of_name[2] == 'S';
}

static void start_afresh(struct seat *seat) {
    seat->is_blocked = false;
    seat->looks = seat->idle_looks = 0;
}

/* The held thread finishes its call first, and only then waits for its turn. */
static void let_go_early(struct seat *held, struct seat *blocked) {
    held->rank = blocked->rank - 1;
    held->held_since = 0;
    blocked->has_given_way = true;
    start_afresh(blocked);
    last_blocked = blocked->tid;
    blockings++;
    pthread_cond_signal(&held->woken);
}

/* The thread that was held last is the likeliest to have what a blocked one waits for. */
static void look_at_those_ahead(const struct seat *waiter) {
    struct seat *held = NULL;
    int64_t lowest = INT64_MAX;
    EACH_SEAT (seat) {
        held = seat->held_since > (held ? held->held_since : 0) ? seat : held;
        lowest = is_ahead_of(seat, waiter) && seat->rank < lowest ? seat->rank : lowest;
    }
    EACH_SEAT (seat) {
        if (seat->rank != lowest || !is_ahead_of(seat, waiter) || seat->is_waiting || !seat->tid || !seat->looks++)
            continue;
        bool is_idle = atomic_exchange(&seat->has_yielded, false) || is_asleep(seat->tid);
        seat->idle_looks = is_idle ? seat->idle_looks + 1 : 0;
        if (seat->idle_looks < (held ? patience : LOOKS_WITH_NOBODY_HELD) && seat->looks < LOOKS_AT_A_BUSY_THREAD)
            continue;
        if (held) {
            let_go_early(held, seat);
            return;
        }
        seat->is_blocked = true;
    }
}

static bool must_wait(const struct seat *waiter) {
    EACH_SEAT (seat)
        if (is_ahead_of(seat, waiter))
            return !*is_stopped;
    return false;
}

void turns_wait(unsigned seat, bool is_held) {
    struct seat *own = &seats[seat];
    pthread_mutex_lock(&lock);
    start_afresh(own);
    own->has_given_way = false;
    if (!must_wait(own)) {
        pthread_mutex_unlock(&lock);
        return;
    }
    own->is_waiting = true;
    own->held_since = is_held ? ++stalls : 0;
    while (must_wait(own)) {
        bool is_first = first_waiter() == own;
        struct timespec until = clock_timespec(clock_now() + (is_first ? 1 : 100) * MILLISECOND);
        if (pthread_cond_clockwait(&own->woken, &lock, CLOCK_MONOTONIC, &until) == ETIMEDOUT && is_first)
            look_at_those_ahead(own);
    }
    own->is_waiting = false;
    own->held_since = 0;
    pass_on();
}

void turns_note_return(unsigned seat) {
    struct seat *own = &seats[seat];
    pthread_mutex_lock(&lock);
    bool was_early = own->rank != (int64_t)own->turn * SEATS;
    start_afresh(own);
    set_turn(own, own->turn);
    if (was_early)
        pass_on();
    else
        pthread_mutex_unlock(&lock);
}

bool turns_has_given_way(unsigned seat) {
    return seats[seat].has_given_way;
}

void turns_note_yield(unsigned seat) {
    seats[seat].has_yielded = true;
}

bool turns_give_way(unsigned seat, pid_t owner) {
    bool is_held = false;
    pthread_mutex_lock(&lock);
    EACH_SEAT (each)
        if (each->tid == owner && each->held_since) {
            let_go_early(each, &seats[seat]);
            is_held = true;
        }
    pthread_mutex_unlock(&lock);
    return is_held;
}

void turns_enter_barrier(unsigned seat, uint32_t barrier) {
    pthread_mutex_lock(&lock);
    seats[seat].barrier = barrier + 1;
    pass_on();
}

/* The first to leave speaks for all, or it would overtake those that are slower to wake. */
void turns_leave_barrier(unsigned seat) {
    pthread_mutex_lock(&lock);
    uint32_t barrier = seats[seat].barrier;
    EACH_SEAT (each)
        if (each->barrier == barrier)
            each->barrier = 0;
    pass_on();
}

bool turns_has_company(unsigned seat) {
    return active > (seat == RUNTIME_SEAT ? 0 : 1);
}

unsigned turns_blockings(void) {
    return blockings;
}

pid_t turns_last_blocked(void) {
    return last_blocked;
}
