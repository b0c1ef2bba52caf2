#include "lib/base/variable.h"

#include "lib/base/text.h"

#include <stdlib.h>

void variable_put_first(const char *name, const char *item, const char *separator) {
    struct text list = {0};
    const char *rest = getenv(name) ?: "";
    text_print(&list, "%s%s%s", item, *rest ? separator : "", rest);
    setenv(name, text_string(&list), 1);
    text_free(&list);
}
