pkg_check_modules(SOFTGPU_ELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(SOFTGPU_XXHASH REQUIRED IMPORTED_TARGET libxxhash)
pkg_search_module(SOFTGPU_MSGPACK REQUIRED IMPORTED_TARGET msgpack-c msgpack)

add_library(softgpu_settings STATIC settings.c)
target_link_libraries(softgpu_settings PUBLIC base)

function(softgpu_exports target script)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${script}")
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

add_library(softgpu_comgr MODULE comgr_proxy.c)
softgpu_exports(softgpu_comgr comgr_proxy.map)
add_dependencies(softgpu_comgr softgpu_comgr_blank)
target_link_options(softgpu_comgr PRIVATE "LINKER:-soname,libamd_comgr.so.2"
  "LINKER:--push-state,--no-as-needed,$<TARGET_FILE:softgpu_comgr_blank>,--pop-state")
target_link_libraries(softgpu_comgr PRIVATE base PkgConfig::SOFTGPU_XXHASH ${CMAKE_DL_LIBS})

add_library(softgpu SHARED
  activity.c addresses.c allocations.c backing.c code_object.c comgr_loader.c copies.c dispatch.c elf_symbols.c
  engine.c executables.c facts.c fresh.c handlers.c handles.c imports.c inject.c kernel_builtins.c kernel_ours.c
  ledger.c machine.c page_table.c pins.c queues.c ranges.c report.c service.c signals.c startup.c status.c threads.c
  topology.c unsupported.c vmm.c)
softgpu_exports(softgpu exports.map)
add_dependencies(softgpu softgpu_comgr)
set_target_properties(softgpu PROPERTIES OUTPUT_NAME hsa-runtime64 SUFFIX .so.1)
target_compile_definitions(softgpu PRIVATE
  COMGR_BLANK_LENGTH=${blank_length} COMGR_PROXY_FILE="$<TARGET_FILE_NAME:softgpu_comgr>")
# Its threads outlive a dlclose. It must not depend on libstdc++ or libgcc_s, of which HIP may bring newer ones.
target_link_options(softgpu PRIVATE "LINKER:-z,nodelete" "LINKER:-Bsymbolic")
target_link_libraries(softgpu PRIVATE softgpu_settings base Threads::Threads ${CMAKE_DL_LIBS}
  PkgConfig::SOFTGPU_ELF PkgConfig::SOFTGPU_MSGPACK PkgConfig::SOFTGPU_XXHASH)
