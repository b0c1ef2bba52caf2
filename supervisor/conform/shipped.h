/* The programs of corpus/conform/, built into the command so that it needs no checkout. */
#pragma once

struct shipped_case {
    const char *name; /* "unmap/twice" */
    const char *text;
};

/* In the order of their names, and then one of zeros. */
extern const struct shipped_case shipped_cases[];
