cmake_minimum_required(VERSION 3.18)
project(hipshake VERSION 0.1.0 LANGUAGES C)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "hipshake runs on Linux only")
endif()

option(HIPSHAKE_TESTS "Build the tests (needs cmocka)" OFF)
option(HIPSHAKE_WERROR "Treat compiler warnings as errors" OFF)
set(HIPSHAKE_SANITIZE OFF CACHE STRING "ON builds with ASan and UBSan, and `thread` with ThreadSanitizer")
option(HIPSHAKE_FUZZ "Build the parsers' fuzzers, with ASan and UBSan (needs clang; see fuzz/parsers/run)" OFF)
option(HIPSHAKE_PORTABLE "Depend on glibc alone (see scripts/package)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # assertions stay on
set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fno-semantic-interposition) # or no exported function could be inlined
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE HIPSHAKE_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 -Wno-missing-field-initializers)
include_directories(${PROJECT_SOURCE_DIR})
if(HIPSHAKE_WERROR)
  add_compile_options(-Werror)
endif()
if(HIPSHAKE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(HIPSHAKE_SANITIZE OR HIPSHAKE_FUZZ)
  set(sanitizers address,undefined)
  if(HIPSHAKE_SANITIZE STREQUAL "thread")
    set(sanitizers thread)
  endif()
  # A sanitizer's report needs only line tables, and these levels build much faster than -O2 -g.
  add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=undefined -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${sanitizers})
endif()

# Around each call the worker runs many small functions, in caches that the runtime has just emptied. So GCC optimises
# it across files. The objects hold plain code too, which all else links, since that is much quicker.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_BUILD_TYPE MATCHES "^Rel" AND NOT HIPSHAKE_SANITIZE)
  set(HIPSHAKE_LTO_COMPILE -flto -ffat-lto-objects)
  set(HIPSHAKE_LTO_LINK -flto -flto-partition=one)
  add_link_options(-fno-lto)
endif()

# The worker and softgpu's libraries stand here, where the command looks for them.
set(HIPSHAKE_HELPERS ${PROJECT_BINARY_DIR}/libexec/hipshake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
if(HIPSHAKE_PORTABLE)
  include(cmake/Portable.cmake)
endif()

# sources_in(VARIABLE FOLDER...): the C files of those folders, so that a new file needs no line here.
function(sources_in variable)
  list(TRANSFORM ARGN APPEND "/*.c")
  file(GLOB found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

include(cmake/Rows.cmake)

foreach(folder lib/base lib/kernels lib/program lib/ipc lib/locate softgpu stress/runtime stress fuzz collector
    repro/bundle repro/emit repro/search supervisor supervisor/conform supervisor/verdict supervisor/cli)
  add_subdirectory(${folder})
endforeach()

foreach(library base program ipc runtime stress)
  target_compile_options(${library} PRIVATE ${HIPSHAKE_LTO_COMPILE})
endforeach()

include(cmake/Install.cmake)
if(HIPSHAKE_PORTABLE)
  portable_finish()
endif()

if(HIPSHAKE_FUZZ OR HIPSHAKE_TESTS)
  add_subdirectory(fuzz/parsers)
endif()

if(HIPSHAKE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
