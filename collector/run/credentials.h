/* Finds credentials in text by their form, or by the label before them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `start` points into the text that is searched. */
typedef void credential_taker(void *context, const char *start, size_t length);

/* The text may hold zero bytes, and has one after its end. */
void credentials_find(const char *text, size_t length, credential_taker *take, void *context);
/* Whether this word is an option, such as --api-key, whose next word is a credential. */
bool credentials_follow_option(const char *word, const char *next);
