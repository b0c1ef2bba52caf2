sources_in(sources . oracles)
list(FILTER sources EXCLUDE REGEX "main\\.c$")
add_library(stress STATIC ${sources} preload/driver_events.c preload/loaded_runtime.c preload/refusals.c)
target_link_libraries(stress PUBLIC ipc runtime kernels Threads::Threads rt)

add_executable(hipshake-worker main.c)
target_link_libraries(hipshake-worker PRIVATE stress)
set_target_properties(hipshake-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})

# For a library that goes into users' programs, and so can't need a sanitizer's runtime.
function(hipshake_guest_library name source)
  add_library(${name} MODULE ${source})
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})
endfunction()

hipshake_guest_library(hipshake-redirect preload/redirect.c)
hipshake_guest_library(hipshake-root preload/root_audit.c)
foreach(name hipshake-redirect hipshake-root)
  target_compile_options(${name} PRIVATE -fno-builtin -fno-stack-protector)
  target_link_options(${name} PRIVATE -nostdlib "LINKER:--no-undefined")
endforeach()

hipshake_guest_library(hipshake-crash-handler preload/crash_handler.c)
target_sources(hipshake-crash-handler PRIVATE preload/driver_events.c preload/loaded_runtime.c preload/refusals.c)
target_link_libraries(hipshake-crash-handler PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(hipshake-worker hipshake-crash-handler hipshake-redirect hipshake-root)
