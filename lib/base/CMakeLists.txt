sources_in(sources .)
add_library(base STATIC ${sources})
