# The supervisor links `stage` alone, and so never loads a GPU runtime.
add_library(stage STATIC orders.c stage.c)
target_link_libraries(stage PUBLIC program journal)

add_library(stress STATIC beneath.c checks.c cleanup.c control.c descriptors.c driver_events.c ending.c execute.c heap.c imports.c perform.c
  perform_data.c perform_vmm.c refusals.c status.c worker.c)
target_link_libraries(stress PUBLIC stage runtime kernels Threads::Threads rt)

add_executable(hipshake-worker main.c)
target_link_libraries(hipshake-worker PRIVATE stress)
set_target_properties(hipshake-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${HIPSHAKE_HELPERS})

hipshake_guest_library(hipshake-lookout lookout.c)
target_sources(hipshake-lookout PRIVATE driver_events.c refusals.c)
target_link_libraries(hipshake-lookout PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(hipshake-worker hipshake-lookout hipshake-redirect hipshake-root)
