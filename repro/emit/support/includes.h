/* The C library's headers. */

#include <errno.h>
#include <pthread.h> /* with start_thread hold_range load_kernels allocate_verdicts */
#include <sched.h>   /* with meet_at */
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>   /* with start_process */
#include <sys/socket.h>  /* with socket_pairs */
#include <sys/syscall.h> /* with pause_now_and_then */
#include <sys/wait.h>
#include <time.h> /* with is_hung time_span pause_now_and_then */
#include <unistd.h>
