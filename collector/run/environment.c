#include "collector/run/environment.h"

#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/base/units.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <xxhash.h>

/* The kernel gives the first PID namespace this inode, and its log has that namespace's numbers. */
#define FIRST_PID_NAMESPACE 0xeffffffcU

struct value {
    char text[256];
};

/* The rest of the first line that starts with `key`, without separators and quotes; empty if there is none. */
static struct value read_value(const char *path, const char *key) {
    struct text text = {0};
    struct error error;
    struct value value = {""};
    file_read(path, 4 * MIB, &text, &error);
    const char *line = text_string(&text);
    while (*line && !text_starts_with(line, key))
        line += strcspn(line, "\n") + (strchr(line, '\n') != NULL);
    if (*line) {
        line += strlen(key);
        line += strspn(line, " \t:=\"");
        TEXT_SET(value.text, "%.*s", (int)strcspn(line, "\"\n"), line);
    }
    text_free(&text);
    return value;
}

/* In a time namespace, the monotonic clock is this far ahead of the host's. */
static int64_t clock_offset(void) {
    struct value offsets = read_value("/proc/self/timens_offsets", "monotonic");
    char *rest;
    int64_t seconds = strtoll(offsets.text, &rest, 10);
    return seconds * (int64_t)SECOND + strtoll(rest, NULL, 10);
}

void environment_set_id(json_t *summary) {
    uint64_t id;
    if (getrandom(&id, sizeof id, GRND_NONBLOCK) != sizeof id)
        id = random_derive((uint64_t)time(NULL), clock_now());
    json_object_set_new(summary, "id", json_sprintf("%016" PRIx64, id));
}

void environment_set_start(json_t *summary, uint64_t began) {
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    uint64_t unix_time = (uint64_t)wall.tv_sec * SECOND + (uint64_t)wall.tv_nsec - (clock_now() - began);
    char stamp[32];
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&wall.tv_sec, &parts));
    if (!json_object_get(summary, "started"))
        json_set_text(summary, "started", stamp);
    json_t *clock = json_need_object(summary, "clock");
    json_object_set_new(clock, "uptime_us", json_integer(((int64_t)began - clock_offset()) / (int64_t)MICROSECOND));
    json_set_count(clock, "unix_us", unix_time / MICROSECOND);
    json_object_set_new(clock, "utc_offset", json_integer(localtime_r(&wall.tv_sec, &parts)->tm_gmtoff));
}

/* AMD_, GPU_ and ROCM_ are also the prefixes of people's own variables, so those are named one by one. */
static bool is_the_runtimes(const char *name) {
    static const char *const prefixes[] = {"HIP_", "HSA_", "CUDA_"};
    static const char *const names[] = {"AMD_DIRECT_DISPATCH",     "AMD_LOG_LEVEL",        "AMD_LOG_MASK",
                                        "AMD_SERIALIZE_COPY",      "AMD_SERIALIZE_KERNEL", "GPU_DEVICE_ORDINAL",
                                        "GPU_MAX_HW_QUEUES",       "GPU_MAX_HEAP_SIZE",    "ROCR_VISIBLE_DEVICES",
                                        "ROC_ACTIVE_WAIT_TIMEOUT", "ROC_AQL_QUEUE_SIZE"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

/* A variable such as CUDA_REPO_TOKEN, or one that holds a URL, has a runtime's prefix but may be a secret. */
static bool may_be_secret(const char *name, const char *value) {
    static const char *const words[] = {"TOKEN", "SECRET",  "PASS",    "KEY", "CRED",
                                        "AUTH",  "LICENSE", "PRIVATE", "PWD", "LOGIN"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i]))
            return true;
    const char *last_word = strrchr(name, '_');
    return strstr(value, "://") || (last_word && strcasecmp(last_word, "_PAT") == 0);
}

bool environment_may_be_secret(const char *variable) {
    char name[128];
    TEXT_SET(name, "%.*s", (int)strcspn(variable, "="), variable);
    return may_be_secret(name, strchrnul(variable, '='));
}

/* People's own variables have these prefixes too. So such a variable counts as the runtime's only if its value is a
 * small number. */
bool environment_is_the_runtimes(const char *variable) {
    static const char *const shared_prefixes[] = {"AMD_", "GPU_", "ROC_", "ROCR_", "DEBUG_CLR_", "DEBUG_HIP_"};
    char name[128];
    const char *value = strchr(variable, '=');
    TEXT_SET(name, "%.*s", (int)strcspn(variable, "="), variable);
    if (!value || may_be_secret(name, ++value))
        return false;
    bool is_small_number = strlen(value) <= 4 && !value[strspn(value, "0123456789")];
    for (size_t i = 0; is_small_number && i < COUNT_OF(shared_prefixes); i++)
        if (text_starts_with(name, shared_prefixes[i]))
            return true;
    return is_the_runtimes(name) || text_starts_with(name, "HIPSHAKE_");
}

bool environment_picks_a_gpu(const char *variable) {
    return strstr(variable, "VISIBLE_DEVICES=") || text_starts_with(variable, "GPU_DEVICE_ORDINAL=");
}

json_t *environment_variables(char *const *variables) {
    json_t *kept = json_object();
    for (; *variables; variables++) {
        char name[128];
        const char *value = strchr(*variables, '=');
        TEXT_SET(name, "%.*s", (int)strcspn(*variables, "="), *variables);
        if (!value || !is_the_runtimes(name) || may_be_secret(name, value + 1))
            continue;
        /* An empty CUDA_VISIBLE_DEVICES means something. */
        json_object_set_new(kept, name, json_string(""));
        json_set_text(kept, name, value + 1);
    }
    return kept;
}

void environment_set_hash(json_t *runtime, const char *path) {
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return;
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    json_object_set_new(runtime, "xxh128", json_sprintf("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64));
    munmap(bytes, size);
}

static void set_driver(json_t *environment, const char *backend) {
    char driver[600] = "softgpu " HIPSHAKE_VERSION;
    if (strcmp(backend, "cuda") == 0) {
        struct value module = read_value("/sys/module/nvidia/version", "");
        TEXT_SET(driver, "nvidia %s",
                 *module.text ? module.text : read_value("/proc/driver/nvidia/version", "NVRM version").text);
    } else if (strcmp(backend, "hip") == 0) {
        /* Only the separately packaged module has a version of its own. */
        struct value module = read_value("/sys/module/amdgpu/version", "");
        TEXT_SET(driver, "amdgpu %s", *module.text ? module.text : "(no version: as a rule, the kernel's own)");
    }
    json_set_text(environment, "driver", driver);
}

static bool has_host_pids(void) {
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == FIRST_PID_NAMESPACE;
}

static bool has_random_addresses(void) {
    int persona = personality(0xffffffff);
    return *read_value("/proc/sys/kernel/randomize_va_space", "").text != '0' &&
           (persona == -1 || !(persona & ADDR_NO_RANDOMIZE));
}

void environment_set_machine(json_t *summary, const struct environment_runtime *tested) {
    json_t *environment = json_need_object(summary, "environment");
    struct utsname system;
    json_set_text(environment, "os", read_value("/etc/os-release", "PRETTY_NAME").text);
    json_set_text(environment, "kernel", uname(&system) == 0 ? system.release : NULL);
    json_set_text(environment, "cpu", read_value("/proc/cpuinfo", "model name").text);
    json_set_count(environment, "cores", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
    json_set_text(environment, "boot_id", read_value("/proc/sys/kernel/random/boot_id", "").text);
    json_set_flag(environment, "host_pids", has_host_pids());
    json_set_flag(environment, "random_addresses", has_random_addresses());
    set_driver(environment, tested->backend);
    json_t *gpu = json_need_object(environment, "gpu");
    json_set_text(gpu, "name", tested->gpu);
    json_set_text(gpu, "target", tested->target);
    json_set_count(gpu, "memory", tested->memory);
    json_set_text(gpu, "pci", tested->pci);
    json_object_set_new(environment, "variables", environment_variables(environ));
    json_t *runtime = json_need_object(summary, "runtime");
    environment_set_hash(runtime, tested->library);
    if (!*tested->rocr)
        return;
    json_set_text(json_need_object(runtime, "rocr"), "path", tested->rocr);
    environment_set_hash(json_need_object(runtime, "rocr"), tested->rocr);
}

bool environment_has_same_runtime(const json_t *one, const json_t *other) {
    const json_t *left = json_object_get(one, "runtime"), *right = json_object_get(other, "runtime");
    const json_t *left_rocr = json_object_get(left, "rocr"), *right_rocr = json_object_get(right, "rocr");
    return json_agree_on(left, right, "xxh128") &&
           (!left_rocr || !right_rocr || json_agree_on(left_rocr, right_rocr, "xxh128"));
}
