set(HIPSHAKE_RUNTIMES $ENV{HOME}/.cache/hipshake/runtimes CACHE PATH "Where scripts/test installs runtimes and headers")
pkg_search_module(SOFTGPU_TEST_MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)

add_library(softgpu_rig STATIC rig.c gpu.c gpu_load.c)
target_link_libraries(softgpu_rig PUBLIC base PkgConfig::CMOCKA PkgConfig::SOFTGPU_TEST_MSGPACK)

foreach(name settings memory work trouble)
  hipshake_test(softgpu_${name} unit SOURCES ${name}.c LIBRARIES softgpu_rig softgpu_settings softgpu)
endforeach()

add_library(softgpu_future_hip MODULE future_hip.c)
add_dependencies(test_softgpu_settings softgpu_future_hip)
target_compile_definitions(test_softgpu_settings PRIVATE FUTURE_HIP="$<TARGET_FILE:softgpu_future_hip>")

hipshake_test(softgpu_cache hip SOURCES cache.c LIBRARIES softgpu_rig ${CMAKE_DL_LIBS})
add_dependencies(test_softgpu_cache softgpu)

# The ABI test takes its list of constants from our headers, so that none can be forgotten.
set(constants "")
foreach(header ${PROJECT_SOURCE_DIR}/softgpu/hsa_types.h ${PROJECT_SOURCE_DIR}/softgpu/comgr.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} lines REGEX "^ +[A-Z0-9_]+ = ")
  list(TRANSFORM lines REPLACE "^ +([A-Z0-9_]+) = .*" "VALUE(\\1),\n")
  string(APPEND constants ${lines})
endforeach()
file(CONFIGURE OUTPUT abi_constants.inc CONTENT "${constants}")

set(vendor_headers ${HIPSHAKE_RUNTIMES}/hip-6.3.3/include)
if(EXISTS ${vendor_headers}/hsa/hsa.h)
  hipshake_test(softgpu_abi hip SOURCES abi.c abi_ours.c)
  target_include_directories(test_softgpu_abi SYSTEM PRIVATE ${vendor_headers} ${CMAKE_CURRENT_BINARY_DIR})
else()
  add_test(NAME softgpu_abi COMMAND sh -c "echo '${vendor_headers} is missing. scripts/test installs it.'; exit 1")
  set_tests_properties(softgpu_abi PROPERTIES LABELS hip)
endif()
