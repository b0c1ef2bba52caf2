# A script: writes OUTPUT, a C file with a string for each of the comma-separated FILES, named PREFIX and the file's stem.

string(REPLACE "," ";" files "${FILES}")
foreach(file ${files})
  get_filename_component(stem ${file} NAME_WE)
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND code "const char ${PREFIX}${stem}[] = \"${bytes}\";\n")
endforeach()
file(WRITE ${OUTPUT} "${code}")
