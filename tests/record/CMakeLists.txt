# Without the runtime, the tests that need the application fail, and the rest still builds.
if(HIPSHAKE_GUEST_RUNTIME)
  real_folder(lld_folder ${HIPSHAKE_LLD})
  add_custom_command(OUTPUT application.o DEPENDS application.hip VERBATIM
    COMMAND ${HIPSHAKE_CLANG} -x hip -nogpuinc -nogpulib --offload-arch=gfx1030 -mcode-object-version=4 -B${lld_folder}
      -fhip-new-launch-api -O2 -fPIC -fno-plt -fno-exceptions -c ${CMAKE_CURRENT_SOURCE_DIR}/application.hip -o application.o)
  add_custom_command(OUTPUT application DEPENDS application.o VERBATIM
    COMMAND ${CMAKE_C_COMPILER} application.o ${HIPSHAKE_GUEST_RUNTIME} -Wl,--allow-shlib-undefined -pthread -ldl -o application)
  add_custom_target(hip_application ALL DEPENDS application)
  add_dependencies(test_cli_guests hip_application)
endif()

foreach(name calls findings)
  hipshake_test(record_${name} hip SOURCES ${name}.c ../cli/command.c LIBRARIES collector)
  add_dependencies(test_record_${name} hipshake guest)
  if(TARGET hip_application)
    add_dependencies(test_record_${name} hip_application)
  endif()
endforeach()
