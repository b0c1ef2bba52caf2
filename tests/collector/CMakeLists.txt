foreach(name endurance environment incident known owner rate together)
  hipshake_test(collector_${name} unit SOURCES ${name}.c LIBRARIES collector)
endforeach()
