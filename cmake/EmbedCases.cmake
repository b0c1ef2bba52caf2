# A script: writes OUTPUT, a C file that holds every program in the subfolders of FOLDER, as supervisor/conform/shipped.h declares.

file(GLOB files RELATIVE ${FOLDER} ${FOLDER}/*/*.prog)
list(SORT files)
foreach(file ${files})
  file(READ ${FOLDER}/${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(REGEX REPLACE "\\.prog$" "" name ${file})
  string(APPEND rows "    {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"supervisor/conform/shipped.h\"\nconst struct shipped_case shipped_cases[] = {\n${rows}    {0},\n};\n")
