/* A library whose coverage lines.c measures. That test knows the numbers of these lines. */

static int sample_twice(int value) {
    return 2 * value;
}

int sample_sign(int value) {
    if (value < 0)
        return -1;
    return sample_twice(value) > 0;
}

int sample_unused(int value) {
    return value + 1;
}
