# The layout is fixed, since the command and the scripts find the rest relative to themselves.
# share/hipshake/ repeats the checkout's own folders.

set(HIPSHAKE_ENGINES)
foreach(engine plain libfuzzer afl)
  if(TARGET hipshake-fuzz-${engine})
    list(APPEND HIPSHAKE_ENGINES hipshake-fuzz-${engine})
  endif()
endforeach()

install(TARGETS hipshake DESTINATION bin)
install(TARGETS hipshake-worker hipshake-crash-handler hipshake-redirect hipshake-root hipshake-hooks hipshake-recorder
  hipshake-chaos softgpu softgpu_comgr2 softgpu_comgr3 hipshake-afl-mutator ${HIPSHAKE_ENGINES} DESTINATION libexec/hipshake)
install(DIRECTORY corpus DESTINATION share/hipshake)
install(PROGRAMS scripts/card-report scripts/install-runtime scripts/slurm DESTINATION share/hipshake/scripts)
install(FILES scripts/common.sh scripts/debian-root.sh DESTINATION share/hipshake/scripts)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/hipshake)
install(DIRECTORY docs DESTINATION share/doc/hipshake)
install(FILES ${PROJECT_BINARY_DIR}/hipshake.1 DESTINATION share/man/man1)
install(FILES ${PROJECT_BINARY_DIR}/hipshake.bash DESTINATION share/bash-completion/completions RENAME hipshake)

# A build folder has the corpus where an installed copy has it.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/hipshake)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus ${PROJECT_BINARY_DIR}/share/hipshake/corpus SYMBOLIC)

# The manual page and the completion are printed by the command, from the tables that it parses by.
function(generate_from_help file option)
  add_custom_command(OUTPUT ${file} DEPENDS hipshake
    COMMAND hipshake help ${option} > ${file}.new
    COMMAND ${CMAKE_COMMAND} -E rename ${file}.new ${file})
endfunction()

generate_from_help(hipshake.1 --man)
generate_from_help(hipshake.bash --bash)
add_custom_target(manual ALL DEPENDS hipshake.1 hipshake.bash)
