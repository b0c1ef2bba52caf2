/* With NVIDIA's driver 580.178.04, the nodes that follow a disabled root can run before the earlier work of the stream.
 * This should exit with status 0.
 * cc -I/usr/local/cuda/include cuda-disabled-root.c -lcuda && ./a.out */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#define CHECK(call)                                                                                                    \
    do {                                                                                                               \
        if (call) {                                                                                                    \
            fprintf(stderr, "line %d: %s failed\n", __LINE__, #call);                                                  \
            exit(2);                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Each thread waits 300 microseconds, and then stores the value in its byte. */
static const char ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".visible .entry late(.param .u64 bytes, .param .u32 value) {\n"
                          ".reg .u64 at, now, end, offset; .reg .u32 x, i; .reg .pred early;\n"
                          "ld.param.u64 at, [bytes]; ld.param.u32 x, [value];\n"
                          "mov.u64 end, %globaltimer; add.u64 end, end, 300000;\n"
                          "again: mov.u64 now, %globaltimer; setp.lt.u64 early, now, end; @early bra again;\n"
                          "mov.u32 i, %tid.x; cvt.u64.u32 offset, i; add.u64 at, at, offset; st.u8 [at], x; ret; }\n";

static CUgraphNode add_copy(CUgraph graph, CUgraphNode after, CUdeviceptr to, CUdeviceptr from, size_t size,
                            CUcontext context) {
    CUgraphNode node = NULL;
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = from,
                          .dstDevice = to,
                          .WidthInBytes = size,
                          .Height = 1,
                          .Depth = 1};
    CHECK(cuGraphAddMemcpyNode(&node, graph, &after, 1, &copy, context));
    return node;
}

int main(void) {
    CUcontext context;
    CUmodule module;
    CUfunction late;
    CUdeviceptr d;
    CUstream stream;
    CUgraph graph;
    CUgraphExec exec;
    CUgraphNode root;
    CHECK(cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, ptx) || cuModuleGetFunction(&late, module, "late"));
    CHECK(cuMemAlloc(&d, 160) || cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) || cuGraphCreate(&graph, 0));
    CHECK(cuGraphAddMemsetNode(&root, graph, NULL, 0, &(CUDA_MEMSET_NODE_PARAMS){d + 128, 0, 182, 1, 32, 1}, context));
    add_copy(graph, add_copy(graph, root, d + 136, d + 96, 24, context), d + 32, d + 128, 32, context);
    CHECK(cuGraphInstantiateWithFlags(&exec, graph, 0));
    int is_wrong = 0;
    for (unsigned value = 1; value <= 2; value++) {
        unsigned char bytes[160];
        if (value == 2)
            CHECK(cuGraphNodeSetEnabled(exec, root, 0));
        CHECK(cuLaunchKernel(late, 1, 1, 1, 160, 1, 1, 0, stream, (void *[]){&d, &value}, NULL));
        CHECK(cuGraphLaunch(exec, stream) || cuStreamSynchronize(stream) || cuMemcpyDtoH(bytes, d, 160));
        printf("The root is %s: the copies moved %d, and should have moved %u.\n", value == 2 ? "disabled" : "enabled",
               bytes[40], value);
        is_wrong |= bytes[40] != value;
    }
    return is_wrong;
}
