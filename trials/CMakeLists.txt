add_library(trials INTERFACE)
