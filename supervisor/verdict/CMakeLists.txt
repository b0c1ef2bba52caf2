sources_in(sources .)
add_library(verdict STATIC ${sources})
target_link_libraries(verdict PUBLIC conform)
