/* The arguments of a form's functions as C. */
#pragma once

#include "repro/emit/writer.h"

/* What stands for one of a form's outputs. */
struct local {
    struct phrase text; /* empty until it is needed */
    bool is_value;      /* and not a variable, so it has no address */
    bool is_used;       /* otherwise than by being set */
};

struct call_printer {
    struct writer *writer;
    const struct wording *wording;
    const struct vendor_call *form;
    struct local *locals; /* one for each output */
};

/* Each of these first writes the declarations that it needs. */
void expressions_print(const struct call_printer *printer, const struct expression *expression, struct text *text);
/* Writes the statement that sets an output. */
void expressions_assign(const struct call_printer *printer, const struct expression *output, const char *value);
/* The name of a variable that holds the argument, for a function that takes it by address. */
struct phrase expressions_hold(const struct call_printer *printer, const struct expression *argument);
