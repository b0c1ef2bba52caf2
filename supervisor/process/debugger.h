/* A debugger follows only the loader that the kernel started, so it would miss every library of a root's loader that
 * took over later. It is given a copy of the program that names the root's loader. */
#pragma once

#include "supervisor/process/launcher.h"

#include <limits.h>

bool debugger_is_wrapper(const struct launcher *launcher);
/* In a child, before its exec: copies the program into `folder`, and replaces its path by the copy's. Links stand for
 * all that surrounds the original, so that the copy finds the same files. A script or a static program stays as it is.
 * `links` is the folder of struct root_links. On a failure errno is set. */
bool debugger_copy_program(char program[PATH_MAX], const char *links, const char *folder);
