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
     "hipKernelNameRef* hipGetStreamDeviceId amd_dbgapi_*"},
    {"Not part of the API", "It is a conversion that the compiler's own code calls.", "__gnu_*"},
    {"Launches through C++ names", "It is exported under a C++ name, which a form can't call.", "_Z*"},
    {"No operation", REASON_NO_OPERATION,
     "__hip*CallConfiguration __hipRegister* __hipUnregisterFatBinary hipChooseDevice* hipConfigureCall hipCtx* "
     "hipDevice* hipDriverGetVersion hipDrv* hipEvent* hipExt* hipFree* hipFunc* hipGet* hipGraph* "
     "hipHccModuleLaunchKernel hipHost* hipInit hipIpc* hipKernel* hipLaunch* hipLibrary* hipMalloc* hipMem* "
     "hipModule* "
     "hipOccupancy* hipPointer* hipSet* hipStream* hipThreadExchangeStreamCaptureMode hipUserObject*"},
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
