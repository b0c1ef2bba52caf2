add_library(kernels STATIC pattern.c)

include(${PROJECT_SOURCE_DIR}/cmake/KernelImages.cmake)
generate_kernel_images(image_data.c ${CMAKE_CURRENT_SOURCE_DIR}/source.h)
add_library(kernel_images STATIC images.c image_data.c)
