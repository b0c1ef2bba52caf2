/* Takes from C text only what a file needs, so that nothing in it is unused. The texts are those in support/.
 *
 * A text is cut at its blank lines, and each piece defines one name. A piece is taken if the file, or a piece that was
 * taken, mentions that name; a piece of #includes always is. If two pieces define one name, it means the first.
 *
 * A line that ends in the comment "with A B" is taken only if A or B is, and one that ends in "without A B" only if
 * neither is. A name that no piece defines counts as taken if the file mentions it. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/text.h"

struct library_piece {
    char *text;
    char name[64];
    bool is_taken, is_verbatim;
};

/* All zeros is an empty one. It copies what it is given. */
struct library {
    ARRAY(struct library_piece) pieces;
};

void library_add(struct library *library, const char *text);
/* A part of the file itself, which is taken as it is. */
void library_add_verbatim(struct library *library, const char *text);
/* Makes the name count as taken, with no text. */
void library_define(struct library *library, const char *name);
void library_take(struct library *library, const char *name);
/* Takes all that is needed, and adds it to the text in the order in which it was given. */
void library_print(struct library *library, struct text *text);
void library_free(struct library *library);

struct library_pair {
    const char *from, *to;
};

/* Adds the code with those names changed. Comments and strings stay as they are. */
void library_rename(const char *code, const struct library_pair *pairs, size_t count, struct text *text);

/* Whether the code has that name, outside its comments and strings. */
bool library_mentions(const char *code, const char *name);

extern const char support_includes[], support_judging[], support_data[], support_sections[], support_main[];
extern const char support_hip_types[], support_hip_calls[], support_cuda_types[], support_cuda_calls[];
extern const char support_helpers[], support_hip_reset[];
extern const char support_kernels[], support_ptx[];
extern const char support_minimal[], support_minimal_hip[], support_minimal_cuda[], support_minimal_kernels[];
extern const char support_minimal_top[], support_minimal_code[], support_probe[];
