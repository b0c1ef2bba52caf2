/* The statuses that mean the same to both vendors. */
#pragma once

enum {
    RUNTIME_OK = 0,
    RUNTIME_INVALID_VALUE = 1,
    RUNTIME_OUT_OF_MEMORY = 2,
    RUNTIME_NO_DEVICE = 100,
    RUNTIME_NOT_READY = 600,
    RUNTIME_LAUNCH_TIMEOUT = 702,
    RUNTIME_LAUNCH_FAILURE = 719,
    RUNTIME_NOT_SUPPORTED = 801, /* also for a call that the library doesn't export */
};
