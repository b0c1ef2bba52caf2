add_library(program STATIC
  cursor.c operation.c print.c program.c rule.c
  generator/allocators.c generator/data.c generator/draft.c generator/extent.c generator/generator.c generator/graphs.c
  generator/memory.c generator/misuse.c generator/peers.c generator/pressure.c generator/shapes.c generator/sharing.c
  generator/streams.c generator/vmm.c
  model/board.c model/call.c model/capture.c model/cleanup.c model/model.c model/object.c model/order.c model/spans.c
  model/storage.c model/stretch.c model/toolkit.c model/work.c
  mutator/draw.c mutator/genome.c mutator/mutator.c
  operations/access.c operations/address.c operations/control.c operations/data.c operations/device.c
  operations/graph.c operations/handle.c operations/memory.c operations/pool.c operations/stream.c
  parser/lines.c parser/names.c parser/values.c)
target_link_libraries(program PUBLIC base)
