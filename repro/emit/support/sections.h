/* Threads, barriers, timing, and descriptors that pass between processes. */

static void *enter_thread(void *state) {
    this_thread = state;
    this_thread->run();
    return NULL;
}

static void start_thread(int number, void (*run)(void)) {
    thread_states[number].run = run;
    if (pthread_create(&thread_states[number].handle, NULL, enter_thread, &thread_states[number]) != 0)
        stop_with(NOT_TESTED, "cannot start a thread");
}

static void join_thread(int number) {
    pthread_join(thread_states[number].handle, NULL);
}

/* `members` has a 1 for each thread of the program, in any process, that takes part. Nobody waits for one that is gone.
 * If that was cut off, what it should have written is in doubt. */
static void meet_at(int barrier, const char *members) {
    u64 round = ++this_thread->arrivals[barrier];
    for (struct thread_state *other = thread_states; *members; members++, other++) {
        for (int tries = 0; *members == '1' && other->arrivals[barrier] < round && !other->is_gone;
             tries += tries < 200)
            tries < 200 ? sched_yield() : usleep(100);
        if (*members == '1' && other->arrivals[barrier] < round && !other->is_done)
            thread_states->saw_early_end = true;
    }
}

static void leave_barriers(void) {
    this_thread->is_done = true;
    this_thread->is_gone = true;
}

static struct timespec time_span(u64 nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
}

static void sleep_for(u64 nanoseconds) {
    struct timespec span = time_span(nanoseconds);
    nanosleep(&span, NULL);
}

/* SIGKILL, as for a cancelled job: now, or wherever the process is by then. */
static void kill_process(u64 nanoseconds) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    this_thread->expects_kill = true;
    this_thread->is_done = !nanoseconds; /* with meet_at */
    if (!nanoseconds)
        raise(SIGKILL);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){.it_value = time_span(nanoseconds)}, NULL) != 0)
        stop_with(NOT_TESTED, "cannot set a timer: %s", strerror(errno));
}

/* It carries descriptors one way, from the process at one end to that at the other. */
struct socket_pair {
    int processes[2], ends[2];
};

static struct socket_pair socket_pairs[] = {CHANNELS};

static void open_channels(void) {
    for (size_t i = 0; i < sizeof socket_pairs / sizeof *socket_pairs; i++)
        if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, socket_pairs[i].ends) != 0)
            stop_with(NOT_TESTED, "socketpair: %s", strerror(errno));
}

/* A channel must close when its process ends, so nobody else holds it open. */
static void close_channels_but_for(int process) {
    for (size_t i = 0; i < 2 * (sizeof socket_pairs / sizeof *socket_pairs); i++)
        if (socket_pairs[i / 2].processes[i % 2] != process)
            close(socket_pairs[i / 2].ends[i % 2]);
}

union control_message {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

/* -1 tells the receiver that none is coming. */
static void send_descriptor(int channel, int fd) {
    union control_message control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&fd, sizeof fd},
                             .msg_iovlen = 1,
                             .msg_control = fd < 0 ? NULL : &control,
                             .msg_controllen = fd < 0 ? 0 : sizeof control};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    sendmsg(socket_pairs[channel].ends[0], &message, MSG_NOSIGNAL);
}

/* A sender that has ended is no failure, but the program can't go on without a descriptor that it has a name for. */
static void receive_descriptor(int channel, int *fd) {
    union control_message control;
    struct msghdr message = {.msg_iov = &(struct iovec){&(int){0}, sizeof(int)},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    bool has_come = recvmsg(socket_pairs[channel].ends[1], &message, 0) > 0 && CMSG_FIRSTHDR(&message);
    if (fd && !has_come)
        stop_with(PASSED, "a sender had ended, or had nothing to send; the rest is left out");
    if (fd)
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
}
