# A script: writes OUTPUT, a C file that holds SOURCE, kernels.ptx, and TARGET.co for each of the comma-separated TARGETS.

# Each array ends with a zero, so that text is a string, and is aligned for an ELF reader.
function(embed declaration path)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  set(code "${code}_Alignas(16) ${declaration}[] = \"${bytes}\";\n" PARENT_SCOPE)
endfunction()

set(code "#include \"lib/kernels/images.h\"\n")
embed("const char images_source" ${SOURCE})
embed("const char images_ptx" kernels.ptx)

string(REPLACE "," ";" targets ${TARGETS})
foreach(target ${targets})
  embed("static const char ${target}" ${target}.co)
  string(APPEND rows "    {\"${target}\", ${target}, sizeof ${target} - 1},\n")
endforeach()
file(WRITE ${OUTPUT} "${code}const struct image images_amd[] = {\n${rows}    {0},\n};\n")
