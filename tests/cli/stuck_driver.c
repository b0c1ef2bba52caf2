/* Preloaded into hipshake itself, it writes an S to the file `events` for each process that is started, and a K for
 * each SIGKILL that is sent to one. While there is a file `stuck`, a SIGKILL has no effect, as on a process that is
 * stuck in a GPU's driver. It must come first in LD_PRELOAD, and leaves only the rest of that list to hipshake's
 * children. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void note(char event) {
    int file = open("events", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0 || write(file, &event, 1) != 1)
        abort();
    close(file);
}

static void note_start(void) {
    note('S');
}

__attribute__((constructor)) static void begin(void) {
    const char *list = getenv("LD_PRELOAD");
    if (list)
        setenv("LD_PRELOAD", strchrnul(list, ':') + (strchr(list, ':') != NULL), 1);
    pthread_atfork(note_start, NULL, NULL);
}

__attribute__((visibility("default"))) int kill(pid_t pid, int sig) {
    if (sig == SIGKILL && syscall(SYS_kill, pid, 0) == 0) {
        note('K');
        if (access("stuck", F_OK) == 0)
            return 0;
    }
    return (int)syscall(SYS_kill, pid, sig);
}
