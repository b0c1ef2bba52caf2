/* The targets under AFL++, in persistent mode. Our own code isn't instrumented: this links afl-compiler-rt.o, does by
 * hand what afl-cc's macros expand to, and writes the feedback into AFL's map. */
#include "fuzz/harness.h"
#include "lib/base/file.h"

/* Objects that a program has tainted are never freed, so a new process takes over after so many inputs. */
enum { INPUTS_PER_PROCESS = 50000 };

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming): AFL's names
 */
extern unsigned char *__afl_area_ptr, *__afl_fuzz_ptr;
extern unsigned *__afl_fuzz_len;
int __afl_sharedmem_fuzzing = 1;
void __afl_manual_init(void);
int __afl_persistent_loop(unsigned count);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming) */

/* afl-fuzz looks for these in the file. */
__attribute__((used)) static const char *const volatile marks[] = {"##SIG_AFL_PERSISTENT##",
                                                                   "##SIG_AFL_DEFER_FORKSRV##"};

static void run_input(void) {
    static unsigned char unread[HARNESS_COUNTERS];
    struct text text = {0};
    struct error error;
    if (__afl_fuzz_ptr)
        harness_run(__afl_fuzz_ptr, *__afl_fuzz_len, __afl_area_ptr);
    else if (file_read("/dev/stdin", FUZZ_MAX_INPUT, &text, &error))
        harness_run(text.bytes, text.length, unread);
    text_free(&text);
}

/* A forked child can't use its parent's GPU, so the runtime starts in each child. */
int main(void) {
    harness_load();
    __afl_manual_init();
    harness_start();
    harness_take_over();
    while (__afl_persistent_loop(INPUTS_PER_PROCESS)) {
        run_input();
        if (harness_is_cluttered())
            break;
    }
    _Exit(0);
}
