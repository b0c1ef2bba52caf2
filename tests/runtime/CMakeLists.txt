set(HIPSHAKE_RUNTIMES $ENV{HOME}/.cache/hipshake/runtimes CACHE PATH "Where scripts/test installs runtimes and headers")

foreach(name calls survey)
  hipshake_test(runtime_${name} hip SOURCES ${name}.c subject.c LIBRARIES runtime kernel_images ${CMAKE_DL_LIBS})
  add_dependencies(test_runtime_${name} softgpu)
endforeach()

pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw)

# Without the vendor's header the test fails, and the rest still builds.
function(abi_test vendor header folder)
  find_path(HIPSHAKE_${vendor}_HEADERS ${header} HINTS ${folder})
  if(NOT HIPSHAKE_${vendor}_HEADERS)
    add_test(NAME abi_${vendor} COMMAND sh -c "echo '${header} is missing. scripts/test installs it.'; exit 1")
    set_tests_properties(abi_${vendor} PROPERTIES LABELS hip)
    return()
  endif()
  hipshake_test(abi_${vendor} hip SOURCES abi_${vendor}.c signatures.c LIBRARIES PkgConfig::LIBDW)
  target_include_directories(test_abi_${vendor} SYSTEM PRIVATE ${HIPSHAKE_${vendor}_HEADERS})
  target_compile_options(test_abi_${vendor} PRIVATE -g)
  target_compile_definitions(test_abi_${vendor} PRIVATE ${ARGN})
endfunction()

abi_test(hip hip/hip_runtime_api.h ${HIPSHAKE_RUNTIMES}/hip-5.2.3/include __HIP_PLATFORM_AMD__)
abi_test(cuda cuda.h ${HIPSHAKE_RUNTIMES}/cuda-headers/targets/x86_64-linux/include)
