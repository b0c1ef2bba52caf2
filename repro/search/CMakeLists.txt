add_library(search INTERFACE)
