/* The statements that give timing and sudden death, and that join sections. Every wait ends when the run does. */
#include "lib/base/clock.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

enum { PATIENCE_MS = 100 };

int control_barrier(struct thread *thread, const struct statement *statement) {
    struct worker *worker = thread->worker;
    trial_shm_wait_at_barrier(worker->shm, worker->program, statement->partner, thread->section,
                              &worker->journal->stop);
    return RUNTIME_OK;
}

int control_delay(struct thread *thread, uint64_t nanoseconds) {
    uint64_t end = clock_now() + nanoseconds;
    for (uint64_t now; !thread->worker->journal->stop && (now = clock_now()) < end;)
        clock_sleep(end - now < PATIENCE_MS * MILLISECOND ? end - now : PATIENCE_MS * MILLISECOND);
    return RUNTIME_OK;
}

/* The kernel's timer strikes wherever the process is by then, in the middle of a call too. */
int control_kill(struct thread *thread, uint64_t nanoseconds) {
    thread->worker->journal->kill_is_planned = true;
    if (!nanoseconds)
        raise(SIGKILL);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec time = {.it_value = clock_timespec(nanoseconds)};
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &time, NULL) != 0)
        worker_exit(EXIT_REASON_ERROR, "cannot set the timer for `kill`: %s", strerror(errno));
    return RUNTIME_OK;
}

union attachment {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static bool wait_until_ready(const struct thread *thread, int socket, short events) {
    struct pollfd watched = {socket, events};
    while (!thread->worker->journal->stop)
        if (poll(&watched, 1, PATIENCE_MS) > 0)
            return true;
    return false;
}

int control_send(struct thread *thread, const struct object *descriptor, unsigned to) {
    int socket = trial_shm_channel(thread->worker->shm, thread->worker->process, to)->sending_end;
    struct fd_info fd_info = {0};
    union attachment attachment = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&fd_info, sizeof fd_info}, .msg_iovlen = 1};
    if (descriptor) {
        int number = (int)descriptor->value;
        fd_info = shared_table_describe(&thread->worker->interpreter.model, descriptor);
        attachment.header =
            (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof number), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&attachment.header), &number, sizeof number);
        message.msg_control = &attachment;
        message.msg_controllen = sizeof attachment;
    }
    while (wait_until_ready(thread, socket, POLLOUT)) {
        if (sendmsg(socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0)
            return RUNTIME_OK;
        if (errno != EAGAIN)
            break;
    }
    return STATUS_NO_PEER;
}

int control_receive(struct thread *thread, struct call *call) {
    struct worker *worker = thread->worker;
    int socket = trial_shm_channel(worker->shm, (unsigned)call_value(call, ARG_FROM), worker->process)->receiving_end;
    struct fd_info fd_info;
    union attachment attachment;
    struct msghdr message = {.msg_iov = &(struct iovec){&fd_info, sizeof fd_info},
                             .msg_iovlen = 1,
                             .msg_control = &attachment,
                             .msg_controllen = sizeof attachment};
    ssize_t length = -1;
    while (length < 0 && wait_until_ready(thread, socket, POLLIN)) {
        length = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        if (length < 0 && errno != EAGAIN)
            break;
    }
    if (length != sizeof fd_info || !CMSG_FIRSTHDR(&message))
        return STATUS_NO_PEER;
    int number;
    memcpy(&number, CMSG_DATA(&attachment.header), sizeof number);
    call->result = (uint64_t)number;
    call->received = fd_info;
    return RUNTIME_OK;
}
