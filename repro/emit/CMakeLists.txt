add_library(emit INTERFACE)
