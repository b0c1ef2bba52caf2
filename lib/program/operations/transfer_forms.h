/* How a kernel of the program's own module is launched, as parts of forms. Streams and graphs share them. */
#pragma once

#define TRANSFER_PARAMETERS ARG_DST, ARG_SRC, ARG_SIZE, ARG_FUNCTION, ARG_COMPILED
#define WITH_ARGUMENTS "transfer_arguments(&@transfer_list, $dst, $src, $size) ?: "
/* lib/kernels/source.h fixes the shape. */
#define GROUPS "8"
#define GROUP_SIZE "256"
#define DIM3_SHAPE(at)                                                                                                 \
    at "gridDim.x = " GROUPS ", " at "gridDim.y = 1, " at "gridDim.z = 1, " at "blockDim.x = " GROUP_SIZE ", " at      \
       "blockDim.y = 1, " at "blockDim.z = 1"
#define PLAIN_GRID ".gridDimX = " GROUPS ", .gridDimY = 1, .gridDimZ = 1"
#define PLAIN_SHAPE PLAIN_GRID ", .blockDimX = " GROUP_SIZE ", .blockDimY = 1, .blockDimZ = 1"
