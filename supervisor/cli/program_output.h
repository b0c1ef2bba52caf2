/* Checks the file that a command is to write a program to, before the command does its work. */
#pragma once

#include "lib/base/error.h"

/* The file must be new, empty, or a plain file with another program than `input`, which may be null. */
bool program_output_check(const char *output, const char *input, struct error *error);
