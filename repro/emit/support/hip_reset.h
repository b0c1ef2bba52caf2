/* A reset ends the file's own kernels and verdicts too. */
static status_t reset_device(void) {
    current_kernels = NULL;   /* with load_kernels */
    loaded_modules[0] = NULL; /* with load_kernels */
    check_verdicts = NULL;    /* with allocate_verdicts */
    return hipDeviceReset();
}
