/* How a row is written. A row starts its line, where the build finds it: see cmake/Rows.cmake. */
#pragma once

#include "lib/program/operation.h"

/* Each defines the row, and the constant OP_ID, ARG_ID, OBJECT_ID or RULE_ID. */
#define OPERATION(id) const struct operation operation_##id
#define PARAMETER(id) const struct parameter parameter_##id
#define OBJECT_KIND(id) const struct kind_info kind_##id
#define RULE(id) const struct rule rule_##id

/* clang-format off */

/* An operation's call of each vendor's: as one text, or as several of struct form. */
#define HIP(text) HIP_FORMS({text})
#define CUDA(text) CUDA_FORMS({text})
#define HIP_FORMS(...) .forms[VENDOR_HIP] = (const struct form[]){__VA_ARGS__, {0}}
#define CUDA_FORMS(...) .forms[VENDOR_CUDA] = (const struct form[]){__VA_ARGS__, {0}}
#define READ(text) {text, .only_read = true}
#define READ_AS(text, when, is) {text, when, is, .only_read = true}
#define BOTH(text) HIP(text), CUDA(text)

#define MOVES(...) .moves = (const struct row_move[]){__VA_ARGS__, {0}}
#define KEYWORDS(...) .keywords = (const struct keyword[]){__VA_ARGS__, {0}}

/* A form whose function takes the null stream for the per-thread one, and one that has no other. */
#define SPT(text) {text, ARG_NAMES_STREAM, true}
#define ONLY_PER_THREAD(text) {text, ARG_STREAM, STREAM_PER_THREAD}

/* Rulings. `by` is TESTS or HEADER, which are HIP's, or CUDA for NVIDIA's documentation. */
#define OK(by) {MUST_SUCCEED, BY_##by}
#define FAIL(by, status) {MUST_FAIL, BY_##by, status}
#define ANY {UNSPECIFIED}
#define UB {UNDEFINED}

/* clang-format on */

/* The statuses that rulings name. They are the same for both vendors. */
enum {
    EINV = 1,
    OOM = 2,
    EDEV = 101,
    EHANDLE = 400,
    ESTATE = 401,
    EENABLED = 704,
    EDISABLED = 705,
    ECAPTURE = 900,
    EUPDATE = 910
};
