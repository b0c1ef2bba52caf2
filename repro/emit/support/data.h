/* Writing and checking patterns, by kernels, by host functions and on the spot. */

/* The tag of an endless pattern of bytes, which differs for each fill and each round of a loop. */
#define PATTERN(number, round) (((u64)1 << 63) + ((u64)(number) << 49) + ((u64)(round) << 26))

/* The tag of what a memset leaves. */
#define BYTE(value) (value)

static unsigned char pattern_byte(u64 tag, u64 position) {
    u64 word = tag + position / 8;
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    return (unsigned char)(tag < 256 ? tag : (word ^ word >> 32) >> position % 8 * 8);
}

static status_t launch_over(enum kernel_id id, address_t bytes, u64 size, u64 tag, u64 origin, volatile void *verdict,
                            stream_t stream) {
    u64 items = size < 4 * MiB ? (size + 2047) / 2048 * 256 : 512 * KiB;
    void *arguments[] = {&bytes, &size, &tag, &origin, &items, &verdict};
    return size ? launch_kernel(id, (unsigned)(items / 256), 256, arguments, stream) : (status_t)0;
}

static status_t fill(address_t bytes, u64 size, u64 tag, stream_t stream) {
    return launch_over(FILL_KERNEL, bytes, size, tag, 0, NULL, stream);
}

static status_t spin(u64 nanoseconds, stream_t stream) {
    return launch_kernel(SPIN_KERNEL, 1, 1, (void *[]){&nanoseconds}, stream);
}

static void fill_on_host(address_t bytes, u64 size, u64 tag) {
    for (u64 i = 0; i < size; i++)
        ((unsigned char *)bytes)[i] = pattern_byte(tag, i);
}

/* Where a check leaves its result. Work-items race to write it, so `found` belongs to `bad` only if the seal fits. */
struct check_verdict {
    u64 ran, bad, found, seal;
    u64 line; /* of the check, once one was launched */
};

static void judge_data(const volatile struct check_verdict *verdict) {
    char found[40] = "";
    if (!verdict->bad)
        return;
    if (verdict->seal == (verdict->bad ^ verdict->found))
        snprintf(found, sizeof found, ", where it found %#llx", verdict->found);
    stop_with(FAILED, "line %llu: the check found wrong data at byte %llu of its pattern%s", verdict->line,
              verdict->bad - 1, found);
}

static void compare_on_host(address_t bytes, u64 size, u64 tag, u64 origin, volatile struct check_verdict *verdict) {
    verdict->ran = 1;
    for (u64 i = 0; i < size && !verdict->bad; i++)
        if (((unsigned char *)bytes)[i] != pattern_byte(tag, origin + i)) {
            verdict->found = ((unsigned char *)bytes)[i];
            verdict->bad = origin + i + 1;
            verdict->seal = verdict->bad ^ verdict->found;
        }
}

static void check_on_host(int line, address_t bytes, u64 size, u64 tag, u64 origin) {
    struct check_verdict verdict = {.line = (u64)line};
    compare_on_host(bytes, size, tag, origin, &verdict);
    verdict.bad = thread_states->saw_early_end ? 0 : verdict.bad; /* with meet_at */
    judge_data(&verdict);
}

#define CHECK_ON_HOST(bytes, size, tag, origin) check_on_host(__LINE__, bytes, size, tag, origin)

/* Pinned, and one for each check of the program's. Nobody reads the first: it is for bytes of which nothing is known.
 */
static volatile struct check_verdict *_Atomic check_verdicts;

static status_t allocate_verdicts(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t size = (CHECKS + 1) * sizeof *check_verdicts;
    void *memory = NULL;
    pthread_mutex_lock(&lock);
    status_t status = check_verdicts ? (status_t)0 : allocate_pinned(&memory, size);
    if (memory && !status) {
        hold_range((address_t)memory, size); /* with hold_range */
        check_verdicts = memset(memory, 0, size);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

static status_t prepare_verdict(volatile struct check_verdict **verdict, int number) {
    status_t status = check_verdicts ? (status_t)0 : allocate_verdicts();
    if (status)
        return status;
    number = thread_states->saw_early_end ? 0 : number; /* with meet_at */
    *verdict = &check_verdicts[number];
    (*verdict)->ran = 0;
    return status;
}

/* The bytes must hold the pattern from its position `origin` on, when the stream gets to them. */
static status_t check(int number, address_t bytes, u64 size, u64 tag, u64 origin, stream_t stream) {
    volatile struct check_verdict *verdict = NULL;
    status_t status = prepare_verdict(&verdict, number);
    status = status ? status : launch_over(CHECK_KERNEL, bytes, size, tag, origin, verdict, stream);
    if (verdict)
        verdict->line = status ? 0 : (u64)this_thread->line;
    return status;
}

/* After a wait that covers the check. */
static void review_check(int number) {
    if (!check_verdicts || !check_verdicts[number].line)
        return;
    if (!check_verdicts[number].ran)
        stop_with(FAILED, "line %d: a wait returned, and the check of line %llu that it covers had not run",
                  this_thread->line, check_verdicts[number].line);
    judge_data(&check_verdicts[number]);
}

static void review_all_checks(void) {
    for (int number = 1; number <= CHECKS; number++)
        review_check(number);
}

struct host_work {
    address_t bytes;
    u64 size, tag, origin;
    volatile void *verdict;
};

static status_t launch_host_work(void (*function)(void *), struct host_work work, stream_t stream) {
    struct host_work *copy = malloc(sizeof work);
    if (!copy)
        return (status_t)2;
    *copy = work;
    return launch_on_host(stream, function, copy);
}

static void fill_callback(void *context) {
    struct host_work *work = context;
    fill_on_host(work->bytes, work->size, work->tag);
    free(work);
}

static status_t callback_fill(address_t bytes, u64 size, u64 tag, stream_t stream) {
    return launch_host_work(fill_callback, (struct host_work){bytes, size, tag, 0, NULL}, stream);
}

static void check_callback(void *context) {
    struct host_work *work = context;
    compare_on_host(work->bytes, work->size, work->tag, work->origin, work->verdict);
    free(work);
}

/* The bytes must hold the pattern from its position `origin` on, when the stream calls a host function. */
static status_t callback_check(int number, address_t bytes, u64 size, u64 tag, u64 origin, stream_t stream) {
    volatile struct check_verdict *verdict = NULL;
    status_t status = prepare_verdict(&verdict, number);
    status = status ? status
                    : launch_host_work(check_callback, (struct host_work){bytes, size, tag, origin, verdict}, stream);
    if (verdict)
        verdict->line = status ? 0 : (u64)this_thread->line;
    return status;
}

static void do_nothing(void *context) {
    (void)context;
}

static status_t call_nothing(stream_t stream) {
    return launch_on_host(stream, do_nothing, NULL);
}
