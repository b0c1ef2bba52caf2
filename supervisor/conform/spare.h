/* Which cases are left out, so as to spare a GPU that others may share. */
#pragma once

#include "supervisor/campaign/campaign.h"
#include "supervisor/conform/case.h"

/* False if the case is left out. `why` then says what it would take to run it. */
bool spare_allows(const struct conform_case *item, const struct campaign_options *options, const struct target *target,
                  struct error *why);
