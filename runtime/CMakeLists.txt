pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(runtime STATIC
  open.c companions.c shared.c vmm.c launch.c hip.c cuda.c soft.c
  survey.c probe.c probe_device.c probe_image.c probe_kernels.c probe_vmm.c hiprtc.c)
target_link_libraries(runtime PUBLIC base kernels PRIVATE kernel_images PkgConfig::XXHASH Threads::Threads ${CMAKE_DL_LIBS})

# For a library that goes into users' programs, and so can't need a sanitizer's runtime.
function(hipshake_guest_library name source)
  add_library(${name} MODULE ${source})
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})
endfunction()

hipshake_guest_library(hipshake-redirect redirect.c)
hipshake_guest_library(hipshake-root root_audit.c)
foreach(name hipshake-redirect hipshake-root)
  target_compile_options(${name} PRIVATE -fno-builtin -fno-stack-protector)
  target_link_options(${name} PRIVATE -nostdlib "LINKER:--no-undefined")
endforeach()
