# softgpu is preloaded into users' programs, under any loader, so it depends on libc alone.
find_library(HIPSHAKE_MSGPACK NAMES libmsgpack-c.a libmsgpackc.a msgpack-c msgpackc REQUIRED)
find_path(HIPSHAKE_MSGPACK_HEADERS msgpack.h REQUIRED)
add_library(softgpu_msgpack INTERFACE)
target_include_directories(softgpu_msgpack SYSTEM INTERFACE ${HIPSHAKE_MSGPACK_HEADERS})
target_link_libraries(softgpu_msgpack INTERFACE ${HIPSHAKE_MSGPACK})
set_property(GLOBAL APPEND PROPERTY HIPSHAKE_THIRD_PARTY ${HIPSHAKE_MSGPACK})

add_library(softgpu_settings STATIC settings.c)
target_link_libraries(softgpu_settings PUBLIC base)

function(softgpu_exports target script)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${script}")
  target_compile_definitions(${target} PRIVATE XXH_INLINE_ALL)
  set_target_properties(${target} PROPERTIES
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${script} LIBRARY_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})
endfunction()

# An empty library whose soname is the blank that comgr_loader.c fills in.
set(blank_length 1024)
string(REPEAT "@" ${blank_length} blank)
file(CONFIGURE OUTPUT comgr_blank.c CONTENT "const char softgpu_comgr_blank = 0;\n")
add_library(softgpu_comgr_blank SHARED ${CMAKE_CURRENT_BINARY_DIR}/comgr_blank.c)
set_target_properties(softgpu_comgr_blank PROPERTIES NO_SONAME ON)
target_link_options(softgpu_comgr_blank PRIVATE "LINKER:-soname,${blank}")

sources_in(sources .)
list(FILTER sources EXCLUDE REGEX "(settings|comgr_proxy)\\.c$")
add_library(softgpu SHARED ${sources})
softgpu_exports(softgpu exports.map)
set_target_properties(softgpu PROPERTIES OUTPUT_NAME hipshake-softgpu)
target_compile_definitions(softgpu PRIVATE COMGR_BLANK_LENGTH=${blank_length})
target_compile_options(softgpu PRIVATE -ftls-model=initial-exec -fno-semantic-interposition)
# Each packet takes a dozen small accesses through the page table.
set_source_files_properties(engine.c PROPERTIES COMPILE_OPTIONS -O3)
target_link_options(softgpu PRIVATE "LINKER:-Bsymbolic")
target_link_libraries(softgpu PRIVATE softgpu_settings base softgpu_msgpack Threads::Threads ${CMAKE_DL_LIBS})
# These define what libc's headers would wrap, and may run before a sanitizer has started.
set_source_files_properties(interpose_calls.c interpose_paths.c PROPERTIES
  COMPILE_OPTIONS "-U_FORTIFY_SOURCE;-fno-sanitize=all")

foreach(major 2 3)
  add_library(softgpu_comgr${major} MODULE comgr_proxy.c)
  softgpu_exports(softgpu_comgr${major} comgr_proxy.map)
  add_dependencies(softgpu_comgr${major} softgpu_comgr_blank)
  add_dependencies(softgpu softgpu_comgr${major})
  target_compile_definitions(softgpu_comgr${major} PRIVATE COMGR_MAJOR=${major})
  target_link_options(softgpu_comgr${major} PRIVATE "LINKER:-soname,libamd_comgr.so.${major}"
    "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:softgpu_comgr_blank>,--pop-state")
  target_link_libraries(softgpu_comgr${major} PRIVATE base ${CMAKE_DL_LIBS})
endforeach()
