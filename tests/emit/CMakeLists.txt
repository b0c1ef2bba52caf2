set(hip_headers ${HIPSHAKE_RUNTIMES}/hip-5.2.3/include)
set(cuda_headers ${HIPSHAKE_RUNTIMES}/cuda-headers/targets/x86_64-linux/include)

hipshake_test(emit_text unit SOURCES text.c LIBRARIES emit)
hipshake_test(emit_kernels unit SOURCES kernels.c)
hipshake_test(emit_forms hip SOURCES forms.c LIBRARIES emit)
target_compile_definitions(test_emit_forms PRIVATE TEST_CUDA_HEADERS="${cuda_headers}"
  TEST_HIP_HEADERS="${HIPSHAKE_RUNTIMES}/hip-7.2.4/include")
hipshake_test(emit_run hip SOURCES run.c ../cli/command.c LIBRARIES emit)
add_dependencies(test_emit_run hipshake)
target_compile_definitions(test_emit_run PRIVATE TEST_HIP_HEADERS="${hip_headers}" TEST_CUDA_HEADERS="${cuda_headers}"
  TEST_COMPILER="${CMAKE_C_COMPILER} $<$<BOOL:${HIPSHAKE_SANITIZE}>:-fsanitize=address,undefined>")

# The support code is otherwise only text, so these put it before the compiler and the linter.
foreach(vendor hip cuda)
  if(EXISTS ${${vendor}_headers})
    add_library(emit_support_${vendor} OBJECT support_${vendor}.c)
    target_include_directories(emit_support_${vendor} SYSTEM PRIVATE ${${vendor}_headers})
    target_compile_options(emit_support_${vendor} PRIVATE -Wno-unused-function -Wno-format-nonliteral)
  endif()
endforeach()

# Their files preload softgpu, which a sanitized one doesn't allow.
if(NOT HIPSHAKE_SANITIZE)
  set(styles ${CMAKE_CURRENT_SOURCE_DIR}/styles.sh ${PROJECT_BINARY_DIR})
  add_test(NAME emit_styles COMMAND ${styles})
  add_test(NAME emit_catch2 COMMAND ${styles} catch2_cases_pass_and_fail)
  set_tests_properties(emit_styles emit_catch2 PROPERTIES LABELS hip TIMEOUT 300)
endif()
