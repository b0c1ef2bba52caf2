/* Trouble on request: --inject. Call these with no lock held, since they may never return. */
#pragma once

#include "softgpu/hsa.h"
#include "softgpu/settings.h"

/* `list` is the text of each --inject, joined by ';'. */
bool inject_configure(const char *list, uint64_t seed, struct error *error);
/* With the process's other threads gone, or not yet begun. */
void inject_reseed(uint64_t seed);

/* Comes before each step at that place. Anything but success means that the step must not be done. */
hsa_status_t inject_visit(enum softgpu_place place, unsigned gpu);
/* Comes after a step that wrote `size` bytes. If true, `bit` is the one among them to flip. */
bool inject_corruption(enum softgpu_place place, uint64_t size, uint64_t *bit);
