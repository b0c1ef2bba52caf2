/* Drives softgpu through AMD's ROCr. softgpu reads its settings once, and ROCr dies of a fault, so each scenario runs
 * in a child process, where a failed assertion aborts. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/units.h"
#include "softgpu/observer.h"
#include "tests/test.h"

#include <hsa/hsa_ext_amd.h>
#include <sys/types.h>

#define PAGE (4 * KIB)
#define assert_ok(status) assert_int_equal(status, HSA_STATUS_SUCCESS)

extern const struct softgpu_observer softgpu_observer;

/* The values of softgpu's variables. Null leaves one unset. */
struct rig_settings {
    const char *shape, *inject, *seed, *shared;
};

struct rig_child {
    pid_t id;
    int log_file;
    int status; /* as a shell gives it: 128 + N for signal N */
    char log[8192];
};

/* Forks a child with those settings and its stderr in the log. It exits with 0 if `body` returns. */
struct rig_child rig_start(void (*body)(void), struct rig_settings settings);
void rig_wait(struct rig_child *child);
/* Both, and fails unless the child ends with that status. */
struct rig_child rig_run(void (*body)(void), struct rig_settings settings, int status);
/* In a child: returns once its own log holds the text. */
void rig_await_log(const char *text);

/* A test whose body runs in a child, after hsa_init. The arguments are those of a rig_settings. */
#define SCENARIO(name, ...)                                                                                            \
    static void name##_body(void);                                                                                     \
    static void name##_child(void) {                                                                                   \
        assert_ok(hsa_init());                                                                                         \
        name##_body();                                                                                                 \
    }                                                                                                                  \
    TEST(name) {                                                                                                       \
        rig_run(name##_child, (struct rig_settings){__VA_ARGS__}, 0);                                                  \
    }                                                                                                                  \
    static void name##_body(void)
