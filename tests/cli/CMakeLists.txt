foreach(name usage signatures replay soak attribution kernel_log merge conform probe pressure fuzz)
  hipshake_test(cli_${name} hip SOURCES ${name}.c command.c LIBRARIES collector)
  add_dependencies(test_cli_${name} hipshake)
endforeach()
