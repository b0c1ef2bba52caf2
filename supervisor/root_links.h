/* Lets a process use the libraries of a root (supervisor/root.h). The loader is given one folder, which holds a link to
 * each library that the root is to provide. This machine provides the rest. */
#pragma once

#include "base/error.h"
#include "stress/stage.h"

/* Fills in `root` for the runtime's library, and leaves it empty if that lies in no root. */
bool root_links_make(const char *library, struct root_links *root, struct error *error);
/* In a child that is about to run `program`, one of our own. Adds the words that go before the program's arguments to
 * `words`, which has room for ROOT_LINKS_WORDS, and returns their number. They last until the exec. */
size_t root_links_command(const struct root_links *root, const char *program, char **words);
enum { ROOT_LINKS_WORDS = 4 };
