/* Jansson refuses a string that isn't UTF-8, and paths and runtimes' messages can hold any bytes. */
#pragma once

#include <jansson.h>

/* Sets the field to the value made printable. One that is null or empty doesn't apply, and is left out. */
void json_set_text(json_t *object, const char *key, const char *value);
