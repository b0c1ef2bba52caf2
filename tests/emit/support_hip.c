#define __HIP_PLATFORM_AMD__
#define TYPES "repro/emit/support/hip_types.h"
#define CALLS "repro/emit/support/hip_calls.h"
#include "tests/emit/support.h"

#include "repro/emit/support/hip_reset.h"

void set_up(void);

extern const struct process {
    void (*run)(void);
    int first_thread, threads;
} all_processes[];

#include "repro/emit/support/main.h"
