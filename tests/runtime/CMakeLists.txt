set(HIPSHAKE_RUNTIMES $ENV{HOME}/.cache/hipshake/runtimes CACHE PATH "Where scripts/test installs runtimes and headers")

# Only the plain build tests the three oldest releases, as in tests/releases.h.
set(releases 7.2.4 6.4.3 6.3.3)
if(NOT HIPSHAKE_SANITIZE)
  list(APPEND releases 6.1.0 6.0.2 5.2.3)
endif()

# A process is in one root at most, so each release is a test of its own.
foreach(name calls capabilities)
  hipshake_test(runtime_${name} hip SOURCES ${name}.c tested_runtime.c LIBRARIES runtime locate kernel_images ${CMAKE_DL_LIBS}
    EACH ${releases})
  add_dependencies(test_runtime_${name} softgpu hipshake-root)
endforeach()

pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)

# Without the vendor's header the test fails, and the rest still builds.
function(abi_test name source header folder)
  if(NOT EXISTS ${folder}/${header})
    add_test(NAME ${name} COMMAND sh -c "echo '${header} is missing. scripts/test installs it.'; exit 1")
    set_tests_properties(${name} PROPERTIES LABELS hip)
    return()
  endif()
  hipshake_test(${name} hip SOURCES ${source} signatures.c LIBRARIES PkgConfig::LIBDW)
  target_include_directories(test_${name} SYSTEM PRIVATE ${folder})
  target_compile_options(test_${name} PRIVATE -g)
  target_compile_definitions(test_${name} PRIVATE ${ARGN})
endfunction()

set(hip abi_hip.c hip/hip_runtime_api.h)
abi_test(abi_hip_5_2 ${hip} ${HIPSHAKE_RUNTIMES}/hip-5.2.3/include __HIP_PLATFORM_AMD__ RELEASE=502)
abi_test(abi_hip_7_2 ${hip} ${HIPSHAKE_RUNTIMES}/hip-7.2.4/include __HIP_PLATFORM_AMD__ RELEASE=702)
abi_test(abi_cuda abi_cuda.c cuda.h ${HIPSHAKE_RUNTIMES}/cuda-headers/targets/x86_64-linux/include)

hipshake_test(abi_forms hip SOURCES forms.c LIBRARIES runtime)
target_compile_definitions(test_abi_forms PRIVATE TEST_RUNTIMES="${HIPSHAKE_RUNTIMES}" TEST_COMPILER="${CMAKE_C_COMPILER}")

# The defects' C files are compiled and linted here. tests/bench/defect-files runs them.
if(NOT HIPSHAKE_SANITIZE AND EXISTS ${HIPSHAKE_RUNTIMES}/hip-7.2.4/include)
  file(GLOB defect_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/corpus/defects/*.c ${PROJECT_SOURCE_DIR}/corpus/defects/c/*.c)
  add_library(defect_files OBJECT ${defect_files})
  target_include_directories(defect_files SYSTEM PRIVATE ${HIPSHAKE_RUNTIMES}/hip-7.2.4/include
    ${HIPSHAKE_RUNTIMES}/cuda-headers/targets/x86_64-linux/include)
  target_compile_definitions(defect_files PRIVATE __HIP_PLATFORM_AMD__)
endif()
