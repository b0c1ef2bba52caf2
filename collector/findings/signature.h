/* A signature identifies a bug, and is the same for every hit of it. Ids and fields are stored in users' known lists,
 * so a change to what goes into a field needs a new SIGNATURE_FORMAT. */
#pragma once

#include "lib/base/text.h"

enum { SIGNATURE_FORMAT = 1, SIGNATURE_ID_LENGTH = 12 };

enum signature_field {
    FIELD_KIND,
    FIELD_REASON,
    FIELD_RULE,
    FIELD_OP,
    FIELD_PHASE,
    FIELD_INJECTED,
    FIELD_SITE,
    FIELD_TEST,
    FIELD_COUNT
};

/* A field that doesn't apply is empty. None holds a space. */
struct signature {
    char fields[FIELD_COUNT][128];
};

struct signature_id {
    char text[SIGNATURE_ID_LENGTH + 1];
};

const char *signature_field_name(enum signature_field field);
bool signature_is_kind(const char *kind);
void signature_set(struct signature *signature, enum signature_field field, const char *value);
bool signature_has(const struct signature *signature, enum signature_field field, const char *value);
struct signature_id signature_id(const struct signature *signature);
/* "kind=crash reason=SIGSEGV op=unmap ...": what the id is a hash of. */
void signature_print_fields(const struct signature *signature, struct text *text);
/* "SIGSEGV in unmap at ...". Summaries and the names of JUnit cases have this text, so it must not change. */
void signature_print(const struct signature *signature, struct text *text);
