#include "supervisor/process/subreaper.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "supervisor/process/family.h"
#include "supervisor/process/spawn.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void wait_for_first(struct launch *launch, pid_t first, const sigset_t *taken) {
    for (int number; (number = sigwaitinfo(taken, NULL)) == SIGCHLD || number < 0;) {
        int status;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
            if (pid == first) {
                launch->first_status = status;
                launch->first_has_ended = true;
                return;
            }
    }
}

static bool has_children(void) {
    pid_t pid;
    while ((pid = waitpid(-1, NULL, WNOHANG | __WALL)) > 0)
        ;
    return pid == 0;
}

static void kill_the_rest(pid_t group) {
    kill(-group, SIGKILL);
    for (uint64_t pause = MILLISECOND; has_children() && family_is_visible(); pause += pause < SECOND ? pause : 0) {
        struct relatives family = family_below(getpid());
        ARRAY_EACH (member, family.members)
            kill(*member, SIGKILL);
        ARRAY_FREE(family.members);
        clock_sleep(pause);
    }
}

void subreaper_fork(struct launch *launch, const char *scratch) {
    pid_t subreaper = getpid();
    sigset_t all, taken;
    sigfillset(&all);
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGTERM);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t first = fork();
    if (first == 0) {
        spawn_detach(subreaper, STDERR_FILENO);
        launch->first_pid = getpid();
        return;
    }
    if (first < 0) {
        dprintf(STDERR_FILENO, "hipshake: cannot start a process: %s\n", strerror(errno));
        _exit(3);
    }
    setpgid(first, first);
    prctl(PR_SET_NAME, "hipshake-reaper");
    file_close_descriptors(); /* a channel must close when its worker dies */
    wait_for_first(launch, first, &taken);
    kill_the_rest(first);
    if (*scratch)
        file_remove_tree(scratch);
    _exit(0);
}
