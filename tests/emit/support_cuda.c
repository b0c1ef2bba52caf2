#define TYPES "repro/emit/support/cuda_types.h"
#define CALLS "repro/emit/support/cuda_calls.h"
#include "tests/emit/support.h"
