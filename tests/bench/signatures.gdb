# For tests/bench/signatures: runs hipshake with its children, and prints the stack of the first that gets a signal.
set disable-randomization off
set detach-on-fork off
set schedule-multiple on
run
# gdb also stops, with no thread, when a child exits: the worker that probes the runtime does.
while $_thread == 0
  inferior 1
  continue
end
backtrace
