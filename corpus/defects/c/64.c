/* Memory from an imported pool of device 1 is mapped for device 0, so device 1 can't use it, with HIP 7.2.53211 on a
 * software GPU. This should exit with status 0.
 * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include 64.c -L/opt/rocm/lib -lamdhip64 && ./a.out
 * It needs two GPUs. */
#include <hip/hip_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#define CHECK(ok)                                                                                                      \
    do {                                                                                                               \
        if (!(ok)) {                                                                                                   \
            fprintf(stderr, "line %d: expected %s; HIP's last error is %s\n", __LINE__, #ok,                           \
                    hipGetErrorName(hipPeekAtLastError()));                                                            \
            _Exit(1);                                                                                                  \
        }                                                                                                              \
    } while (0)

static void export_memory(int channel) {
    hipMemPoolProps props = {.allocType = hipMemAllocationTypePinned,
                             .handleTypes = hipMemHandleTypePosixFileDescriptor,
                             .location = {hipMemLocationTypeDevice, 1}};
    hipMemPool_t pool = NULL;
    hipMemPoolPtrExportData data;
    void *d = NULL;
    union {
        struct cmsghdr header;
        int words[6];
    } rights = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {NULL, 0, &(struct iovec){&data, sizeof data}, 1, &rights, sizeof rights, 0};
    CHECK(hipMemPoolCreate(&pool, &props) == hipSuccess);
    CHECK(hipMemPoolExportToShareableHandle(CMSG_DATA(&rights.header), pool, props.handleTypes, 0) == hipSuccess);
    CHECK(hipMallocFromPoolAsync(&d, 4096, pool, NULL) == hipSuccess);
    CHECK(hipStreamSynchronize(NULL) == hipSuccess);
    CHECK(hipMemPoolExportPointer(&data, d) == hipSuccess);
    CHECK(sendmsg(channel, &message, 0) == sizeof data);
    CHECK(read(channel, &data, 1) == 0); /* The importer has ended. */
}

static void import_memory(int channel) {
    hipMemPool_t pool = NULL;
    hipMemPoolPtrExportData data;
    void *d = NULL;
    hipPointerAttribute_t attributes;
    union {
        struct cmsghdr header;
        int words[6];
    } rights = {0};
    struct msghdr message = {NULL, 0, &(struct iovec){&data, sizeof data}, 1, &rights, sizeof rights, 0};
    CHECK(recvmsg(channel, &message, 0) == sizeof data);
    void *handle = (void *)(size_t) * (int *)CMSG_DATA(&rights.header);
    CHECK(hipMemPoolImportFromShareableHandle(&pool, handle, hipMemHandleTypePosixFileDescriptor, 0) == hipSuccess);
    CHECK(hipMemPoolImportPointer(&d, pool, &data) == hipSuccess);
    CHECK(hipPointerGetAttributes(&attributes, d) == hipSuccess);
    CHECK(attributes.device == 1);
}

int main(void) {
    int channel[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, channel) == 0);
    int is_importer = fork() != 0;
    CHECK(close(channel[!is_importer]) == 0);
    CHECK(hipSetDevice(1) == hipSuccess);
    (is_importer ? import_memory : export_memory)(channel[is_importer]);
}
