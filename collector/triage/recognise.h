/* Whether a worker's failure is the one that a log's finding tells of, or a finding in a user's command. Their
 * signatures differ, since those show less. So they are compared by their kind and their call
 * (docs/reference/import.md and record.md). Pure. */
#pragma once

#include "collector/findings/signature.h"
#include "lib/program/operation.h"

#include <jansson.h>

/* Each is false unless `logged` is a finding with a trace, or in a command. It may be null. */
bool recognise_hit(const json_t *logged, const struct signature *signature, enum operation_id op);
bool recognise_finding(const json_t *logged, const json_t *finding);
/* False for a failure of a command's outside HIP's calls, which no program could show. */
bool recognise_is_possible(const json_t *finding);
