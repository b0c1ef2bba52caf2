/* The kinds of object that calls make, in the order of clean-up, and the types of the values that stand for them. */
#include "lib/program/operations/row.h"

OBJECT_KIND(EXEC) = {OP_EXEC_DESTROY};
OBJECT_KIND(GRAPH) = {OP_GRAPH_DESTROY};
OBJECT_KIND(NODE) = {OP_NONE};
OBJECT_KIND(USER_OBJECT) = {OP_USER_OBJECT_RELEASE};
OBJECT_KIND(EVENT) = {OP_EVENT_DESTROY};
OBJECT_KIND(STREAM) = {OP_STREAM_DESTROY};
OBJECT_KIND(RESERVATION) = {OP_ADDRESS_FREE, .memory = "mapped-memory"};
OBJECT_KIND(HANDLE) = {OP_RELEASE};
OBJECT_KIND(DESCRIPTOR) = {OP_CLOSE};
OBJECT_KIND(IPC_MEMORY) = {OP_IPC_CLOSE, .memory = "ipc-memory"};
OBJECT_KIND(IMPORTED_POOL_MEMORY) = {OP_FREE, .memory = "imported-pool-memory"};
OBJECT_KIND(DEVICE_MEMORY) = {OP_FREE, .memory = "device-memory", .is_own_allocation = true};
OBJECT_KIND(MANAGED_MEMORY) = {OP_FREE, .memory = "managed-memory"};
OBJECT_KIND(POOL_MEMORY) = {OP_FREE_ASYNC, .memory = "pool-memory"};
OBJECT_KIND(GRAPH_MEMORY) = {OP_FREE_ASYNC, .memory = "graph-memory", .is_view = true};
OBJECT_KIND(POOL) = {OP_POOL_DESTROY};
OBJECT_KIND(PINNED_MEMORY) = {OP_HOST_FREE, .memory = "pinned-memory", .is_on_host = true, .is_own_allocation = true};
OBJECT_KIND(REGISTERED_MEMORY) = {OP_NONE, .memory = "registered-memory", .is_view = true};
OBJECT_KIND(PAGEABLE_MEMORY) = {OP_PAGEABLE_FREE, .memory = "pageable-memory", .is_on_host = true};
OBJECT_KIND(SYMBOL_MEMORY) = {OP_NONE, .memory = "symbol-memory", .is_view = true};
OBJECT_KIND(FUNCTION) = {OP_NONE};
OBJECT_KIND(MODULE) = {OP_MODULE_UNLOAD};
OBJECT_KIND(LIBRARY) = {OP_LIBRARY_UNLOAD};
OBJECT_KIND(BINARY) = {OP_BINARY_UNREGISTER};
OBJECT_KIND(CONTEXT) = {OP_CONTEXT_DESTROY};

const struct type_info *type_get(enum type type) {
    static const struct type_info types[TYPE_COUNT] = {
        [TYPE_NONE] = {"nothing"},
        [TYPE_NUMBER] = {"a number", 'n', {"int", "int"}},
        [TYPE_SIZE] = {"a size", 'n', {"size_t", "size_t"}},
        [TYPE_DURATION] = {"a duration", 'n', {"uint64_t", "uint64_t"}},
        [TYPE_PROPERTIES] = {"a set of properties", 'i'},
        [TYPE_ADDRESS] = {"an address", 'p', {"char *", "CUdeviceptr"}},
        [TYPE_HANDLE] = {"a handle", 'h', {"hipMemGenericAllocationHandle_t", "CUmemGenericAllocationHandle"}},
        [TYPE_DESCRIPTOR] = {"a descriptor", 'f', {"int", "int"}},
        [TYPE_STREAM] = {"a stream", 's', {"hipStream_t", "CUstream"}},
        [TYPE_EVENT] = {"an event", 'e', {"hipEvent_t", "CUevent"}},
        [TYPE_GRAPH] = {"a graph", 'g', {"hipGraph_t", "CUgraph"}},
        [TYPE_EXEC] = {"an executable graph", 'x', {"hipGraphExec_t", "CUgraphExec"}},
        [TYPE_NODE] = {"a graph's node", 'k', {"hipGraphNode_t", "CUgraphNode"}},
        [TYPE_USER_OBJECT] = {"a user object", 'u', {"hipUserObject_t", "CUuserObject"}},
        [TYPE_MODULE] = {"a module", 'm', {"hipModule_t", "CUmodule"}},
        [TYPE_LIBRARY] = {"a library", 'l', {"hipLibrary_t", "CUlibrary"}},
        [TYPE_BINARY] = {"a fat binary", 'b', {"void *", "void *"}},
        [TYPE_FUNCTION] = {"a function", 'r', {"hipFunction_t", "CUfunction"}},
        [TYPE_COMPILED] = {"a compiled kernel", 'c', {"const void *", "const void *"}},
        [TYPE_POOL] = {"a pool", 'o', {"hipMemPool_t", "CUmemoryPool"}},
        [TYPE_CONTEXT] = {"a context", 't', {"hipCtx_t", "CUcontext"}},
    };
    return &types[type];
}
