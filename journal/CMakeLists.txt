add_library(journal STATIC journal.c shared_memory.c)
target_link_libraries(journal PUBLIC base)
