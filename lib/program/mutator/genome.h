/* A program in the form that is easy to change: one list of calls, each naming earlier ones by an id that stays the
 * same wherever they move. Loops, timing and other processes have no place in it. */
#pragma once

#include "lib/program/program.h"

enum { MAX_GENES = 96, GENOME_THREADS = 4 };
/* In place of a thread: the call is made before the threads part, so all of them may use its result. */
enum { PRELUDE = -1 };

struct allele {
    bool given;
    unsigned char field;
    uint32_t source; /* the id of the call whose result is added, or 0 */
    int64_t number, grans;
    bool has_second; /* a list's second item */
    int32_t second;
};

struct gene {
    enum operation_id op;
    uint32_t id;
    int thread;
    bool null_output;
    struct allele arguments[MAX_ARGUMENTS]; /* in the order of the operation's parameters */
};

/* Set `count` and `last_id` to 0 for an empty one. */
struct genome {
    unsigned count;
    uint32_t last_id;
    struct gene genes[MAX_GENES];
};

/* Takes as much of the program's first process as fits. */
void genome_read(struct genome *genome, const struct program *program);
/* Adds the program's text, header and all. Every name must be valid: see genome_can_use. */
void genome_print(const struct genome *genome, struct text *text);

/* Null if the operation has no such parameter. */
struct allele *gene_argument(const struct gene *gene, enum parameter_id parameter);
/* The index of the gene with that id, or -1. */
int genome_find(const struct genome *genome, uint32_t id);
/* Whether a call of `thread` at `position` may name the result of the gene at `source`. */
bool genome_can_use(const struct genome *genome, unsigned position, int thread, int source);
/* Gives it a new id. False if the genome is full. */
bool genome_insert(struct genome *genome, unsigned position, const struct gene *gene);
void genome_remove(struct genome *genome, unsigned position);
