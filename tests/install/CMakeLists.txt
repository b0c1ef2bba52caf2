# install_test(NAME LABEL): the script NAME.sh, in a folder of its own.
function(install_test name label)
  add_test(NAME install_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(install_${name} PROPERTIES LABELS ${label} TIMEOUT 300)
endfunction()

install_test(help unit)
install_test(install-runtime unit)
install_test(installed hip)
# It runs gdb and valgrind, which can't load a sanitized softgpu.
if(NOT HIPSHAKE_SANITIZE)
  install_test(roots hip)
endif()
