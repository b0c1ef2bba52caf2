add_library(journal STATIC journal.c map.c shared_memory.c)
target_link_libraries(journal PUBLIC base)
