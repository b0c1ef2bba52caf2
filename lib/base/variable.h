/* Lists in this process's environment, such as LD_PRELOAD. */
#pragma once

void variable_put_first(const char *name, const char *item, const char *separator);
