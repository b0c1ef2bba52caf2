/* Why hipshake has no call of one of HIP's exported functions. */
#pragma once

struct function_reason {
    const char *title;    /* of the group */
    const char *text;     /* in whole sentences */
    const char *patterns; /* as the shell has them, with a space between two */
};

/* The first row that matches a name counts. The table ends with an empty row. */
extern const struct function_reason function_reasons[];

#define REASON_NO_OPERATION "No operation has it."

/* It is null if no pattern matches. Ask it only about a function that neither a form nor the worker calls. */
const struct function_reason *function_reason_find(const char *name);
