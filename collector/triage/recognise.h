/* Whether a worker's failure is the one that a log's finding tells of. Their signatures differ, since a log shows less,
 * so they are compared by their kind and their call (docs/reference/import.md). Pure. */
#pragma once

#include "collector/findings/signature.h"
#include "lib/program/operation.h"

#include <jansson.h>

/* Each is false unless `logged` is a finding with a trace. It may be null. */
bool recognise_hit(const json_t *logged, const struct signature *signature, enum operation_id op);
bool recognise_finding(const json_t *logged, const json_t *finding);
