target_sources(collector PRIVATE
  clean.c facts.c facts_finding.c facts_kernel.c facts_run.c facts_verdict.c form_text.c replay_command.c report.c)
