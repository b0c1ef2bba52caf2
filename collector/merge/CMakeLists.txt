target_sources(collector PRIVATE across.c combine.c members.c merge.c store.c)
