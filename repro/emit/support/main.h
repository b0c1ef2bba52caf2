/* The parent, which makes no call of the runtime's: it starts each run's processes, and watches them. */

static pid_t start_process(const struct process *process) {
    pid_t pid = fork();
    if (pid < 0)
        stop_with(NOT_TESTED, "fork: %s", strerror(errno));
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    this_thread = &thread_states[process->first_thread];
    close_channels_but_for((int)(process - all_processes)); /* with socket_pairs */
    process->run();
    begin_call(__LINE__);
    exit(PASSED);
}

static bool is_hung(const struct process *process) {
    for (int i = process->first_thread; i < process->first_thread + process->threads; i++) {
        time_t since = thread_states[i].busy_since;
        if (since && time(NULL) - since > HANG_SECONDS) {
            fprintf(stderr, "FAILED: line %d: no return in %d seconds\n", thread_states[i].line, HANG_SECONDS);
            return true;
        }
    }
    return false;
}

/* Returns -1 while the process runs. */
static int poll_process(const struct process *process, pid_t pid) {
    int status = 0;
    bool was_hung = is_hung(process) && kill(pid, SIGKILL) == 0;
    if (waitpid(pid, &status, was_hung ? 0 : WNOHANG) != pid)
        return -1;
    int cause = WIFSIGNALED(status) && !was_hung ? WTERMSIG(status) : 0;
    for (int i = process->first_thread; i < process->first_thread + process->threads; i++) {
        if (cause && cause != SIGKILL && thread_states[i].busy_since)
            fprintf(stderr, "line %d was in flight\n", thread_states[i].line);
        cause = cause == SIGKILL && thread_states[i].expects_kill ? 0 : cause; /* with kill_process */
        thread_states[i].is_gone = true;                                       /* with meet_at */
    }
    if (cause)
        fprintf(stderr, "%s: a process died: %s\n", cause == SIGKILL ? "not tested" : "FAILED", strsignal(cause));
    if (cause == SIGKILL || WEXITSTATUS(status) == NOT_TESTED)
        return NOT_TESTED;
    return was_hung || cause || WEXITSTATUS(status) ? FAILED : PASSED;
}

static int run_processes(void) {
    pid_t pids[PROCESSES];
    int worst = PASSED;
    memset(thread_states, 0, THREADS * sizeof *thread_states);
    open_channels(); /* with socket_pairs */
    for (int i = 0; i < PROCESSES; i++)
        pids[i] = start_process(&all_processes[i]);
    close_channels_but_for(-1); /* with socket_pairs */
    for (int left = PROCESSES; left; usleep(1000))
        for (int i = 0; i < PROCESSES; i++) {
            int status = pids[i] ? poll_process(&all_processes[i], pids[i]) : -1;
            if (status < 0)
                continue;
            worst = worst == FAILED || status == PASSED ? worst : status;
            pids[i] = 0;
            left--;
        }
    return worst;
}

/* In a fresh process. */
static int run_alone(void (*run)(void)) {
    int status = 0;
    pid_t pid = fork();
    if (pid == 0) {
        this_thread = thread_states;
        run();
        begin_call(__LINE__);
        exit(PASSED);
    }
    if (pid < 0 || waitpid(pid, &status, 0) != pid)
        stop_with(NOT_TESTED, "cannot run a process: %s", strerror(errno));
    if (WIFEXITED(status))
        return WEXITSTATUS(status) == NOT_TESTED ? NOT_TESTED : WEXITSTATUS(status) ? FAILED : PASSED;
    int cause = WTERMSIG(status);
    fprintf(stderr, "%s: in or after line %d: %s\n", cause == SIGKILL ? "not tested" : "FAILED", thread_states->line,
            cause == SIGALRM ? "it hangs" : strsignal(cause));
    return cause == SIGKILL ? NOT_TESTED : FAILED;
}

int main(int argc, char **argv) {
    char *rest = "";
    long runs = argc > 1 ? strtol(argv[1], &rest, 10) : 1, counts[4] = {0};
    if (argc > 2 || *rest || runs < 1) {
        fprintf(stderr, "usage: %s [RUNS]\n", argv[0]);
        return 2;
    }
    signal(SIGCHLD, SIG_DFL);
    set_variables(); /* with set_variables */
    thread_states = share_memory(THREADS * sizeof *thread_states);
    code_object = share_memory(CODE_LIMIT);                    /* with code_object */
    imports_by_value = share_memory(sizeof *imports_by_value); /* with imports_by_value */
    if (run_alone(set_up) != PASSED)
        stop_with(NOT_TESTED, "the set-up did not succeed");
    unshare_code_object(); /* with code_object */
    for (long run = 0; run < runs; run++) {
        counts[run_alone(ONLY_PROCESS)]++; /* with ONLY_PROCESS */
        counts[run_processes()]++;         /* with run_processes */
    }
    printf("%ld failed, %ld passed, %ld not tested\n", counts[FAILED], counts[PASSED], counts[NOT_TESTED]);
    return counts[FAILED] ? FAILED : counts[PASSED] ? PASSED : NOT_TESTED;
}
