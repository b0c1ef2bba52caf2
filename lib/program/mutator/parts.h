/* The shape of the programs that the mutator works on. They have calls and a schedule, and no loop or other process.
 * The first section is the prelude, which runs before the threads part, so that all of them may use its results. The
 * others are the threads. Every result has a name. */
#pragma once

#include "lib/program/edit.h"
#include "lib/program/schedule.h"

enum { MUTANT_CALLS = 96, MUTANT_THREADS = 4, PRELUDE = 0, PARTS = 1 + MUTANT_THREADS };

/* Where a call stands, or is to go. */
struct position {
    unsigned part;
    size_t index;
};

/* Takes as much of a program's first process as fits. It frees what `parts` held. `from` may be null, for no calls. */
void parts_read(struct program *parts, const struct program *from);
/* Makes a real program of the first `most` calls, with a barrier after the prelude. It frees what `program` held. */
void parts_join(struct program *program, const struct program *parts, unsigned most);

unsigned parts_count(const struct program *parts);
struct statement *parts_call(const struct program *parts, struct position position);
/* Moves to the last call before this position whose result a call here may use. False if there is none. */
bool parts_step_back(const struct program *parts, struct position *position);
/* The call that made a name which a call at this position may use; else null. */
const struct statement *parts_maker(const struct program *parts, struct position position, int name);
/* Inserts the call, and moves past it. Returns the name of its result, or NO_NAME. A full program stays as it is. */
int parts_insert(struct program *parts, struct position *position, struct statement call);

/* A table for edit_copy_call in which no name has an entry yet. The caller frees it. */
int *parts_new_names(const struct program *from);
/* Inserts a copy of a call, and enters the name of its result in the table. */
void parts_copy(struct program *parts, struct position *position, const struct program *from,
                const struct statement *call, int *names);
