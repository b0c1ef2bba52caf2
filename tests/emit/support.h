/* All of the support code, with stand-ins for what the emitter writes. Define TYPES and CALLS first. */
#include "repro/emit/support/includes.h"
#include TYPES

#define ONLY_PROCESS set_up
#define PROCESSES 2
#define THREADS 2
#define BARRIERS 1
#define CHECKS 1
#define CHANNELS                                                                                                       \
    {                                                                                                                  \
        .processes = { 0, 1 }                                                                                          \
    }
#define HANG_SECONDS 30
#define GRAN ((size_t)4096)

static const char kernel_source[] = "";

void set_variables(void);

#include "repro/emit/support/judging.h"

#include CALLS

#include "repro/emit/support/data.h"
#include "repro/emit/support/helpers.h"
#include "repro/emit/support/sections.h"
