set(pieces includes judging data sections main helpers hip_types hip_calls hip_reset cuda_types cuda_calls kernels)
list(TRANSFORM pieces REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/support/\\0.h")
# These have lines that exclude each other, or that are filled in, so they are not C as they stand.
foreach(piece minimal_top minimal minimal_hip minimal_cuda minimal_kernels minimal_code probe)
  list(APPEND pieces ${CMAKE_CURRENT_SOURCE_DIR}/support/${piece}.c.in)
endforeach()
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/support/kernels.h)
set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedTexts.cmake)

add_custom_command(OUTPUT ptx.txt DEPENDS ${kernels} VERBATIM
  COMMAND ${HIPSHAKE_CLANG} ${HIPSHAKE_PTX_FLAGS} -fno-unroll-loops -include __clang_cuda_builtin_vars.h
    "-D__device__=__attribute__((device))" "-D__shared__=__attribute__((shared))"
    "-DKERNEL=extern \"C\" __attribute__((global))" ${kernels} -o ptx.txt)
list(JOIN pieces "," files)
add_custom_command(OUTPUT support.c DEPENDS ${pieces} ptx.txt ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFILES=${files},ptx.txt -DPREFIX=support_ -DOUTPUT=support.c -P ${script})

sources_in(sources .)
add_library(emit STATIC ${sources} support.c)
target_link_libraries(emit PUBLIC program collector softgpu_settings)
