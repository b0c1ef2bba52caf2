hipshake_test(chaos_schedule unit SOURCES schedule.c LIBRARIES search)
hipshake_test(chaos_window unit SOURCES window.c LIBRARIES search)
hipshake_test(chaos_turns unit SOURCES turns.c ../../stress/chaos/turns.c LIBRARIES program Threads::Threads)
hipshake_test(chaos_locks unit SOURCES locks.c ../../stress/chaos/deadlock.c ../../stress/chaos/lock_order.c
  LIBRARIES program Threads::Threads)
hipshake_test(chaos_other_side hip SOURCES other_side.c LIBRARIES supervisor)
hipshake_test(chaos_drawn unit SOURCES drawn.c LIBRARIES supervisor)
script_test(chaos_races hip races.sh)
