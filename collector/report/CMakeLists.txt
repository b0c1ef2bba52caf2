# The page's Content-Security-Policy allows its one style sheet by a hash, which must be in base64.
function(hex_to_base64 hex result)
  set(alphabet "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
  string(REGEX MATCHALL "..." triples "${hex}00") # 64 digits and two of padding; three digits make two characters
  foreach(triple ${triples})
    foreach(part "0x${triple} >> 6" "0x${triple} & 63")
      math(EXPR index "${part}")
      string(SUBSTRING ${alphabet} ${index} 1 character)
      string(APPEND base64 ${character})
    endforeach()
  endforeach()
  string(REGEX REPLACE ".$" "=" base64 ${base64})
  set(${result} ${base64} PARENT_SCOPE)
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css)
file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/page.css style_hex_hash)
hex_to_base64(${style_hex_hash} style_hash)
file(READ page.css style_hex HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" style ${style_hex})
file(CONFIGURE OUTPUT html_style.c CONTENT [[
const char html_style[] = "@style@";
const char html_style_hash[] = "@style_hash@";
]] @ONLY)

target_sources(collector PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/html_style.c)
