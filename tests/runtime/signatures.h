/* Holding our declarations against a vendor's header. */
#pragma once

#include "stress/runtime/abi.h"
#include "stress/runtime/runtime.h"
#include "tests/test.h"

/* A member of `struct their_functions`, with the header's type. */
#define THEIR_MEMBER(name, symbol, ...) __typeof__(symbol) *name; /* NOLINT(bugprone-macro-parentheses) */

#define assert_same_field(ours, our_field, theirs, their_field)                                                        \
    (assert_int_equal(offsetof(ours, our_field), offsetof(theirs, their_field)),                                       \
     assert_int_equal(sizeof(((ours *)0)->our_field), sizeof(((theirs *)0)->their_field)))

/* C can't take a function type apart, so this reads the program's debugging information. It compares each member of
 * `struct our_functions` with its twin in `struct their_functions`: the number of parameters, the width of each and of
 * the result, and the size of what pointers point to. Returns how many functions it compared. */
size_t signatures_compare(void);
