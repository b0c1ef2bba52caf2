pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
find_library(HIPSHAKE_ZYDIS Zydis REQUIRED)

sources_in(sources . chaos oracles)
list(FILTER sources EXCLUDE REGEX "main\\.c$")
add_library(stress STATIC ${sources} preload/driver_events.c preload/loaded_runtime.c preload/refusals.c)
target_link_libraries(stress PUBLIC ipc runtime kernels Threads::Threads rt PRIVATE ${HIPSHAKE_ZYDIS} PkgConfig::XXHASH)
# --chaos tells places apart by the frames on the stack, so its hooks must stay functions of their own.
sources_in(sources chaos)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -fno-lto)

add_executable(hipshake-worker main.c)
target_link_libraries(hipshake-worker PRIVATE stress)
target_link_options(hipshake-worker PRIVATE ${HIPSHAKE_LTO_LINK})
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
hipshake_guest_library(hipshake-hooks preload/hook_audit.c)
foreach(name hipshake-redirect hipshake-root hipshake-hooks)
  target_compile_options(${name} PRIVATE -fno-builtin -fno-stack-protector)
  target_link_options(${name} PRIVATE -nostdlib "LINKER:--no-undefined")
endforeach()

hipshake_guest_library(hipshake-crash-handler preload/crash_handler.c)
target_sources(hipshake-crash-handler PRIVATE preload/driver_events.c preload/loaded_runtime.c preload/refusals.c
  preload/current_test.c preload/shared_file.c)
target_link_libraries(hipshake-crash-handler PRIVATE ${CMAKE_DL_LIBS})

hipshake_guest_library(hipshake-chaos preload/stalls.c)
target_sources(hipshake-chaos PRIVATE chaos/choice.c chaos/code.c chaos/hooks.c chaos/lock_order.c oracles/imports.c
  preload/shared_file.c ../lib/base/memory.c ../lib/base/random.c ../lib/base/text.c)
target_compile_definitions(hipshake-chaos PRIVATE XXH_INLINE_ALL)
target_compile_options(hipshake-chaos PRIVATE -fvisibility=hidden -ftls-model=initial-exec)
target_link_options(hipshake-chaos PRIVATE "LINKER:--no-undefined")
target_link_libraries(hipshake-chaos PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(hipshake-chaos program)

# The recorder reads calls by the operations' rows. Where the build has a sanitizer, it needs a copy of them without.
set(rows_for_guests program)
if(HIPSHAKE_SANITIZE OR HIPSHAKE_FUZZ)
  set(rows_for_guests guest_program)
  sources_in(sources ../lib/base ../lib/program ../lib/program/model ../lib/program/operations)
  add_library(guest_program STATIC ${sources})
  foreach(name decode frame functions observed)
    target_sources(guest_program PRIVATE ../lib/program/import/${name}.c)
  endforeach()
  target_compile_options(guest_program PRIVATE -fno-sanitize=all -O0 -g0)
endif()

hipshake_guest_library(hipshake-recorder preload/hooks.c)
target_sources(hipshake-recorder PRIVATE preload/kernel_words.c preload/peek.c preload/recorder.c preload/shared_file.c)
target_compile_definitions(hipshake-recorder PRIVATE XXH_INLINE_ALL)
target_compile_options(hipshake-recorder PRIVATE -ftls-model=initial-exec)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/preload/recorder.map)
target_link_options(hipshake-recorder PRIVATE "LINKER:--version-script=${exports},-Bsymbolic,--no-undefined,-z,now")
set_target_properties(hipshake-recorder PROPERTIES LINK_DEPENDS ${exports})
target_link_libraries(hipshake-recorder PRIVATE ${rows_for_guests} softgpu_msgpack Threads::Threads ${CMAKE_DL_LIBS})

add_dependencies(hipshake-worker hipshake-crash-handler hipshake-redirect hipshake-root hipshake-hooks hipshake-recorder
  hipshake-chaos)
