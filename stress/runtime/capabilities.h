/* Finds out what a runtime can do, by doing it. */
#pragma once

#include "stress/runtime/runtime.h"

/* CAPABILITY_KERNELS holds each kernel against its host version, with a planted bad word. */
void capabilities_probe(struct runtime *runtime, struct capabilities *capabilities);

/* The image that the probe chose, for load_kernels. It lives as long as the process. Null on an error. */
const void *capabilities_kernel_image(enum backend backend, const struct capabilities *capabilities,
                                      struct error *error);
