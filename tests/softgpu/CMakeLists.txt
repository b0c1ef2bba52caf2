set(HIPSHAKE_RUNTIMES $ENV{HOME}/.cache/hipshake/runtimes CACHE PATH "Where scripts/test installs runtimes and headers")
set(rocm ${HIPSHAKE_RUNTIMES}/hip-6.3.3)
if(NOT EXISTS ${rocm}/include/hsa/hsa.h)
  add_test(NAME softgpu COMMAND sh -c "echo '${rocm} is missing. scripts/test installs it.'; exit 1")
  set_tests_properties(softgpu PROPERTIES LABELS hip)
  return()
endif()

# With softgpu before ROCr among its libraries, a test needs no LD_PRELOAD.
add_library(softgpu_rig STATIC rig.c gpu.c gpu_load.c)
target_include_directories(softgpu_rig SYSTEM PUBLIC ${rocm}/include)
target_link_libraries(softgpu_rig PUBLIC base PkgConfig::CMOCKA softgpu_msgpack)
target_link_options(softgpu_rig INTERFACE "LINKER:--allow-shlib-undefined")

foreach(name settings memory work trouble driver)
  hipshake_test(softgpu_${name} hip SOURCES ${name}.c LIBRARIES softgpu_rig softgpu_settings)
  target_link_libraries(test_softgpu_${name} PRIVATE softgpu ${rocm}/lib/libhsa-runtime64.so)
endforeach()

hipshake_test(softgpu_cache hip SOURCES cache.c LIBRARIES softgpu_rig softgpu ${CMAKE_DL_LIBS})

# ROCr's headers are each release's own. Those of comgr and libdrm are 6.3.3's.
foreach(release 6.3.3 7.2.4)
  hipshake_test(softgpu_abi_${release} hip SOURCES abi.c)
  target_include_directories(test_softgpu_abi_${release} SYSTEM PRIVATE ${HIPSHAKE_RUNTIMES}/hip-${release}/include
    ${rocm}/include ${rocm}/include/libdrm ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
# The kernel's header asks for drm/drm.h, which Debian has only as libdrm's.
file(CONFIGURE OUTPUT drm/drm.h CONTENT "#include <libdrm/drm.h>\n")
