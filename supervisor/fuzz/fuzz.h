/* A fuzzing campaign: keeps an engine's jobs running past their crashes, for the time given. */
#pragma once

#include "supervisor/campaign/campaign.h"
#include "supervisor/fuzz/fuzz_engine.h"

/* Why a campaign stops that has not measured its whole corpus. */
#define FUZZ_OUT_OF_TIME "--time is up"

/* Adds `fuzz` to the summary. Unless it returns EXIT_NOTHING_NEW, nothing was started. */
enum exit_status fuzz_run(struct campaign *campaign, const struct fuzz_options *options, struct error *error);
