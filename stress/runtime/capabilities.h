/* Finds out what a runtime can do, by doing it. */
#pragma once

#include "stress/runtime/runtime.h"

/* SURVEY_KERNELS holds each kernel against its host version, with a planted bad word. */
void survey_run(struct runtime *runtime, struct survey *survey);

/* The image that the survey chose, for load_kernels. It lives as long as the process. Null on an error. */
const void *survey_kernel_image(enum backend backend, const struct survey *survey, struct error *error);
