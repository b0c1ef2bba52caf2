target_sources(collector PRIVATE reader.c)
