/* A finding's title: one line that says what went wrong, and starts with the vendor's name for the call to blame.
 * It is for people, so its wording may change. Scripts and known lists go by the signature. Pure. */
#pragma once

#include "collector/findings/signature.h"
#include "lib/ipc/journal.h"
#include "lib/program/operation.h"

#include <jansson.h>

/* A crash's detail has these words if the signature's rule is that of an earlier call, and not of the call that
 * crashed. Stored summaries have them too, so they must not change. */
#define TITLE_HELD " was held"
#define TITLE_EARLIER_MISUSE " was called on the same object"

struct title {
    char text[640];
};

/* "hipMemUnmap crashes (SIGSEGV) on a null address". `detail` is what the finding says of one of its hits. */
struct title title_of(const struct signature *signature, const char *detail, enum vendor vendor);
/* "hipMemUnmap". If the runtime has no call for the operation, it returns the operation's own name. */
const char *title_name_call(enum operation_id op, enum vendor vendor);
const char *title_name_entry(const struct journal_entry *entry, enum vendor vendor);
/* The same for an operation as a summary names it. Any other name is returned as it is. */
const char *title_name_stored_call(const char *op, enum vendor vendor);
/* The vendor whose names a finding uses. In a merge, each finding has the backend of its own example. */
enum vendor title_vendor_of(const json_t *summary, const json_t *finding);

/* Gives a finding its `title` and its `api`, unless it has them. It reads `fields`, `detail`, `test`, `op` and `call`.
 */
void title_add_to_finding(json_t *finding, enum vendor vendor);
/* Does the same for each finding and each kernel log event of a summary, since earlier releases stored neither. */
void title_add_to_summary(json_t *summary);
