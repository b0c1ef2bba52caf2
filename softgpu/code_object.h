/* Reads an AMD GPU code object: its image, its symbols, and its kernels' arguments. */
#pragma once

#include "base/memory.h"
#include "softgpu/hsa.h"
#include "softgpu/kernel.h"

/* A kernel's explicit arguments, and where the first of them lie among its argument bytes. */
struct code_signature {
    unsigned argument_count;
    struct range arguments[KERNEL_MAX_ARGUMENTS];
};

struct code_symbol {
    struct range place; /* in the loaded image */
    char *name;
    char *kernel_name; /* null for a variable */
    struct code_signature signature;
    const struct kernel *kernel; /* set by dispatch_learn, if softgpu knows it */
};

/* It owns the image and the names. All zeros is an empty one. */
struct code_object {
    unsigned char *image;
    ARRAY(struct code_symbol) symbols;
};

/* Keeps no pointer into `bytes`. On a failure the object stays empty. */
hsa_status_t code_object_load(struct code_object *object, unsigned gpu, const void *bytes, size_t size);
struct code_symbol *code_object_find(struct code_object *object, const char *name);
void code_object_unload(struct code_object *object);
