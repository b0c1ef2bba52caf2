pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(runtime STATIC
  open.c shared.c vmm.c launch.c hip.c cuda.c soft.c
  survey.c probe.c probe_device.c probe_image.c probe_kernels.c probe_vmm.c hiprtc.c)
target_link_libraries(runtime PUBLIC base kernels PRIVATE kernel_images PkgConfig::XXHASH Threads::Threads ${CMAKE_DL_LIBS})
