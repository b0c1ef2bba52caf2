add_library(program STATIC
  cursor.c operation.c print.c program.c rule.c
  generator/draft.c generator/extent.c generator/generator.c generator/memory.c generator/misuse.c
  generator/streams.c generator/vmm.c
  model/call.c model/cleanup.c model/model.c model/object.c model/order.c model/storage.c model/toolkit.c
  operations/address.c operations/control.c operations/data.c operations/device.c operations/handle.c
  operations/memory.c operations/stream.c
  parser/lines.c parser/names.c parser/values.c)
target_link_libraries(program PUBLIC base)
