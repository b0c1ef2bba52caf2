#include "collector/coverage/reasons.h"

#include "lib/base/text.h"

#include <fnmatch.h>
#include <string.h>

const struct function_reason function_reasons[] = {
    {"Graphics and OpenGL", "It needs an OpenGL context, which a worker doesn't have.", "hipGL* hipGraphics*"},
    {"Textures", "Programs have no textures, and softgpu has no image hardware.",
     "*Texture* hipTex* hipModuleGetTexRef"},
    {"Surfaces", "Programs have no surfaces, and softgpu has no image hardware.", "*Surface*"},
    {"Arrays", "Programs have no arrays, whose layout is that of an image. softgpu has no image hardware.",
     "*Array* hipMemcpyAto* hipMemcpy?toA* *ChannelDesc"},
    {"External memory and semaphores", "It needs an object from another API, such as Vulkan.",
     "*ExternalMemory* *ExternalSemaphore*"},
    {"hiprtc and the linker", "It compiles or links code, which tests the compiler and not the runtime.",
     "hiprtc* hipLink* __hipGetPCH"},
    {"The profiler, tracing and the debugger", "It is for tools that watch an application, and gives the GPU no work.",
     "hipProfiler* hipRegister*Callback hipRemove*Callback hip*ActivityCallback hipApiName hipGetCmdName "
     "hipKernelNameRef* amd_dbgapi_*"},
    {"Not part of the API", "It is a conversion that the compiler's own code calls.", "__gnu_*"},
    {"Launches through C++ names", "It is exported under a C++ name, which a form can't call.", "_Z*"},
    {"Old layouts", "It is kept for programs that were compiled before HIP 6. Its newer form is called.",
     "hipChooseDevice hip*R0000"},
    {"Deprecated calls on contexts", "HIP's header deprecates it, and it does little or nothing on an AMD GPU.",
     "hipCtx* hipDevicePrimaryCtx*"},
    {"Launches on several devices", "The model follows a launch on one device only.", "*MultiDevice"},
    {"Launches with a global size", "It takes the grid in work-items, which no operation has.",
     "hip*ModuleLaunchKernel"},
    {"Batches", "It takes a list of unlike items, which a program's line can't hold.", "*Batch*"},
    {"Synchronous calls on the per-thread stream", "The model has a synchronous call only on the null stream.",
     "hipMem*_spt"},
    {"Code from files and bundles", "hipshake keeps its code in memory, as one code object.",
     "hipModuleLoad hipModuleLoadFatBinary hipLibraryLoadFromFile"},
    {"Managed variables", "The kernels' code has no managed variable.", "__hipRegisterManagedVar"},
    {"Handles for other drivers", "It gives a dma-buf for a network card, which softgpu lacks.",
     "hipMemGetHandleForAddressRange"},
    {"Variants", "It is another way to make a call that an operation has, and no form has been written for it.",
     "__hip*CallConfiguration hipDrvGraphMemcpyNodeGetParams hipExtGetLastError hipGetDriverEntryPoint_spt "
     "hipKernelGet* hipMemcpy3DPeer* hipMemsetD2D*"},
    {"Topology and occupancy", "The model knows no right answer for it.",
     "hipExtGetLinkTypeAndHopCount hipOccupancyAvailable* hipSetValidDevices"},
    {0},
};

static bool matches_any(const char *patterns, const char *name) {
    while (*patterns) {
        char pattern[64];
        size_t length = strcspn(patterns, " ");
        TEXT_SET(pattern, "%.*s", (int)length, patterns);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

const struct function_reason *function_reason_find(const char *name) {
    for (const struct function_reason *reason = function_reasons; reason->title; reason++)
        if (matches_any(reason->patterns, name))
            return reason;
    return NULL;
}
