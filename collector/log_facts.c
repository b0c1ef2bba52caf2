#include "collector/log_facts.h"

#include "base/memory.h"
#include "base/text.h"
#include "softgpu/settings.h"

#include <stdio.h>
#include <string.h>

struct meaning {
    const char *words, *kind, *reason;
};

/* In each, the first that matches wins, and the last matches anything. */
static const struct meaning fault_reasons[] = {
    {"Page not present", "gpu-fault", "page-not-present"},
    {"read-only page", "gpu-fault", "read-only-page"},
    {"marked NX", "gpu-fault", "no-execute-page"},
    {"Host access only", "gpu-fault", "host-access-only"},
    {"ECC failure", "gpu-exception", "ecc"},
    {"hang recovery", "gpu-hang", "hang-recovery"},
    {"", "gpu-fault", "unknown"},
};

static const struct meaning exception_reasons[] = {
    {"GPU Hang", "gpu-hang", "hw-exception"},
    {"ECC", "gpu-exception", "ecc"},
    {"", "gpu-exception", "hw-exception"},
};

static const struct meaning queue_reasons[] = {
    {": 0x29", "gpu-fault", "aperture-violation"},
    {": 0x2b", "gpu-fault", "memory-fault"},
    {": 0x2a", "gpu-exception", "illegal-instruction"},
    {": 0x2d", "gpu-exception", "out-of-registers"},
    {": 0x1016", "gpu-exception", "wave-exception"},
    {": 0x1008", "gpu-exception", "out-of-resources"},
    {"", "gpu-exception", "bad-packet"},
};

static const struct family {
    const char *name, *start;
    const struct meaning *meanings;
} families[] = {
    {"rocr-fault", "Memory access fault by GPU node-", fault_reasons},
    {"rocr-exception", "HW Exception by GPU node-", exception_reasons},
    {"queue-abort", "aborting with error", queue_reasons},
    {"queue-abort", "Aborting with error", queue_reasons},
    {"queue-abort", "aborting with status", queue_reasons},
};

static void read_gpu_failure(struct log_facts *facts, const struct family *family, const char *message) {
    static const char address_words[] = "on address ";
    const struct meaning *meaning = family->meanings;
    while (!strstr(message, meaning->words))
        meaning++;
    const char *address = strstr(message, address_words);
    facts->has_address = address != NULL;
    facts->address = address ? strtoull(address + strlen(address_words), NULL, 16) : 0;
    facts->kind = meaning->kind;
    /* The address varies from hit to hit, but a null pointer is another bug than a stale one. */
    TEXT_SET(facts->reason, "%s%s", meaning->reason, address && facts->address < 0x10000 ? "-near-null" : "");
    TEXT_SET(facts->symptom, "%s:%s", family->name, facts->reason);
    TEXT_SET(facts->line, "%s", message);
}

const char *log_injected_at(const struct log_facts *facts, const char *harm) {
    for (size_t i = 0; i < LOG_HARMS; i++)
        if (strcmp(facts->injections[i].harm, harm) == 0)
            return facts->injections[i].place;
    return NULL;
}

static void read_injection(struct log_facts *facts, const char *message) {
    struct log_injection injection;
    if (sscanf(message, SOFTGPU_INJECTED_LINE "%15s at %23s", injection.harm, injection.place) != 2)
        return;
    for (size_t i = 0; i < LOG_HARMS && !log_injected_at(facts, injection.harm); i++)
        if (!*facts->injections[i].harm)
            facts->injections[i] = injection;
}

void log_read_line(struct log_facts *facts, const char *line) {
    /* Only our own code is built with sanitizers. */
    static const char *const harness_errors[] = {
        SOFTGPU_UNSUPPORTED_LINE,  SOFTGPU_ERROR_LINE,     "hipshake: ",       "hipshake-worker: ",
        "ERROR: AddressSanitizer", "ERROR: LeakSanitizer", ": runtime error: "};
    const char *message = strstr(line, SOFTGPU_INJECTED_LINE);
    if (message)
        read_injection(facts, message);
    for (size_t i = 0; i < COUNT_OF(harness_errors) && !*facts->harness_error; i++)
        if (strstr(line, harness_errors[i]))
            TEXT_SET(facts->harness_error, "%s", line);
    for (size_t i = 0; i < COUNT_OF(families) && !facts->kind; i++)
        if ((message = strstr(line, families[i].start)))
            read_gpu_failure(facts, &families[i], message);
}
