pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

add_library(locate STATIC elf_file.c host_libraries.c locate.c root.c root_links.c)
target_link_libraries(locate PUBLIC stage PRIVATE PkgConfig::XXHASH)

add_library(supervisor STATIC
  campaign.c debugger.c devices.c family.c flags.c guarded.c keeper.c kept.c kernel_watch.c launcher.c output.c probe_va.c progress.c replay.c restage.c
  soak.c spawn.c subject.c supervisor.c unwind.c va_programs.c variables.c watchdog.c witness.c
  backoff.c campaign_open.c corpus.c health.c outside_hit.c setup.c starts.c
  fuzz.c fuzz_engine.c fuzz_hit.c fuzz_triage.c)
target_link_libraries(supervisor PUBLIC collector locate stage PRIVATE PkgConfig::LIBDW PkgConfig::XXHASH)
