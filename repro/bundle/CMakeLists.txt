add_library(bundle INTERFACE)
