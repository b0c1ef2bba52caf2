/* What forms name besides functions: the vendors' structures and constants, and the values that one function of a form
 * passes to the next. They are declared here so that no vendor's package is needed to build. tests/runtime holds them
 * against the vendors' headers. */
#pragma once

#include "lib/program/operation.h"

#include <stddef.h>

struct vendor_member {
    const char *path; /* "location.id"; empty for a type that is a plain number */
    unsigned offset, size;
};

struct vendor_structure {
    const char *name;
    size_t size;
    const struct vendor_member *members; /* those that forms use, ending with an empty one */
    int before;                          /* if set, it is the layout of releases before this one */
    bool is_ours;                        /* a helper takes it, and no vendor has it */
};

struct vendor_constant {
    const char *name;
    uint64_t value;
};

struct vendor_temporary {
    const char *name;
    const char *c_types[VENDOR_COUNT];
    bool is_structure;
    /* An application's call may give an object here, besides its result. A program gets that one with this operation.
     */
    enum operation_id given_by;
    /* Or it may take an event here, which this operation records on its stream, before it or else after it. */
    enum operation_id recorded_by;
    bool is_before;
    const char *length; /* if it points to a list: the temporary that says how long that is */
};

/* Each ends with an empty row. */
extern const struct vendor_structure vendor_structures[];
extern const struct vendor_constant vendor_constants[];
extern const struct vendor_temporary vendor_temporaries[];

/* The first release in which a form may call one of HIP's functions, or 0 for any that can make the operation. */
int vendor_function_since(const char *symbol);
