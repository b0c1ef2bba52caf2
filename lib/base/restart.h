/* For a program that must change what the loader reads from the environment. */
#pragma once

#include "lib/base/error.h"

/* Starts this program again in this process, with the same arguments. It returns only if that fails. */
bool restart_program(struct error *error);
