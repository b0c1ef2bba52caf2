/* Holding each call's status against its rule. */

#define KiB ((size_t)1 << 10)

#define MiB ((size_t)1 << 20)

#define GiB ((size_t)1 << 30)

typedef unsigned long long u64;

enum exit_status { PASSED = 0, FAILED = 1, NOT_TESTED = 3 };

/* One for each thread, shared with the parent, which can then say where a crash or a hang was. */
struct thread_state {
    volatile int line;
    volatile time_t busy_since;     /* with is_hung */
    volatile bool expects_kill;     /* with kill_process */
    _Atomic bool is_done, is_gone;  /* with meet_at */
    _Atomic bool saw_early_end;     /* with meet_at */
    _Atomic u64 arrivals[BARRIERS]; /* with meet_at */
    void (*run)(void);              /* with start_thread */
    pthread_t handle;               /* with start_thread */
};

static struct thread_state *thread_states;

static _Thread_local struct thread_state *this_thread;

static _Noreturn void stop_with(enum exit_status status, const char *format, ...) {
    char message[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s%s\n", status == FAILED ? "FAILED: " : status == NOT_TESTED ? "not tested: " : "", message);
    _exit(status);
}

static void *share_memory(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        stop_with(NOT_TESTED, "mmap: %s", strerror(errno));
    return memory;
}

static void begin_call(int line) {
    this_thread->line = line;
    this_thread->busy_since = time(NULL); /* with is_hung */
    alarm(HANG_SECONDS);                  /* with ONLY_PROCESS */
    errno = 0;
}

/* These statuses tell of a fault on the GPU, whichever call returns them. */
static status_t end_call(status_t status, const char *call) {
    int code = (int)status;
    this_thread->busy_since = 0; /* with is_hung */
    alarm(0);                    /* with ONLY_PROCESS */
    if (code == 214 || code == 700 || code == 702 || code == 710 || (code >= 714 && code <= 719))
        stop_with(FAILED, "line %d: %s returned %s", this_thread->line, call, status_name(status));
    return status;
}

/* A lack of memory (2), of code for this GPU (209) or of descriptors is no failure of the runtime's. */
static void must_succeed(status_t status, const char *call, const char *rule) {
    bool is_lack = errno == EMFILE || (int)status == 2 || (int)status == 209;
    if (end_call(status, call))
        stop_with(is_lack ? NOT_TESTED : FAILED, "line %d: %s returned %s, and must succeed with %s", this_thread->line,
                  call, status_name(status), rule);
}

#define MUST_SUCCEED(call, rule) (begin_call(__LINE__), must_succeed(call, #call, rule))

static void must_fail(status_t status, const char *call, const char *rule) {
    if (!end_call(status, call))
        stop_with(FAILED, "line %d: %s succeeded, and must fail with %s", this_thread->line, call, rule);
}

#define MUST_FAIL(call, rule) (begin_call(__LINE__), must_fail(call, #call, rule))

static bool has_succeeded(status_t status, const char *call) {
    return !end_call(status, call);
}

/* Nothing is promised of the status. It yields whether the call succeeded. */
#define ANY_STATUS(call, rule) (begin_call(__LINE__), has_succeeded(call, #call))

/* Nothing says which error the end of the address space gives. */
static bool may_run_out(status_t status, const char *call, const char *rule) {
    if (status && ((int)status == 2 || strstr(call, "MemAddressReserve")))
        return has_succeeded(status, call);
    must_succeed(status, call, rule);
    return true;
}

/* It must succeed, or say that memory has run out. It yields whether the call succeeded. */
#define MAY_RUN_OUT(call, rule) (begin_call(__LINE__), may_run_out(call, #call, rule))

#define UNTIL_IT_RUNS_OUT(call, rule)                                                                                  \
    if (!(begin_call(__LINE__), may_run_out(call, #call, rule)))                                                       \
    stop_with(PASSED, "line %d: memory ran out, which is allowed; the rest is left out", __LINE__)

#define EXPECT(condition, rule)                                                                                        \
    if (!(condition))                                                                                                  \
    stop_with(FAILED, "line %d: %s must hold after a call with %s", __LINE__, #condition, rule)

#define ASSUME(condition)                                                                                              \
    if (!(condition))                                                                                                  \
    stop_with(NOT_TESTED, "line %d: what follows was worked out for %s", __LINE__, #condition)

static void require_success(status_t status, const char *call) {
    if (status)
        stop_with(NOT_TESTED, "%s returned %s", call, status_name(status));
}

#define REQUIRE(call) require_success(call, #call)

/* "Not ready" (600) is an answer. */
static status_t note_readiness(status_t status, int *is_ready) {
    *is_ready = !status;
    return (int)status == 600 ? (status_t)0 : status;
}

static status_t pageable_alloc(address_t *address, size_t size) {
    if (!address || !size)
        return (status_t)1;
    *address = (address_t)(size <= PTRDIFF_MAX ? malloc(size) : NULL);
    return (status_t)(*address ? 0 : 2);
}

/* Hidden from the compiler, since a program may go on to pass the stale address on purpose. */
static void pageable_free(address_t address) {
    volatile address_t hidden = address;
    free((void *)hidden);
}

/* The ranges that the program holds. Addresses get reused, so a stale one may have come to be valid. */
static struct range_table {
    size_t count;
    struct {
        u64 start, size;
    } items[1 << 16];
} live_ranges;

static pthread_mutex_t ranges_lock = PTHREAD_MUTEX_INITIALIZER;

/* Whether the range meets none that is held, but for the one that starts at `own`. */
static bool is_vacant(address_t address, u64 size, address_t own) {
    bool vacant = live_ranges.count < sizeof live_ranges.items / sizeof *live_ranges.items;
    for (size_t i = 0; i < live_ranges.count && vacant; i++) {
        u64 start = live_ranges.items[i].start;
        vacant =
            start == (u64)own || ((u64)address - start >= live_ranges.items[i].size && start - (u64)address >= size);
    }
    return vacant;
}

/* Returns false if the range overlaps one that is held. */
static bool hold_range(address_t address, u64 size) {
    pthread_mutex_lock(&ranges_lock);
    bool has_room = live_ranges.count < sizeof live_ranges.items / sizeof *live_ranges.items;
    bool is_new = !has_room || is_vacant(address, size, 0);
    if (has_room && address) {
        live_ranges.items[live_ranges.count].start = (u64)address;
        live_ranges.items[live_ranges.count++].size = size;
    }
    pthread_mutex_unlock(&ranges_lock);
    return is_new;
}

/* A table that was once full has missed some range, and so stays full. */
static void drop_range(address_t address) {
    pthread_mutex_lock(&ranges_lock);
    size_t count = live_ranges.count % (sizeof live_ranges.items / sizeof *live_ranges.items);
    for (size_t i = count; i-- > 0;)
        if (live_ranges.items[i].start == (u64)address)
            live_ranges.items[i] = live_ranges.items[--live_ranges.count];
    pthread_mutex_unlock(&ranges_lock);
}
