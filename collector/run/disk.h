/* How --disk is shared among the parts of a run folder (docs/reference/runs.md). What is over goes to the workers'
 * TMPDIR. */
#pragma once

#include "lib/base/units.h"

#include <sys/param.h>

#define DISK_DEFAULT GIB
#define DISK_LEAST (16 * MIB)
/* Held back while a run goes on, so that its last summary fits on a disk that has filled. */
#define DISK_RESERVE MIB

/* For each of the four files of lines. */
static inline uint64_t disk_for_lines(uint64_t disk) {
    return MIN(disk / 16, 32 * MIB);
}

/* For findings/, examples/ and errors/. */
static inline uint64_t disk_for_evidence(uint64_t disk) {
    return disk / 4;
}

static inline uint64_t disk_for_corpus(uint64_t disk) {
    return disk / 8;
}

/* An eighth of the disk is for summary.json, summary.txt and a temporary copy. The summary is written at every hit, so
 * the number of findings has a fixed limit too. */
static inline uint64_t disk_most_findings(uint64_t disk) {
    return MIN(disk / 8 / (16 * KIB), 500);
}

/* The tests of a user's command are in the summary too. */
static inline uint64_t disk_most_tests(uint64_t disk) {
    return MIN(disk / 8 / (2 * KIB), 10000);
}
