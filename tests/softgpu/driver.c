/* The driver's own rules, through its ioctls. Each is what Linux's amdkfd does. */
#include "softgpu/kfd_abi.h"
#include "tests/softgpu/gpu.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static int kfd;
static uint32_t gpu_id;

/* Returns 0 or an errno. */
static int call(enum kfd_call number, void *argument) {
    return ioctl(kfd, _IO(KFD_IOCTL_TYPE, number), argument) == 0 ? 0 : errno;
}

static void open_kfd(void) {
    struct kfd_apertures apertures;
    kfd = open("/dev/kfd", O_RDWR);
    assert_int_equal(
        call(KFD_GET_PROCESS_APERTURES_NEW, &(struct kfd_get_process_apertures_new){(uint64_t)&apertures, 1}), 0);
    gpu_id = apertures.gpu_id;
}

/* A test that runs in a child, with /dev/kfd open and no ROCr. */
#define DRIVER_TEST(name)                                                                                              \
    static void name##_body(void);                                                                                     \
    static void name##_child(void) {                                                                                   \
        open_kfd();                                                                                                    \
        name##_body();                                                                                                 \
    }                                                                                                                  \
    TEST(name) {                                                                                                       \
        rig_run(name##_child, (struct rig_settings){0}, 0);                                                            \
    }                                                                                                                  \
    static void name##_body(void)

static uint64_t allocate(uint64_t address) {
    struct kfd_alloc_memory_of_gpu request = {address, PAGE, .gpu_id = gpu_id, .flags = KFD_MEMORY_GTT};
    assert_int_equal(call(KFD_ALLOC_MEMORY_OF_GPU, &request), 0);
    return request.handle;
}

static int change_mapping(enum kfd_call number, uint64_t handle) {
    return call(number, &(struct kfd_map_memory_to_gpu){handle, (uint64_t)&gpu_id, 1});
}

DRIVER_TEST(mapped_memory_cannot_be_freed_nor_a_live_queues_unmapped) {
    uint64_t ring = allocate(GIB);
    struct kfd_create_queue queue = {GIB, GIB, GIB, 0, PAGE, gpu_id, KFD_QUEUE_COMPUTE_AQL, 100};
    assert_int_equal(call(KFD_CREATE_QUEUE, &queue), EINVAL);
    assert_int_equal(change_mapping(KFD_UNMAP_MEMORY_FROM_GPU, ring), EINVAL);
    assert_int_equal(change_mapping(KFD_MAP_MEMORY_TO_GPU, ring), 0);
    assert_int_equal(change_mapping(KFD_MAP_MEMORY_TO_GPU, allocate(GIB)), EINVAL);
    assert_int_equal(call(KFD_CREATE_QUEUE, &queue), 0);
    assert_int_equal(change_mapping(KFD_UNMAP_MEMORY_FROM_GPU, ring), EBUSY);
    assert_int_equal(call(KFD_DESTROY_QUEUE, &queue.queue_id), 0);
    assert_int_equal(call(KFD_FREE_MEMORY_OF_GPU, &ring), EBUSY);
    assert_int_equal(change_mapping(KFD_UNMAP_MEMORY_FROM_GPU, ring), 0);
    assert_int_equal(call(KFD_FREE_MEMORY_OF_GPU, &ring), 0);
    assert_int_equal(call(KFD_FREE_MEMORY_OF_GPU, &ring), EINVAL);
}

static uint32_t wait_for(struct kfd_awaited_event *event) {
    struct kfd_wait_events request = {(uint64_t)event, 1};
    assert_int_equal(call(KFD_WAIT_EVENTS, &request), 0);
    return request.wait_result;
}

DRIVER_TEST(a_waiter_that_gives_an_age_sees_a_signal_that_another_took) {
    struct kfd_create_event event = {.event_type = KFD_EVENT_SIGNAL, .auto_reset = 1};
    assert_int_equal(call(KFD_CREATE_EVENT, &event), 0);
    struct kfd_awaited_event ageless = {.event_id = event.event_id};
    struct kfd_awaited_event aged = {.details.last_event_age = 1, .event_id = event.event_id};
    assert_int_equal(wait_for(&aged), KFD_WAIT_TIMEOUT);
    assert_int_equal(call(KFD_SET_EVENT, &event.event_id), 0);
    assert_int_equal(wait_for(&ageless), KFD_WAIT_COMPLETE);
    assert_int_equal(wait_for(&ageless), KFD_WAIT_TIMEOUT);
    assert_int_equal(wait_for(&aged), KFD_WAIT_COMPLETE);
    assert_int_equal(aged.details.last_event_age, 2);
    assert_int_equal(wait_for(&aged), KFD_WAIT_TIMEOUT);
}

static struct kfd_svm_attribute use_svm(uint32_t operation, char *start, uint64_t size,
                                        struct kfd_svm_attribute given) {
    struct kfd_svm *request = memory_new(1, sizeof *request + sizeof given);
    *request = (struct kfd_svm){(uint64_t)start, size, operation, 1};
    request->attrs[0] = given;
    assert_int_equal(call(KFD_SVM, request), 0);
    given = request->attrs[0];
    free(request);
    return given;
}

DRIVER_TEST(an_svm_range_is_split_and_answers_with_what_its_parts_share) {
    char *pages = mmap(NULL, 3 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct kfd_svm_attribute access = {KFD_SVM_ACCESS, gpu_id};
    use_svm(KFD_SVM_SET_ATTR, pages, 3 * PAGE, access);
    use_svm(KFD_SVM_SET_ATTR, pages + PAGE, PAGE, (struct kfd_svm_attribute){KFD_SVM_NO_ACCESS, gpu_id});
    assert_int_equal(use_svm(KFD_SVM_GET_ATTR, pages, PAGE, access).type, KFD_SVM_ACCESS);
    assert_int_equal(use_svm(KFD_SVM_GET_ATTR, pages + 2 * PAGE, PAGE, access).type, KFD_SVM_ACCESS);
    assert_int_equal(use_svm(KFD_SVM_GET_ATTR, pages, 3 * PAGE, access).type, KFD_SVM_NO_ACCESS);
}

DRIVER_TEST(a_forked_child_cannot_use_its_parents_device) {
    struct kfd_get_version version;
    int status = -1;
    if (fork() == 0)
        _exit(call(KFD_GET_VERSION, &version) == 0);
    assert_true(wait(&status) > 0 && status == 0);
    assert_int_equal(call(KFD_GET_VERSION, &version), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mapped_memory_cannot_be_freed_nor_a_live_queues_unmapped),
        cmocka_unit_test(a_waiter_that_gives_an_age_sees_a_signal_that_another_took),
        cmocka_unit_test(an_svm_range_is_split_and_answers_with_what_its_parts_share),
        cmocka_unit_test(a_forked_child_cannot_use_its_parents_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
