target_sources(collector PRIVATE across.c combine.c members.c merge.c shards.c store.c)
