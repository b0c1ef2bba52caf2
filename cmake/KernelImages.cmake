# Compiles the kernels' source for each GPU with clang alone: no ROCm or CUDA installation is used.

set(clang_names clang)
set(lld_names lld)
foreach(version RANGE 30 13 -1)
  list(APPEND clang_names clang-${version})
  list(APPEND lld_names lld-${version})
endforeach()

function(real_folder result program)
  get_filename_component(path ${program} REALPATH)
  get_filename_component(folder ${path} DIRECTORY)
  set(${result} ${folder} PARENT_SCOPE)
endfunction()

find_program(HIPSHAKE_CLANG NAMES ${clang_names} DOC "The clang, 13 or later, that compiles the kernels")
if(NOT HIPSHAKE_CLANG)
  message(FATAL_ERROR "The kernels need clang 13 or later. Run scripts/build, or set HIPSHAKE_CLANG.")
endif()
real_folder(clang_folder ${HIPSHAKE_CLANG})
find_program(HIPSHAKE_LLD NAMES ${lld_names} HINTS ${clang_folder} DOC "The lld that links AMD code objects")
if(NOT HIPSHAKE_LLD)
  message(FATAL_ERROR "The kernels need lld. Run scripts/build, or set HIPSHAKE_LLD.")
endif()
real_folder(lld_folder ${HIPSHAKE_LLD})

# Version 4 is the one that every HIP from 5.2 to 7 loads. A target with no features runs with any sramecc and xnack.
set(amd_flags -x hip --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -mcode-object-version=4 -O2)
# A CUDA installation would raise the PTX version above what old drivers read, so clang is shown none.
set(ptx_flags -x cuda --cuda-device-only --cuda-gpu-arch=sm_50 --cuda-path=${CMAKE_CURRENT_BINARY_DIR}/no-cuda
  -nocudainc -nocudalib -O2 -S)
set(HIPSHAKE_PTX_FLAGS ${ptx_flags} CACHE INTERNAL "")

# On gfx1200 and gfx1201, code must wait after a vector instruction has read a scalar register that is then written
# (llvm-project#100067). An older clang leaves those waits out, so there the runtime's own compiler makes the kernels.
function(compiles_safely result target source)
  set(mode -fsyntax-only)
  if(target MATCHES "^gfx120")
    set(mode -S -o -)
  endif()
  execute_process(COMMAND ${HIPSHAKE_CLANG} ${amd_flags} --offload-arch=${target} ${mode} ${source}
    RESULT_VARIABLE failed OUTPUT_VARIABLE assembly ERROR_VARIABLE complaint)
  set(complaint "${complaint}" PARENT_SCOPE)
  if(failed OR (target MATCHES "^gfx120" AND NOT assembly MATCHES "s_wait_alu"))
    set(${result} FALSE PARENT_SCOPE)
  else()
    set(${result} TRUE PARENT_SCOPE)
  endif()
endfunction()

# The processors from gfx900 on. LLVM can list one before clang accepts it.
function(list_amd_targets result source)
  execute_process(COMMAND ${HIPSHAKE_CLANG} --target=amdgcn-amd-amdhsa -nogpulib --print-supported-cpus
    OUTPUT_VARIABLE listing ERROR_VARIABLE listing)
  string(REGEX MATCHALL "gfx(9|[1-9][0-9])[0-9][0-9a-f]\n" lines "${listing}")
  set(targets)
  foreach(line ${lines})
    string(STRIP ${line} target)
    compiles_safely(is_safe ${target} ${source})
    if(is_safe)
      list(APPEND targets ${target})
    endif()
  endforeach()
  if(NOT targets)
    message(FATAL_ERROR "${HIPSHAKE_CLANG} compiles for no AMD GPU. Set HIPSHAKE_CLANG to clang 13 or later.\n${complaint}")
  endif()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Generates `output`, a C file that defines the data of lib/kernels/images.h.
function(generate_kernel_images output source)
  if(NOT HIPSHAKE_AMD_TARGETS_CHECKED_WITH STREQUAL HIPSHAKE_CLANG)
    list_amd_targets(targets ${source})
    set(HIPSHAKE_AMD_TARGETS ${targets} CACHE INTERNAL "")
    set(HIPSHAKE_AMD_TARGETS_CHECKED_WITH ${HIPSHAKE_CLANG} CACHE INTERNAL "")
    list(JOIN targets " " names)
    message(STATUS "Prebuilt AMD kernels: ${names}")
  endif()

  set(images kernels.ptx)
  add_custom_command(OUTPUT kernels.ptx DEPENDS ${source} VERBATIM
    COMMAND ${HIPSHAKE_CLANG} ${ptx_flags} ${source} -o kernels.ptx)
  foreach(target ${HIPSHAKE_AMD_TARGETS})
    list(APPEND images ${target}.co)
    add_custom_command(OUTPUT ${target}.co DEPENDS ${source} VERBATIM
      COMMAND ${HIPSHAKE_CLANG} ${amd_flags} -B${lld_folder} --offload-arch=${target} ${source} -o ${target}.co)
  endforeach()

  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
  list(JOIN HIPSHAKE_AMD_TARGETS "," targets)
  add_custom_command(OUTPUT ${output} DEPENDS ${images} ${source} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} -DTARGETS=${targets} -DOUTPUT=${output} -P ${script})
endfunction()
