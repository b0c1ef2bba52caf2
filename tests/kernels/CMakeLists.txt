hipshake_test(kernels unit SOURCES kernels.c LIBRARIES kernels)
hipshake_test(images unit SOURCES images.c LIBRARIES kernel_images)
