/* For each option that has a value: checks it, and stores it. The value must outlive the options. */
#pragma once

#include "supervisor/cli/options.h"

typedef bool option_taker(struct options *options, const char *value, struct error *error);

option_taker option_take_backend, option_take_bisect, option_take_calls, option_take_class, option_take_corpus,
    option_take_device, option_take_disk, option_take_engine, option_take_env, option_take_record_env,
    option_take_finding, option_take_format, option_take_hang_after, option_take_heap, option_take_inject,
    option_take_jitter, option_take_jobs, option_take_kernel_log, option_take_known, option_take_neighbours,
    option_take_out, option_take_output, option_take_profile, option_take_program, option_take_runs,
    option_take_runtime, option_take_runtimes, option_take_seed, option_take_shard, option_take_soft, option_take_start,
    option_take_target, option_take_threads, option_take_time, option_take_va_cap, option_take_vary, option_take_vram,
    option_take_workers, option_take_wrap;
