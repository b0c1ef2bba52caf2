/* A library that is only read, for its imports: one that softgpu has, and two that it lacks. */
int hsa_init(void);
int hsa_amd_future_one(void);
int hsa_amd_future_two(void);

int use_imports(void) {
    return hsa_init() + hsa_amd_future_one() + hsa_amd_future_two();
}
