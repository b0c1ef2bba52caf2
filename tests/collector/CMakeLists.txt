foreach(name endurance environment incident known owner rate incident_group suite title)
  hipshake_test(collector_${name} unit SOURCES ${name}.c LIBRARIES collector)
endforeach()
