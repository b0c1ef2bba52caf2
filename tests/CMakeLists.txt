pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# hipshake_test(NAME LABEL SOURCES ... LIBRARIES ... [EACH ARGUMENT...]): one cmocka program, run once or with each argument.
# LABEL is `unit` for pure code, and `hip` for a test that needs the HIP releases that scripts/test installs.
function(hipshake_test name label)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES;EACH" ${ARGN})
  add_executable(test_${name} ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE PkgConfig::CMOCKA base ${TEST_LIBRARIES})
  target_compile_definitions(test_${name} PRIVATE
    TEST_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TEST_BUILD_DIR="${PROJECT_BINARY_DIR}" TEST_HELPERS_DIR="${HIPSHAKE_HELPERS}")
  if(NOT TEST_EACH)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300)
  endif()
  foreach(argument ${TEST_EACH})
    add_test(NAME ${name}_${argument} COMMAND test_${name} ${argument})
    set_tests_properties(${name}_${argument} PROPERTIES LABELS ${label} TIMEOUT 300)
  endforeach()
endfunction()

# script_test(NAME LABEL SCRIPT): a script that is given the build folder. See install/common.sh.
function(script_test name label script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300)
endfunction()

script_test(released hip released/released.sh)
script_test(structure unit structure.sh)
script_test(json_keys unit json/keys.sh)

foreach(folder base kernels program journal runtime softgpu collector log report coverage triage import search chaos emit bundle cli record install pinned docs bench)
  add_subdirectory(${folder})
endforeach()
