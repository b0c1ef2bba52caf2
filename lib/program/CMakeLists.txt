sources_in(sources . *)
add_library(program STATIC ${sources})
target_link_libraries(program PUBLIC base Threads::Threads)
