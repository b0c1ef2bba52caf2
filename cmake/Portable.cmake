# For scripts/package: links every third-party library statically, so that nothing of ours can stand in for a library
# that the runtime under test, or a user's command, wants. pkg_check_modules leaves a target alone that already exists.

# portable_module(PREFIX NAME...): PkgConfig::PREFIX is those archives. A NAME can be choices: "new|old".
function(portable_module prefix)
  add_library(PkgConfig::${prefix} INTERFACE IMPORTED GLOBAL)
  foreach(name ${ARGN})
    string(REGEX REPLACE "[^|]+" "lib\\0.a" files ${name})
    string(REPLACE "|" ";" files ${files})
    string(MAKE_C_IDENTIFIER HIPSHAKE_STATIC_${name} archive)
    find_library(${archive} NAMES ${files} REQUIRED)
    target_link_libraries(PkgConfig::${prefix} INTERFACE ${${archive}})
    set_property(GLOBAL APPEND PROPERTY HIPSHAKE_THIRD_PARTY ${${archive}})
  endforeach()
endfunction()

portable_module(EXPAT expat)
portable_module(JANSSON jansson)
portable_module(LIBARCHIVE archive nettle lz4 zstd lzma bz2 z)
portable_module(LIBDW dw elf zstd lzma bz2 z)
portable_module(PCRE2 pcre2-8)
portable_module(XXHASH xxhash)
portable_module(ZLIB z)

add_link_options(-static-libgcc)

# Call it once the targets exist.
function(portable_finish)
  # One table in libarchive.a names every format, and so libxml2 and more.
  target_link_options(hipshake PRIVATE LINKER:--gc-sections)

  # Debian has no static Zydis, and no runtime uses it. Unlike an RPATH, a RUNPATH isn't passed on to the runtime.
  get_filename_component(zydis ${HIPSHAKE_ZYDIS} REALPATH)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${zydis} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${zydis} has no soname")
  endif()
  install(FILES ${zydis} DESTINATION libexec/hipshake/lib RENAME ${CMAKE_MATCH_1})
  foreach(engine hipshake-worker ${HIPSHAKE_ENGINES})
    set_target_properties(${engine} PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
    target_link_options(${engine} PRIVATE LINKER:--enable-new-dtags,--gc-sections)
  endforeach()

  get_property(files GLOBAL PROPERTY HIPSHAKE_THIRD_PARTY)
  foreach(archive libstdc++.a libgcc.a)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${archive}
      OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    list(APPEND files ${path})
  endforeach()
  list(APPEND files ${zydis} ${HIPSHAKE_LIBFUZZER} ${HIPSHAKE_AFL_RUNTIME})
  list(FILTER files EXCLUDE REGEX "-NOTFOUND$")
  list(JOIN files "\n" lines)
  file(WRITE ${PROJECT_BINARY_DIR}/third-party.txt "${lines}\n")
endfunction()
