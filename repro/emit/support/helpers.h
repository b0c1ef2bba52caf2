/* The helpers of forms that are the same for both vendors. Minimal files take them too, so each is C and C++. */

#define SET(output, value) ((void)((output) = (value)), (status_t)0)

static status_t kernel_image(const void **image) {
    return SET(*image, kernel_code());
}

static status_t transfer_arguments(void ***list, address_t to, address_t from, u64 size) {
    static __thread u64 values[3];
    static __thread void *pointers[3];
    values[0] = (u64)to, values[1] = (u64)from, values[2] = size;
    for (int i = 0; i < 3; i++)
        pointers[i] = &values[i];
    return SET(*list, pointers);
}

static void mark_bytes(void *bytes) {
    memset(bytes, 0x4d, 8);
}

static status_t marker(void (**function)(void *)) {
    return SET(*function, mark_bytes);
}

static void mark_in_callback(stream_t stream, status_t status, void *bytes) {
    (void)stream, (void)status;
    mark_bytes(bytes);
}

static status_t callback_marker(void (**function)(stream_t, status_t, void *)) {
    return SET(*function, mark_in_callback);
}

static status_t idler(void (**function)(void *)) {
    return SET(*function, do_nothing);
}

/* For that many words, until the thread asks again. */
static status_t make_room(void **room, size_t words) {
    static __thread void *block;
    return SET(*room, block = realloc(block, (words + 1) * 8));
}

#define only_item(item, list, count) SET(*(item), (count) == 1 ? *(list) : NULL)

#define first_word(word, words) SET(*(word), *(unsigned *)(words))

/* An IPC handle is 64 bytes. In a file it can be sent as a descriptor. */
static status_t pack_handle(int *fd, const void *handle) {
    char path[] = "/tmp/handle-XXXXXX";
    *fd = mkstemp(path);
    return (status_t)(*fd < 0 || unlink(path) != 0 || write(*fd, handle, 64) != 64);
}

static status_t unpack_handle(void *handle, int fd) {
    return (status_t)(pread(fd, handle, 64, 0) != 64);
}

static status_t fork_and_wait(void) {
    int status = 1;
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return (status_t)(child < 0 || waitpid(child, &status, 0) != child || status != 0);
}

static void pause_thread(int number) {
    (void)number;
    struct timeval pause = {0, 150};
    select(0, NULL, NULL, NULL, &pause);
}

/* As on a busy machine, this thread is often stopped wherever it is, while the others go on. */
static void pause_now_and_then(void) {
    static struct sigevent event;
    struct itimerspec period = {{0, 300000}, {0, 300000}};
    timer_t timer;
    event.sigev_notify = SIGEV_THREAD_ID, event.sigev_signo = SIGALRM, event._sigev_un._tid = (int)syscall(SYS_gettid);
    if (signal(SIGALRM, pause_thread) != SIG_ERR && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0)
        timer_settime(timer, 0, &period, NULL);
}
