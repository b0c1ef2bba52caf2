#include "lib/base/units.h"
#include "tests/program/simulated.h"
#include "tests/test.h"

#define RESERVED "p = reserve size=4gran;"
#define CREATED RESERVED "h = create size=2gran;"
#define MAPPED CREATED "map addr=p size=2gran handle=h;"
#define OPEN MAPPED "set_access addr=p size=2gran access=rw;"
#define TWICE MAPPED "k = create size=1gran;map addr=p+2gran size=1gran handle=k;"
#define SHARED "h = create size=1gran shareable=fd;f = export handle=h;"
#define BUFFER "d = malloc size=64;"
#define PAGEABLE "m = pageable_alloc size=64;"
#define REGISTERED PAGEABLE "host_register addr=m size=64;"
#define STREAM "s = stream_create;"
#define CAPTURING BUFFER STREAM "capture_begin stream=s;"
#define GRAPH CAPTURING "fill addr=d size=8 stream=s;g = capture_end stream=s;x = graph_instantiate graph=g;"
#define POOLED STREAM "a = malloc_async size=8 stream=s;"
/* Devices 0 and 1 are peers, and 2 is nobody's. */
#define ELSEWHERE(device) "set_device device=" #device ";o = malloc size=64;set_device device=0;" BUFFER
#define READ_BY_PEER TWICE "set_access addr=p size=3gran access=rw,r device=0,1;set_device device=1;" BUFFER
#define FORKED                                                                                                         \
    BUFFER STREAM "t = stream_create;e = event_create;capture_begin stream=s;event_record event=e "                    \
                  "stream=s;stream_wait stream=t event=e;"
#define EMPTY "g = graph_create;k = empty_node graph=g;"
#define TWO_NODES EMPTY "l = empty_node graph=g after=k;"
#define SETTING BUFFER "g = graph_create;k = memset_node addr=d size=8 graph=g;"
#define ALLOCATING "g = graph_create;k = alloc_node size=8 graph=g;"
#define PARENT "g = graph_create;h = graph_create;child_node child=h graph=g;"
#define DRIVER_COPY                                                                                                    \
    BUFFER "g = graph_create;k = copy_3d_node dst=d src=d+32 dst_rows=2 src_rows=2 depth=1" ROWS                       \
           " graph=g via=hipDrvGraphAddMemcpyNode;"
#define FORKED_TWICE "u = stream_create;" FORKED "event_record event=e stream=t;stream_wait stream=u event=e;"
#define INSTANTIATE "x = graph_instantiate graph=g;"
#define MODULE "m = module_load;f = module_function module=m;"
#define BINARY "b = binary_register;"
#define MANAGED "m = managed_alloc size=64;"
#define OWN_POOL "o = pool_create;"
#define RECORDED "e = event_create;event_record event=e;"
#define RECEIVED "process 0;" BUFFER "f = ipc_export addr=d;send fd=f to=1;barrier b;process 1;r = receive from=0;"
#define ROWS " dst_pitch=16 src_pitch=16 width=8 height=2"

/* The rule of each program's last call. */
static const char *const cases[][2] = {
    {"launch.ok", BUFFER "launch grid=4,65535 block=16,1,64 shared=48KiB arg0=d arg6=d+63"},
    {"launch.unusual-shape", "launch block=64,32"},
    {"launch.unusual-shape", "launch grid=0"},
    {"gen.no-access", BUFFER "launch arg3=d+64"},
    {"stream.callback", "host_function"},
    {"attribute.other", "device_attribute attribute=1"},
    {"gen.ok", CAPTURING "get_device;last_error;is_capturing stream=s"},
    {"capture.unsafe", CAPTURING "is_capturing"},
    {"gen.bad-flags", "host_alloc size=8 flags=64"},
    {"register.ok", PAGEABLE "host_register addr=m size=64"},
    {"register.null", "host_register addr=null size=64"},
    {"register.twice", REGISTERED "host_register addr=m size=64"},
    {"unregister.ok", REGISTERED "host_unregister addr=m"},
    {"unregister.null", "host_unregister addr=null"},
    {"unregister.unknown", REGISTERED "host_unregister addr=m;host_unregister addr=m"},
    {"range.ok", BUFFER "address_range addr=d+63"},
    {"range.other-memory", MAPPED "address_range addr=p"},
    {"range.other-memory", BUFFER "free addr=d;address_range addr=d"},
    {"range.null", "address_range addr=null"},
    {"gen.ok", "device_count"},
    {"meminfo.ok", "mem_info"},
    {"gen.data", BUFFER "fill addr=d+63 size=1"},
    {"gen.no-access", BUFFER "fill addr=d+63 size=2"},
    {"gen.no-access", BUFFER "free addr=d;check addr=d size=1"},
    {"gen.no-access", MAPPED "check addr=p size=1"},
    {"gen.no-access", MAPPED "set_access addr=p size=2gran access=r;fill addr=p size=1"},
    {"gen.no-access", OPEN "fill addr=p size=2gran+1"},
    {"gen.no-access", BUFFER "set_device device=1;fill addr=d size=1"},
    {"gen.overlap", BUFFER "copy dst=d+8 src=d size=9"},
    {"gen.data", BUFFER "copy dst=d+8 src=d size=8"},
    {"gen.stale", "s = stream_create;stream_destroy stream=s;stream_sync stream=s"},
    {"gen.other-device", "s = stream_create;set_device device=1;" BUFFER "fill addr=d size=1 stream=s"},
    {"gen.null-out", "malloc size=1 out=null"},
    {"gen.null-argument", "event_sync event=null"},
    {"gen.zero-size", "malloc size=0"},
    {"gen.bad-flags", "stream_create flags=2"},
    {"gen.bad-device", "set_device device=3"},
    {"memset.span", TWICE "set_access addr=p size=3gran access=rw;memset addr=p+2gran-1 size=2"},
    {"memset.short-unaligned", BUFFER "memset addr=d+1 size=6"},
    {"gen.data", BUFFER "memset addr=d+1 size=7"},
    {"stream.destroy-busy", BUFFER "s = stream_create;fill addr=d size=1 stream=s;stream_destroy stream=s"},
    {"gen.ok", BUFFER "s = stream_create;fill addr=d size=1 stream=s;device_sync;stream_destroy stream=s"},
    {"mfree.null", "free addr=null"},
    {"mfree.foreign", BUFFER "host_free addr=d"},
    {"mfree.drains", BUFFER "fill addr=d size=1;free addr=d"},
    {"reserve.ok", RESERVED},
    {"reserve.null-out", "reserve size=1gran out=null"},
    {"reserve.zero-size", "reserve size=0"},
    {"reserve.size-unaligned", "reserve size=1gran+1"},
    {"reserve.size-huge", "reserve size=-1gran"},
    {"reserve.size-page-only", "reserve size=4KiB"},
    {"reserve.align-not-pow2", "reserve size=1gran align=3"},
    {"reserve.align-small", "reserve size=1gran align=2"},
    {"reserve.align-honoured", "reserve size=1gran align=1GiB"},
    {"free.ok", MAPPED "unmap addr=p size=2gran;address_free addr=p size=4gran"},
    {"free.used", OPEN "fill addr=p size=1;unmap addr=p size=2gran;address_free addr=p size=4gran"},
    {"free.null", "address_free addr=null size=1gran"},
    {"free.zero-size", RESERVED "address_free addr=p size=0"},
    {"free.wrong-size", RESERVED "address_free addr=p size=1gran"},
    {"free.interior", RESERVED "address_free addr=p+1gran size=3gran"},
    {"free.unknown", RESERVED "address_free addr=p size=4gran;address_free addr=p size=4gran"},
    {"free.still-mapped", MAPPED "address_free addr=p size=4gran"},
    {"create.ok", CREATED},
    {"create.other-device", "create size=1gran device=1"},
    {"create.other-device", "set_device device=1;create size=1gran"},
    {"create.ok", "set_device device=1;create size=1gran device=1"},
    {"create.null-out", "create size=1gran out=null"},
    {"create.zero-size", "create size=0"},
    {"create.size-unaligned", "create size=1gran-1"},
    {"create.bad-device", "create size=1gran device=-1"},
    {"create.other-handle-type", "create size=1gran shareable=2"},
    {"release.ok", CREATED "release handle=h"},
    {"release.null", "release handle=null"},
    {"release.while-mapped", MAPPED "release handle=h"},
    {"release.while-mapped", MAPPED "k = retain addr=p;release handle=k;release handle=h"},
    {"release.stale", MAPPED "release handle=h;release handle=h"},
    {"map.ok", MAPPED},
    {"map.alias", MAPPED "map addr=p+2gran size=2gran handle=h"},
    {"map.null", CREATED "map addr=null size=2gran handle=h"},
    {"map.zero-size", CREATED "map addr=p size=0 handle=h"},
    {"map.null-handle", CREATED "map addr=p size=2gran handle=null"},
    {"map.unaligned", CREATED "map addr=p+1 size=2gran handle=h"},
    {"map.not-reserved", CREATED "map addr=p+4gran size=2gran handle=h"},
    {"map.past-reservation", CREATED "map addr=p+3gran size=2gran handle=h"},
    {"map.overlap", MAPPED "map addr=p+1gran size=2gran handle=h"},
    {"map.past-handle", CREATED "map addr=p size=3gran handle=h"},
    {"map.part-of-handle", CREATED "map addr=p size=1gran handle=h"},
    {"unmap.ok", MAPPED "unmap addr=p size=2gran"},
    {"unmap.multi", TWICE "unmap addr=p size=3gran"},
    {"unmap.drains", OPEN "fill addr=p size=1;unmap addr=p size=2gran"},
    {"unmap.null", "unmap addr=null size=1gran"},
    {"unmap.zero-size", MAPPED "unmap addr=p size=0"},
    {"unmap.partial", MAPPED "unmap addr=p size=2gran-1"},
    {"unmap.interior", MAPPED "unmap addr=p+1gran size=1gran"},
    {"unmap.never-mapped", MAPPED "unmap addr=p+2gran size=1gran"},
    {"unmap.twice", MAPPED "unmap addr=p size=2gran;unmap addr=p size=2gran"},
    {"unmap.hole", MAPPED "unmap addr=p size=3gran"},
    {"unmap.foreign", BUFFER "unmap addr=d size=64"},
    {"access.ok", OPEN},
    {"access.multi", TWICE "set_access addr=p size=3gran access=r"},
    {"access.peer", MAPPED "set_access addr=p size=2gran access=rw,r device=0,2"},
    {"access.null", "set_access addr=null size=1gran access=r"},
    {"access.zero-size", MAPPED "set_access addr=p size=0 access=r"},
    {"access.partial", MAPPED "set_access addr=p size=2gran-1 access=r"},
    {"access.beyond", MAPPED "set_access addr=p size=2gran+1 access=r"},
    {"access.size-huge", MAPPED "set_access addr=p size=-1gran access=r"},
    {"access.interior", MAPPED "set_access addr=p+1gran size=1gran access=r"},
    {"access.unmapped", RESERVED "set_access addr=p size=1gran access=r"},
    {"access.bad-device", MAPPED "set_access addr=p size=2gran access=r device=3"},
    {"access.bad-flags", MAPPED "set_access addr=p size=2gran access=2"},
    {"getaccess.ok", OPEN "get_access addr=p+2gran-1"},
    {"getaccess.null", OPEN "get_access addr=p out=null"},
    {"getaccess.unmapped", OPEN "get_access addr=p+2gran"},
    {"getaccess.bad-location", OPEN "get_access addr=p device=9"},
    {"retain.ok", MAPPED "release handle=h;retain addr=p+1"},
    {"retain.null", "retain addr=null"},
    {"retain.unmapped", RESERVED "retain addr=p"},
    {"retain.foreign", BUFFER "retain addr=d"},
    {"export.ok", SHARED},
    {"export.null-out", SHARED "export handle=h out=null"},
    {"export.null-handle", "export handle=null"},
    {"export.wrong-type", CREATED "export handle=h"},
    {"export.imported", SHARED "k = import fd=f;export handle=k"},
    {"import.ok", SHARED "release handle=h;import fd=f"},
    {"import.other-device", SHARED "set_device device=1;import fd=f"},
    {"import.null-out", SHARED "import fd=f out=null"},
    {"import.bad-fd", SHARED "close fd=f;import fd=f"},
    {"gen.in-use", BUFFER "s = stream_create flags=nonblocking;" OPEN
                          "fill addr=p size=1 stream=s;unmap addr=p size=2gran wait=never"},
    {"gen.capture", CAPTURING RESERVED},
    {"copy.mapping", OPEN BUFFER "copy dst=d src=p size=8 kind=default"},
    {"stream.legacy", "stream_sync stream=legacy"},
    {"stream.legacy", STREAM "e = event_create;event_record event=e stream=legacy;stream_wait stream=s event=e"},
    {"stream.per-thread", BUFFER "fill addr=d size=1 stream=per_thread"},
    {"stream.callback", "b = host_alloc size=8;callback_fill addr=b size=8"},
    {"query.pending", STREAM "spin time=1ms stream=s;stream_query stream=s"},
    {"query.pending", STREAM "spin 1ms;stream_query stream=s"},
    {"query.pending", "e = event_create;event_record event=e;event_query event=e"},
    {"query.idle", STREAM "spin time=1ms stream=s;stream_sync stream=s;stream_query stream=s"},
    {"query.idle", OPEN STREAM "fill addr=p size=1 stream=s;unmap addr=p size=2gran;stream_query stream=s"},
    {"query.pending",
     OPEN STREAM "fill addr=p size=1 stream=s;unmap addr=p size=2gran;spin 1ms stream=s;stream_query stream=s"},
    {"query.idle", "e = event_create;event_record event=e;event_sync event=e;event_query event=e"},
    {"capture.ok", CAPTURING "capture_end stream=s"},
    {"capture.null-stream", "capture_begin stream=legacy"},
    {"capture.twice", CAPTURING "capture_begin stream=s"},
    {"capture.not-begun", STREAM "capture_end stream=s"},
    {"capture.unsafe", CAPTURING "device_sync"},
    {"capture.unsafe", CAPTURING "fill addr=d size=1"},
    {"capture.unsafe", "m = pageable_alloc size=8;" CAPTURING "copy_async dst=d src=m size=8 stream=s"},
    {"graph.launch", GRAPH "graph_launch exec=x"},
    {"graph.relaunch", GRAPH "graph_launch exec=x;graph_launch exec=x stream=s"},
    {"graph.destroy-busy", GRAPH "graph_launch exec=x;exec_destroy exec=x"},
    {"gen.no-access", GRAPH "free addr=d;graph_launch exec=x"},
    {"pool.ok", POOLED "fill addr=a size=8 stream=s;free_async addr=a stream=s"},
    {"pool.free-other-stream", POOLED "e = event_create;fill addr=a size=8 stream=s;event_record event=e "
                                      "stream=s;stream_wait event=e;free_async addr=a"},
    {"pool.free-sync", POOLED "free addr=a"},
    {"pool.free-ordinary", BUFFER "free_async addr=d"},
    {"gen.no-access", POOLED "free_async addr=a stream=s;check addr=a size=8 stream=s"},
    {"peer.ok", "peer_enable peer=1;peer_disable peer=1"},
    {"peer.unreachable", "peer_enable peer=2"},
    {"peer.flags", "peer_enable peer=1 flags=1"},
    {"peer.twice", "peer_enable peer=1;peer_enable peer=1"},
    {"peer.not-enabled", "peer_disable peer=1"},
    {"peer.data", ELSEWHERE(1) "peer_enable peer=1;fill addr=o size=1"},
    {"gen.no-access", ELSEWHERE(1) "peer_enable peer=1;peer_disable peer=1;fill addr=o size=1"},
    {"copy.other-device", ELSEWHERE(2) "copy_peer dst=o dst_device=2 src=d size=8"},
    {"gen.no-access", ELSEWHERE(2) "copy_peer dst=o dst_device=1 src=d size=8"},
    {"copy.peer-orders", ELSEWHERE(1) "fill addr=d size=8;copy_peer dst=o dst_device=1 src=d size=8"},
    {"copy.peer-mapping",
     MAPPED "set_access addr=p size=2gran access=rw device=0,1;set_device device=1;" BUFFER "copy dst=d src=p size=8"},
    {"copy.peer-read-only", READ_BY_PEER "check addr=p size=8;copy dst=d src=p size=8"},
    {"copy.peer-mapping", READ_BY_PEER "check addr=p size=8;stream_sync;copy dst=d src=p size=8"},
    {"getaccess.peer-copied", READ_BY_PEER "copy dst=d src=p size=8;get_access addr=p+2gran device=1"},
    {"getaccess.ok", READ_BY_PEER "copy dst=d src=p+2gran size=8;get_access addr=p device=1"},
    {"copy.closed-mapping", OPEN "set_device device=1;" BUFFER "copy dst=d src=p size=8"},
    {"copy.one-sided", OPEN "set_device device=1;" BUFFER "set_device;copy dst=d src=p size=8"},
    {"copy.pinned-elsewhere", ELSEWHERE(1) "b = host_alloc size=8;copy dst=o src=b size=8"},
    {"shape.oversized", BUFFER "memset_3d addr=d pitch=16 rows=-1 width=8 height=1 depth=1"},
    {"gen.no-access", OPEN "set_device device=2;" BUFFER "copy dst=d src=p size=8"},
    {"shape.ok", BUFFER "copy_2d dst=d src=d+8" ROWS},
    {"gen.overlap", BUFFER "copy_2d dst=d src=d+9" ROWS},
    {"gen.no-access", BUFFER "copy_2d dst=d src=d+41" ROWS},
    {"gen.no-access", BUFFER "memset_2d addr=d pitch=0x8000000000000000 width=1 height=3"},
    {"gen.zero-size", BUFFER "memset_2d addr=d pitch=8 width=8 height=0"},
    {"memset.short-unaligned", BUFFER "memset_2d addr=d pitch=9 width=2 height=2"},
    {"shape.slices", BUFFER "memset_3d addr=d pitch=8 rows=3 width=8 height=2 depth=2"},
    {"shape.span", TWICE "set_access addr=p size=3gran access=rw;" BUFFER "copy_2d dst=d src=p+2gran-16" ROWS},
    {"shape.default-pinned", BUFFER "b = host_alloc size=64;copy_2d dst=d src=b+1 kind=default" ROWS},
    {"shape.pinned-memset", "b = host_alloc size=64;memset_2d addr=b pitch=16 width=8 height=2"},
    {"shape.pageable-stream", BUFFER STREAM "m = pageable_alloc size=64;copy_2d_async dst=m src=d stream=s" ROWS},
    {"shape.ok", BUFFER "m = pageable_alloc size=64;copy_2d_async dst=m src=d" ROWS},
    {"shape.pageable-stream",
     STREAM "b = host_alloc size=64;m = pageable_alloc size=64;copy_2d_async dst=m src=b stream=s" ROWS},
    {"shape.peer", ELSEWHERE(1) "copy_2d dst=o src=d" ROWS},
    {"shape.no-peer", ELSEWHERE(2) "copy_2d dst=o src=d" ROWS},
    {"shape.bad-pitch", BUFFER "copy_2d dst=d dst_pitch=4 src=d+32 src_pitch=8 width=8 height=2"},
    {"gran.ok", "granularity option=recommended"},
    {"gran.null-out", "granularity out=null"},
    {"gran.null-prop", "granularity prop=null"},
    {"gran.bad-prop", "granularity type=invalid"},
    {"gran.bad-option", "granularity option=2"},
    {"reserve.hint", RESERVED "reserve size=1gran hint=p"},
    {"reserve.hint-unaligned", RESERVED "reserve size=1gran hint=p+1"},
    {"reserve.flags", "reserve size=1gran flags=1"},
    {"create.null-prop", "create size=1gran prop=null"},
    {"create.bad-type", "create size=1gran type=invalid"},
    {"create.bad-location", "create size=1gran location=invalid"},
    {"create.other-memory", "create size=1gran location=host"},
    {"create.flags", "create size=1gran flags=1"},
    {"props.ok", CREATED "handle_properties handle=h"},
    {"props.null", "handle_properties handle=null"},
    {"map.offset", CREATED "map addr=p size=1gran handle=h offset=1gran"},
    {"map.flags", CREATED "map addr=p size=2gran handle=h flags=1"},
    {"maparray.empty", "map_array desc=empty"},
    {"maparray.no-array", "map_array"},
    {"access.reachable-peer", MAPPED "set_access addr=p size=2gran access=rw device=1"},
    {"access.unequal", TWICE "set_access addr=p+2gran size=1gran access=rw"},
    {"access.unequal", TWICE "set_access addr=p size=2gran access=rw"},
    {"access.unequal", TWICE "set_access addr=p size=2gran access=rw device=1"},
    {"access.unequal", TWICE "map addr=p+3gran size=1gran handle=k;set_access addr=p size=3gran access=rw"},
    {"access.ok", TWICE "unmap addr=p+2gran size=1gran;set_access addr=p size=2gran access=rw"},
    {"access.ok", MAPPED "map addr=p+2gran size=2gran handle=h;set_access addr=p size=2gran access=rw"},
    {"access.ok", CREATED "k = create size=1gran;map addr=p size=1gran handle=k;map addr=p+3gran size=1gran handle=k;"
                          "map addr=p+1gran size=2gran handle=h;unmap addr=p+1gran size=2gran;"
                          "set_access addr=p size=1gran access=rw"},
    {"access.no-desc", MAPPED "set_access addr=p size=2gran access=rw desc=null"},
    {"access.bad-location", MAPPED "set_access addr=p size=2gran access=rw location=invalid"},
    {"access.other-location", MAPPED "set_access addr=p size=2gran access=rw location=host"},
    {"export.flags", SHARED "export handle=h flags=1"},
    {"export.wrong-type", SHARED "export handle=h type=win32"},
    {"export.other-type", CREATED "export handle=h type=none"},
    {"import.null-os", "import fd=null"},
    {"import.bad-type", SHARED "import fd=f type=win32"},
    {"capture.fork", FORKED},
    {"capture.joined",
     FORKED "spin time=1us stream=t;event_record event=e stream=t;stream_wait stream=s event=e;capture_end stream=s"},
    {"capture.unjoined", FORKED "spin time=1us stream=t;capture_end stream=s"},
    {"capture.allowed", STREAM "capture_begin stream=s mode=relaxed;malloc size=8"},
    {"capture.memory", CAPTURING "malloc_async size=8 stream=s"},
    {"capture.into-graph", EMPTY STREAM "capture_begin_into stream=s graph=g after=k"},
    {"capture.dependencies", CAPTURING "capture_graph stream=s"},
    {"capture.mode", "capture_mode mode=relaxed"},
    {"context.current", "context_create"},
    {"reset.idle", BUFFER "device_reset"},
    {"reset.graph-memory", "g = graph_create;k = alloc_node size=4 graph=g;device_reset"},
    {"fork.child-exits", "fork"},
    {"memset.words", BUFFER "memset_words addr=d elements=16 element_size=4"},
    {"memset.misaligned", BUFFER "memset_words addr=d+1 elements=8 element_size=4"},
    {"device.query", "device_get device=2"},
    {"device.setting", "limit_set size=1024"},
    {"runtime.look-up", "error_name status=not_ready"},
    {"gen.no-such-device", "pool_create device=99"},
    {"graph.ok", "graph_create"},
    {"graph.nodes", EMPTY INSTANTIATE},
    {"graph.branches", EMPTY "empty_node graph=g;" INSTANTIATE},
    {"graph.host-node", EMPTY "b = host_alloc size=8;host_node addr=b graph=g after=k;" INSTANTIATE},
    {"graph.rows", EMPTY BUFFER "memset_2d_node addr=d pitch=16 width=8 height=2 graph=g;" INSTANTIATE},
    {"graph.symbols", EMPTY BUFFER BINARY "to_symbol_node src=d size=8 binary=b graph=g;" INSTANTIATE},
    {"graph.events", EMPTY "e = event_create;record_node event=e graph=g;" INSTANTIATE},
    {"graph.child", PARENT INSTANTIATE},
    {"graph.changed", SETTING "memset_node_set addr=d size=4 node=k;" INSTANTIATE},
    {"graph.disabled", SETTING INSTANTIATE "node_enable exec=x node=k on=no;graph_launch exec=x"},
    {"graph.memory", ALLOCATING INSTANTIATE},
    {"graph.large", EMPTY "repeat 1024;empty_node graph=g;end;" INSTANTIATE},
    {"graph.huge", EMPTY "repeat 16384;empty_node graph=g;end;" INSTANTIATE},
    {"graph.child-in-branch", EMPTY "h = graph_create;child_node child=h graph=g;" INSTANTIATE},
    {"graph.roots", EMPTY "empty_node graph=g;" INSTANTIATE "spin time=1us;graph_launch exec=x"},
    {"graph.branches", EMPTY "empty_node graph=g;" INSTANTIATE "spin time=1us;stream_sync;graph_launch exec=x"},
    {"graph.allocates-again",
     ALLOCATING "p = node_memory node=k;" INSTANTIATE "graph_launch exec=x;free_async addr=p;graph_launch exec=x"},
    {"graph.instantiate-again", ALLOCATING INSTANTIATE "exec_destroy exec=x;graph_instantiate graph=g"},
    {"reserve.size-huge", "g = graph_create;alloc_node size=-1gran graph=g"},
    {"shape.symbol", BUFFER "m = module_load;p = module_symbol module=m;copy_2d dst=d src=p" ROWS},
    {"capture.event-destroyed", CAPTURING "e = event_create;t = stream_create flags=nonblocking;event_record event=e "
                                          "stream=s;event_record event=e stream=t;event_destroy event=e"},
    {"graph.auto-free", ALLOCATING INSTANTIATE
     "graph_launch exec=x;h = graph_create;y = graph_instantiate graph=h flags=auto_free;graph_launch exec=y"},
    {"graph.frees-in-blocking-stream",
     "thread 1;device_count;barrier b;thread 0;barrier b;" ALLOCATING
     "p = node_memory node=k;free_node addr=p graph=g after=k;" INSTANTIATE "graph_launch exec=x"},
    {"graph.memory",
     ALLOCATING "x = graph_instantiate graph=g flags=auto_free;graph_launch exec=x;graph_launch exec=x"},
    {"update.to-symbol",
     EMPTY BUFFER BINARY "to_symbol_node src=d size=8 binary=b graph=g;" INSTANTIATE "exec_update exec=x graph=g"},
    {"update.child", PARENT INSTANTIATE "exec_update exec=x graph=g"},
    {"update.child", PARENT INSTANTIATE "exec_update exec=x graph=g;graph_launch exec=x"},
    {"update.other-api", DRIVER_COPY INSTANTIATE "exec_update exec=x graph=g"},
    {"node.other-api", DRIVER_COPY "copy_3d_node_get node=k"},
    {"node.host-copy",
     "b = host_alloc size=8;m = pageable_alloc size=8;g = graph_create;copy_node dst=m src=b size=8 graph=g"},
    {"node.free-other",
     CAPTURING "p = malloc_async size=8 stream=s;g = capture_end stream=s;h = graph_create;free_node addr=p graph=h"},
    {"node.add", ALLOCATING "p = node_memory node=k;free_node addr=p graph=g after=k"},
    {"node.switch",
     SETTING INSTANTIATE "node_enable exec=x node=k on=no;graph_launch exec=x;node_enable exec=x node=k on=yes"},
    {"node.set-host-busy", "b = host_alloc size=8;g = graph_create;k = host_node addr=b graph=g;" INSTANTIATE
                           "graph_launch exec=x;host_node_set addr=b node=k exec=x"},
    {"capture.mutual-wait",
     FORKED_TWICE "event_record event=e stream=u;stream_wait stream=t event=e;capture_end stream=s"},
    {"capture.joined", FORKED_TWICE "event_record event=e stream=u;stream_wait stream=s event=e;capture_end stream=s"},
    {"capture.event-destroyed", FORKED "event_destroy event=e;capture_end stream=s"},
    {"capture.event-again",
     FORKED "spin time=1us stream=t;event_record event=e stream=t;event_record event=e stream=s"},
    {"graph.destroy-launched",
     EMPTY "empty_node graph=g;" INSTANTIATE "graph_launch exec=x;stream_sync;exec_destroy exec=x"},
    {"node.set-generic",
     MODULE BUFFER "g = graph_create;k = kernel_node dst=d src=d+8 size=8 function=f graph=g;" INSTANTIATE
                   "kernel_node_set dst=d src=d+16 size=8 function=f node=k exec=x via=hipGraphExecNodeSetParams"},
    {"capture.earlier-event",
     STREAM "e = event_create;event_record event=e stream=s;capture_begin stream=s mode=relaxed;event_query event=e"},
    {"node.set-child-in-clone", PARENT "c = graph_clone graph=g;k = graph_root graph=c;x = graph_instantiate "
                                       "graph=c;child_node_set child=h node=k exec=x"},
    {"graph.cycle", TWO_NODES "edge_add graph=g from=l to=k;" INSTANTIATE},
    {"graph.unsound", ALLOCATING "graph_clone graph=g"},
    {"graph.bad-memory", ALLOCATING INSTANTIATE "graph_launch exec=x;graph_launch exec=x"},
    {"graph.empty-work", EMPTY BUFFER "memset_node addr=d size=0 graph=g"},
    {"update.alike", SETTING INSTANTIATE "exec_update exec=x graph=g"},
    {"update.rows", BUFFER "g = graph_create;memset_2d_node addr=d pitch=16 width=8 height=2 graph=g;" INSTANTIATE
                           "exec_update exec=x graph=g"},
    {"update.other-shape", EMPTY INSTANTIATE "empty_node graph=g;exec_update exec=x graph=g"},
    {"update.unsure", SETTING INSTANTIATE "h = graph_create;empty_node graph=h;exec_update exec=x graph=h"},
    {"graph.pool", "graph_memory_trim"},
    {"graph.memory-free", ALLOCATING "p = node_memory node=k;" INSTANTIATE "graph_launch exec=x;free_async addr=p"},
    {"ipc.export", BUFFER "ipc_export addr=d"},
    {"ipc.same-process", BUFFER "f = ipc_export addr=d;ipc_open fd=f"},
    {"ipc.pool", "o = pool_create shareable=fd;pool_export pool=o"},
    {"ipc.own-pool", "o = pool_create shareable=fd;f = pool_export pool=o;pool_import fd=f"},
    {"ipc.plain-event", "e = event_create;ipc_event_export event=e"},
    {"ipc.open", RECEIVED "ipc_open fd=r"},
    {"ipc.close", RECEIVED "p = ipc_open fd=r;ipc_close addr=p"},
    {"managed.alloc", MANAGED},
    {"managed.advice", MANAGED "advise addr=m size=64 advice=preferred device=cpu"},
    {"managed.prefetch", MANAGED "prefetch addr=m size=64"},
    {"malloc.special", "malloc size=8 flags=signal"},
    {"host-alloc.special", "host_alloc size=8 flags=coherent"},
    {"module.load", "module_load"},
    {"module.unload", MODULE "module_unload module=m"},
    {"module.find", MODULE},
    {"module.missing", MODULE "module_function module=m through=nothing"},
    {"function.query", MODULE "function_attribute function=f"},
    {"edge.change", TWO_NODES "edge_remove graph=g from=k to=l"},
    {"edge.twice", TWO_NODES "edge_add graph=g from=k to=l"},
    {"edge.missing", TWO_NODES "edge_remove graph=g from=l to=k"},
    {"edge.loop", EMPTY "edge_add graph=g from=k to=k"},
    {"node.remove", EMPTY "node_destroy node=k"},
    {"gen.stale", EMPTY "graph_destroy graph=g;node_type node=k"},
    {"node.find", TWO_NODES "node_neighbour node=k"},
    {"node.get", SETTING "memset_node_get node=k"},
    {"node.enable", SETTING INSTANTIATE "node_is_enabled exec=x node=k"},
    {"node.priority",
     MODULE BUFFER "g = graph_create;k = kernel_node dst=d src=d+8 size=8 function=f graph=g;node_priority node=k"},
    {"node.add", TWO_NODES},
    {"node.other-graph", EMPTY "h = graph_create;empty_node graph=h after=k"},
    {"node.dependency-twice", EMPTY "empty_node graph=g after=k also=k"},
    {"node.set", SETTING "memset_node_set addr=d size=4 node=k"},
    {"node.set-in-exec", SETTING INSTANTIATE "memset_node_set addr=d+8 size=8 node=k exec=x"},
    {"node.set-busy", SETTING INSTANTIATE "graph_launch exec=x;memset_node_set addr=d+8 size=8 node=k exec=x"},
    {"node.set-unsure", SETTING INSTANTIATE "b = host_alloc size=8;memset_node_set addr=b size=8 node=k exec=x"},
    {"pool.own", OWN_POOL},
    {"pool.destroy-busy", OWN_POOL "malloc_async size=8 pool=o;pool_destroy pool=o"},
    {"pool.outlived", OWN_POOL "p = malloc_async size=8 pool=o;pool_destroy pool=o;free_async addr=p"},
    {"pool.current", OWN_POOL "pool_choose pool=o"},
    {"pool.access", OWN_POOL "pool_grant pool=o device=1"},
    {"pool.reuse", OWN_POOL "pool_reuse pool=o policy=events"},
    {"pool.free-null", "free_async addr=null"},
    {"pool.trimmed", OWN_POOL "device_sync;pool_trim pool=o size=0;pool_get pool=o attribute=reserved"},
    {"pointer.allocated", BUFFER "pointer_attributes addr=d+63"},
    {"pointer.pageable", PAGEABLE "pointer_attributes addr=m"},
    {"pointer.other", "pointer_attributes addr=null"},
    {"register.part", PAGEABLE "host_register addr=m+8 size=8"},
    {"device-pointer.ok", REGISTERED "host_device_pointer addr=m"},
    {"device-pointer.unknown", PAGEABLE "host_device_pointer addr=m"},
    {"stream.masked", "stream_create_masked mask=3"},
    {"event.interprocess", "e = event_create flags=untimed+interprocess;event_record event=e"},
    {"event.interprocess-timed", "event_create flags=interprocess"},
    {"event.of-graph",
     EMPTY "e = event_create;record_node event=e graph=g;" INSTANTIATE "graph_launch exec=x;event_sync event=e"},
    {"stream-query.ok", STREAM "stream_flags stream=s"},
    {"stream-query.null", "stream_flags"},
    {"elapsed.finished", RECORDED "event_sync event=e;event_elapsed start=e event=e"},
    {"elapsed.pending", RECORDED "event_elapsed start=e event=e"},
    {"elapsed.untimed", "e = event_create;event_elapsed start=e event=e"},
    {"value.write", BUFFER "write_value addr=d value=3"},
    {"value.wait", BUFFER "write_value addr=d value=3;wait_value addr=d value=3"},
    {"transfer.function", MODULE BUFFER "transfer dst=d src=d+8 size=8 function=f"},
    {"transfer.cooperative-scratch", "m = module_load;f = module_function module=m through=scratch;" BUFFER
                                     "transfer_cooperative dst=d src=d+8 size=8 function=f"},
    {"managed.attribute-list",
     MANAGED "range_attribute addr=m size=64 attribute=read_mostly via=hipMemRangeGetAttributes"},
    {"managed.last-prefetch", MANAGED "n = managed_alloc size=64;prefetch addr=n size=64 device=cpu;"
                                      "range_attribute addr=m size=64 attribute=last_prefetch"},
    {"device.blocking-waits", "schedule_set schedule=blocking"},
    {"stream.callback-backlog", "repeat 10001;host_function;end;host_function"},
    {"stream.legacy",
     "e = event_create flags=untimed+interprocess;event_record event=e stream=legacy;stream_wait event=e"},
    {"transfer.configured-special", BINARY BUFFER
     "c = compiled_kernel binary=b;transfer dst=d src=d+8 size=8 compiled=c stream=legacy via=hipLaunchByPtr"},
    {"stream.odd-mask", "stream_create_masked mask=4"},
    {"event.interprocess-unrecorded", "e = event_create flags=untimed+interprocess;stream_wait event=e"},
    {"event.interprocess-reused",
     "e = event_create flags=untimed+interprocess;repeat 33;event_record event=e;end;stream_wait event=e"},
    {"ipc.pool-again", "o = pool_create shareable=fd;f = pool_export pool=o;pool_export pool=o"},
    {"ipc.pool-other-device", "process 0;o = pool_create device=1 shareable=fd;f = pool_export pool=o;send fd=f "
                              "to=1;barrier b;process 1;set_device device=1;r = receive from=0;pool_import fd=r"},
    {"stream-query.legacy", "stream_device stream=legacy"},
    {"transfer.cooperative", MODULE BUFFER "transfer_cooperative dst=d src=d+8 size=8 function=f"},
    {"transfer.compiled", BINARY BUFFER "c = compiled_kernel binary=b;transfer dst=d src=d+8 size=8 compiled=c"},
    {"transfer.timed", BINARY BUFFER RECORDED
     "c = compiled_kernel binary=b;v = event_create;transfer_timed dst=d src=d+8 size=8 compiled=c start=v event=e"},
    {"transfer.scratch",
     BINARY BUFFER "c = compiled_kernel binary=b through=scratch;transfer dst=d src=d+8 size=8 compiled=c"},
    {"symbol.copy", BINARY BUFFER "to_symbol src=d size=64 binary=b offset=4032"},
    {"symbol.default-kind", BINARY BUFFER "to_symbol src=d size=64 binary=b kind=default"},
    {"symbol.overrun", BINARY BUFFER "to_symbol src=d size=64 binary=b offset=4033"},
    {"user-object.held", "user_object_create"},
};

static struct simulated on(enum vendor vendor, int version, void (*tamper)(struct call *), const char *lines) {
    struct simulated run = simulated_on(vendor, version, 2 * MIB);
    run.target.devices = strstr(lines, "device_reset") ? 1 : run.target.devices;
    run.tamper = tamper;
    simulate(&run, lines);
    text_free(&run.expected);
    return run;
}

static struct simulated on_hip(const char *lines) {
    return on(VENDOR_HIP, 603, NULL, lines);
}

TEST(each_situation_gets_its_rule) {
    /* Those of the driver oracle, and that of two calls at once, aren't a single call's. The others have tests of
     * their own. */
    bool reached[RULE_COUNT] = {[RULE_NONE] = true,
                                [RULE_POOL_VMM] = true,
                                [RULE_CAPTURE_MEMSET] = true,
                                [RULE_RESERVE_LOW_HINT] = true,
                                [RULE_RELEASE_FREES] = true,
                                [RULE_RETAIN_ADDS_REF] = true,
                                [RULE_IMPORT_OWN_REF] = true,
                                [RULE_RACE] = true,
                                [RULE_TRANSFER_EX_PER_THREAD] = true,
                                [RULE_POINTER_HUGE] = true,
                                [RULE_ERROR_AFTER_GRAPH] = true,
                                [RULE_STEADY] = true,
                                [RULE_CAPTURE_OTHER_THREAD] = true,
                                [RULE_IPC_ORPHANED] = true,
                                [RULE_GRAPH_SIDE_STREAMS] = true,
                                [RULE_CAPTURE_THREAD_LOCAL] = true,
                                [RULE_CAPTURE_DRIVER_API] = true};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct simulated run = on_hip(cases[i][1]);
        if (run.skip || strcmp(rule_get(run.rule)->id, cases[i][0]) != 0)
            fail_msg("%s: expected %s, got %s %s", cases[i][1], cases[i][0], rule_get(run.rule)->id,
                     skip_name(run.skip));
        reached[run.rule] = true;
    }
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        if (!reached[rule])
            fail_msg("no case reaches %s", rule_get(rule)->id);
}

TEST(a_low_hint_has_its_own_rule_where_granules_are_small) {
    struct simulated run = simulated_on(VENDOR_HIP, 702, 4 * KIB);
    simulate(&run, "reserve size=1gran hint=60KiB;reserve size=1gran hint=64KiB");
    assert_int_equal(run.rules[RULE_RESERVE_LOW_HINT], 1);
    assert_int_equal(run.rule, RULE_RESERVE_HINT);
}

TEST(a_captured_call_of_the_driver_api_takes_the_blame_for_its_graph) {
    struct simulated run =
        on(VENDOR_HIP, 702, NULL,
           MODULE CAPTURING "transfer dst=d src=d+8 size=8 function=f stream=s via=hipDrvLaunchKernelEx;"
                            "g = capture_end stream=s;" INSTANTIATE "graph_launch exec=x");
    assert_int_equal(run.rule, RULE_CAPTURE_DRIVER_API);
}

TEST(the_size_of_a_huge_allocation_has_its_own_rule) {
    struct simulated run = simulated_on(VENDOR_HIP, 702, 4 * KIB);
    run.target.memory_budget = 8 * GIB;
    simulate(&run, "d = malloc size=4GiB;pointer_attribute addr=d attribute=size");
    assert_int_equal(run.rule, RULE_POINTER_HUGE);
}

TEST(a_configuration_with_the_per_thread_stream_has_its_own_rule) {
    const char *calls =
        MODULE BUFFER "transfer dst=d src=d+8 size=8 function=f stream=per_thread via=hipDrvLaunchKernelEx";
    assert_int_equal(on(VENDOR_HIP, 702, NULL, calls).rule, RULE_TRANSFER_EX_PER_THREAD);
    assert_int_equal(on(VENDOR_HIP, 603, NULL, calls).rule, RULE_TRANSFER_OK);
}

TEST(a_last_error_that_calls_on_graphs_may_have_changed_has_its_own_rule) {
    assert_int_equal(on(VENDOR_HIP, 702, NULL, "last_error;g = graph_create;last_error").rule, RULE_ERROR_AFTER_GRAPH);
    assert_int_equal(on(VENDOR_HIP, 702, NULL, "last_error;g = graph_create;last_error;last_error").rule, RULE_OK);
}

TEST(rulings_differ_by_vendor_and_version) {
    const char *captured = CAPTURING "memset_async addr=d size=8 stream=s";
    assert_int_equal(on(VENDOR_HIP, 603, NULL, captured).rule, RULE_DATA);
    assert_int_equal(on(VENDOR_HIP, 604, NULL, captured).rule, RULE_CAPTURE_MEMSET);
    assert_int_equal(rule_ruling(RULE_UNMAP_TWICE, VENDOR_HIP, 603).outcome, MUST_FAIL);
    assert_int_equal(rule_ruling(RULE_UNMAP_TWICE, VENDOR_CUDA, 1300).outcome, UNSPECIFIED);
    assert_int_equal(rule_ruling(RULE_RESERVE_ZERO_SIZE, VENDOR_HIP, 604).status, 2);
    assert_int_equal(rule_ruling(RULE_RESERVE_ZERO_SIZE, VENDOR_HIP, 700).status, 1);
}

static void always_succeed(struct call *call) {
    call->status = 0;
}

static void refuse_maps(struct call *call) {
    call->status = call->op == OP_MAP;
}

static void answer_one_address(struct call *call) {
    call->result = 6 * MIB;
}

TEST(a_wrong_status_or_result_is_a_breach) {
    assert_int_equal(on(VENDOR_HIP, 603, always_succeed, MAPPED "unmap addr=p size=1gran").breach,
                     BREACH_FALSE_SUCCESS);
    assert_int_equal(on(VENDOR_HIP, 603, refuse_maps, MAPPED).breach, BREACH_FALSE_FAILURE);
    assert_int_equal(on(VENDOR_HIP, 603, answer_one_address, "malloc size=1").breach, BREACH_NONE);
    assert_int_equal(on(VENDOR_HIP, 603, answer_one_address, "malloc size=1;malloc size=1").breach,
                     BREACH_WRONG_RESULT);
    assert_int_equal(on(VENDOR_HIP, 603, answer_one_address, "reserve size=1gran align=4MiB").breach,
                     BREACH_WRONG_RESULT);
    assert_int_equal(on(VENDOR_HIP, 603, answer_one_address, OPEN "get_access addr=p").breach, BREACH_WRONG_RESULT);
}

TEST(nothing_is_held_against_an_object_after_an_unspecified_call) {
    const char *program = RESERVED "unmap addr=p size=1gran;address_free addr=p size=4gran";
    assert_true(on_hip(program).trusted);
    assert_false(on(VENDOR_CUDA, 1300, always_succeed, program).trusted);
    assert_int_equal(on_hip(OPEN "unmap addr=p size=3gran;fill addr=p size=1").skip, SKIP_TAINTED);
    assert_false(on_hip(BUFFER "free addr=d;free addr=d;malloc size=1").trusted);
}

TEST(unspecified_access_leaves_a_mapping_unused_until_the_clean_up_unmaps_it) {
    static const char *const programs[] = {
        OPEN "set_access addr=p size=2gran access=rw location=host;fill addr=p size=1",
        OPEN "set_access addr=p+1gran size=1gran access=none;fill addr=p size=1",
        MAPPED "set_access addr=p size=2gran access=rw,2 device=0,0;fill addr=p size=1",
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        struct simulated run = on_hip(programs[i]);
        assert_int_equal(run.skip, SKIP_TAINTED);
        assert_int_equal(run.ops[OP_UNMAP] + run.ops[OP_RELEASE] + run.ops[OP_ADDRESS_FREE], 3);
    }
}

TEST(a_write_to_a_read_only_mapping_need_not_fault) {
    struct simulated run =
        on_hip(OPEN "fill addr=p size=8;set_access addr=p size=2gran access=r;fill addr=p size=8;check addr=p size=8");
    assert_int_equal(run.classes[CLASS_UNDEFINED], 1);
    assert_int_equal(run.breach, BREACH_NONE);
    assert_int_equal(run.bytes_expected, 0);
}

TEST(a_stale_address_is_used_only_while_nothing_else_can_be_there) {
    const char *reused = "d = malloc size=1;free addr=d;e = malloc size=1;free addr=d";
    assert_int_equal(on_hip(reused).skip, SKIP_NONE);
    assert_int_equal(on(VENDOR_HIP, 603, answer_one_address, reused).skip, SKIP_OCCUPIED);
    const char *left = CREATED "map addr=p size=1gran handle=h;clean_up;q = reserve size=1gran;"
                               "address_free addr=q size=1gran;get_access addr=q";
    assert_int_equal(on_hip(left).skip, SKIP_NONE);
    assert_int_equal(on(VENDOR_HIP, 603, answer_one_address, left).skip, SKIP_OCCUPIED);
    assert_int_equal(on_hip("thread 0;thread 1;" CREATED "map addr=p+3gran size=2gran handle=h").skip, SKIP_OCCUPIED);
}

TEST(nothing_is_promised_of_addresses_that_a_pool_of_hip_7_may_have_mapped) {
    const char *stray = POOLED RESERVED "get_access addr=p+5gran";
    assert_int_equal(on(VENDOR_HIP, 702, NULL, POOLED "get_access addr=a").rule, RULE_POOL_VMM);
    assert_int_equal(on(VENDOR_HIP, 604, NULL, POOLED "get_access addr=a").rule, RULE_GETACCESS_UNMAPPED);
    assert_int_equal(on(VENDOR_HIP, 702, NULL, stray).skip, SKIP_OCCUPIED);
    assert_int_equal(on(VENDOR_HIP, 604, NULL, stray).skip, SKIP_NONE);
}

TEST(calls_that_need_a_failed_result_are_skipped) {
    assert_int_equal(on_hip("p = reserve size=0;address_free addr=p size=1gran").skip, SKIP_UNBOUND);
}

TEST(the_worker_waits_wherever_the_runtime_does_not_promise_to) {
    const char *unmap = OPEN "fill addr=p size=1;unmap addr=p size=2gran";
    const char *release = BUFFER "fill addr=d size=1;free addr=d";
    assert_int_equal(on_hip(unmap).added_waits, 0);
    assert_int_equal(on(VENDOR_HIP, 601, NULL, unmap).added_waits, 1);
    assert_int_equal(on(VENDOR_CUDA, 1300, NULL, unmap).added_waits, 1);
    assert_int_equal(
        on_hip(OPEN "s = stream_create flags=nonblocking;fill addr=p size=1 stream=s;unmap addr=p size=2gran")
            .added_waits,
        1);
    assert_int_equal(on_hip(release).added_waits, 0);
    assert_int_equal(on(VENDOR_CUDA, 1300, NULL, release).added_waits, 1);
}

TEST(a_promise_to_wait_holds_only_where_every_release_picks_the_same_device) {
    static const char *const programs[] = {
        OPEN "fill addr=p size=1;set_device device=1;unmap addr=p size=2gran",
        MAPPED "set_device device=1;set_access addr=p size=2gran access=rw device=1;fill addr=p size=1;"
               "unmap addr=p size=2gran",
        RESERVED SHARED "set_device device=1;k = import fd=f;set_device device=0;map addr=p size=1gran handle=k;"
                        "set_access addr=p size=1gran access=rw;fill addr=p size=1;unmap addr=p size=1gran",
        OPEN STREAM "fill addr=p size=1 stream=s;stream_destroy stream=s;unmap addr=p size=2gran",
        BUFFER "fill addr=d size=1;set_device device=1;free addr=d",
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (on(VENDOR_HIP, 604, NULL, programs[i]).added_waits != 1 ||
            on(VENDOR_HIP, 702, NULL, programs[i]).added_waits != 1)
            fail_msg("%s", programs[i]);
}

static void answer_zero(struct call *call) {
    if (operation_get(call->op)->result == TYPE_NUMBER)
        call->result = 0;
    if (call->op == OP_MALLOC_PITCH || call->op == OP_HANDLE_PROPERTIES)
        call->fields[0] = 0;
}

TEST(registered_memory_is_unregistered_before_it_is_freed) {
    struct simulated run = on_hip(REGISTERED "pageable_free addr=m");
    assert_int_equal(run.skip, SKIP_OCCUPIED);
    assert_true(run.ops[OP_HOST_UNREGISTER] == 1 && run.ops[OP_PAGEABLE_FREE] == 1 && !run.left_alive);
}

TEST(a_wrong_answer_to_a_question_is_a_breach) {
    static const char *const programs[] = {"granularity",
                                           "can_access_peer peer=1",
                                           CREATED "handle_properties handle=h",
                                           "stream_sync;stream_query",
                                           "pool_threshold size=1;pool_get",
                                           POOLED "pool_get attribute=used",
                                           "malloc_pitch width=8 height=1"};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (on(VENDOR_HIP, 603, answer_zero, programs[i]).breach != BREACH_WRONG_RESULT)
            fail_msg("%s", programs[i]);
    assert_int_equal(on(VENDOR_HIP, 603, answer_zero, "spin 1ms;stream_query").breach, BREACH_NONE);
}

TEST(pool_memory_is_used_and_freed_only_in_an_order_that_was_spelt_out) {
    assert_int_equal(on_hip(POOLED "fill addr=a size=8 stream=s;free_async addr=a stream=s").added_waits, 0);
    assert_int_equal(on_hip(POOLED "fill addr=a size=8").added_waits, 1);
    assert_int_equal(on_hip(POOLED "fill addr=a size=8 stream=s;free_async addr=a").added_waits, 1);
}

TEST(the_worker_never_waits_inside_a_capture_and_ends_one_that_is_left_open) {
    struct simulated run = on(VENDOR_CUDA, 1300, NULL, OPEN "fill addr=p size=1;" CAPTURING "unmap addr=p size=2gran");
    assert_int_equal(run.skip, SKIP_OCCUPIED);
    assert_int_equal(run.ops[OP_CAPTURE_END] + run.ops[OP_GRAPH_DESTROY], 2);
    assert_int_equal(run.classes[CLASS_UNDEFINED], 0);
}

TEST(after_a_refusal_only_valid_calls_are_made) {
    assert_int_equal(on(VENDOR_HIP, 603, refuse_maps, MAPPED "fill addr=p size=1").skip, SKIP_UNBOUND);
    assert_int_equal(on(VENDOR_HIP, 603, refuse_maps, MAPPED "malloc size=1").skip, SKIP_NONE);
}

TEST(the_clean_up_gives_everything_back_with_valid_calls) {
    struct simulated run =
        on_hip(TWICE "retain addr=p;release handle=k;host_alloc size=1;stream_create;event_create;malloc_async "
                     "size=1;malloc_pitch width=1 height=1");
    assert_int_equal(run.left_alive, 0);
    assert_int_equal(run.ops[OP_UNMAP], 2);
    assert_int_equal(run.ops[OP_RELEASE], 3);
    assert_int_equal(run.ops[OP_STREAM_DESTROY] + run.ops[OP_EVENT_DESTROY] + run.ops[OP_ADDRESS_FREE], 3);
    assert_int_equal(run.classes[CLASS_INVALID] + run.classes[CLASS_UNDEFINED], 0);
}

TEST(the_memory_budget_holds) {
    assert_int_equal(on_hip(BUFFER "memset_2d addr=d pitch=2GiB width=8 height=1").skip, SKIP_LIMIT);
    assert_int_equal(on_hip("malloc size=1GiB;malloc size=1").skip, SKIP_LIMIT);
    assert_int_equal(on_hip("d = malloc size=1GiB;free addr=d;malloc size=1").skip, SKIP_NONE);
}

TEST(any_number_of_streams_can_come_and_go) {
    struct simulated run =
        on_hip(BUFFER "repeat 3000;s = stream_create;check addr=d size=1 stream=s;stream_destroy stream=s;end");
    assert_int_equal(run.ops[OP_STREAM_CREATE], 3000);
    assert_in_range(run.added_waits, 1, 10);
}

TEST(pageable_memory_that_may_be_registered_is_never_freed) {
    assert_int_equal(
        on_hip("m = pageable_alloc size=64;host_register addr=m size=64 flags=7;pageable_free addr=m").skip,
        SKIP_TAINTED);
    assert_int_equal(on_hip("m = pageable_alloc size=64;pageable_free addr=m").skip, SKIP_NONE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_situation_gets_its_rule),
        cmocka_unit_test(a_low_hint_has_its_own_rule_where_granules_are_small),
        cmocka_unit_test(a_captured_call_of_the_driver_api_takes_the_blame_for_its_graph),
        cmocka_unit_test(the_size_of_a_huge_allocation_has_its_own_rule),
        cmocka_unit_test(a_configuration_with_the_per_thread_stream_has_its_own_rule),
        cmocka_unit_test(a_last_error_that_calls_on_graphs_may_have_changed_has_its_own_rule),
        cmocka_unit_test(rulings_differ_by_vendor_and_version),
        cmocka_unit_test(a_wrong_status_or_result_is_a_breach),
        cmocka_unit_test(nothing_is_held_against_an_object_after_an_unspecified_call),
        cmocka_unit_test(unspecified_access_leaves_a_mapping_unused_until_the_clean_up_unmaps_it),
        cmocka_unit_test(a_write_to_a_read_only_mapping_need_not_fault),
        cmocka_unit_test(a_stale_address_is_used_only_while_nothing_else_can_be_there),
        cmocka_unit_test(nothing_is_promised_of_addresses_that_a_pool_of_hip_7_may_have_mapped),
        cmocka_unit_test(calls_that_need_a_failed_result_are_skipped),
        cmocka_unit_test(the_worker_waits_wherever_the_runtime_does_not_promise_to),
        cmocka_unit_test(a_promise_to_wait_holds_only_where_every_release_picks_the_same_device),
        cmocka_unit_test(registered_memory_is_unregistered_before_it_is_freed),
        cmocka_unit_test(pageable_memory_that_may_be_registered_is_never_freed),
        cmocka_unit_test(a_wrong_answer_to_a_question_is_a_breach),
        cmocka_unit_test(pool_memory_is_used_and_freed_only_in_an_order_that_was_spelt_out),
        cmocka_unit_test(the_worker_never_waits_inside_a_capture_and_ends_one_that_is_left_open),
        cmocka_unit_test(after_a_refusal_only_valid_calls_are_made),
        cmocka_unit_test(the_clean_up_gives_everything_back_with_valid_calls),
        cmocka_unit_test(the_memory_budget_holds),
        cmocka_unit_test(any_number_of_streams_can_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
