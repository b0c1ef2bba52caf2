/* The amdgpu driver's lines in the kernel's log: page-fault blocks, hangs and resets, and notices of pressure. */
#include "collector/logs/parser.h"

#include "lib/base/memory.h"

#include <string.h>

enum part { HEADER = 1, PROCESS = 2, ADDRESS = 4, STATUS = 8, CLIENT = 16, DIRECTION = 32 };
enum { PERMISSION_READ = 0x3, PERMISSION_WRITE = 0x5, PERMISSION_EXECUTE = 0xb };

#define PROCESS_PATTERN "[Pp]rocess (?!information: )(.*?) ?pid (\\d+) thread"
/* gfx12 adds the number of the pipe. */
#define MES_PATTERN "\\bMES(?:\\([\\d, ]+\\))?"
#define RECOVERY_PATTERN                                                                                               \
    "(?i:failed to (?:remove (?:hardware )?queue|evict|quiesce|unmap legacy))|(?:ring|MODE\\d|BACO|GPU) reset|"        \
    "Ring \\S+ reset|VRAM is lost"

static void read_device(char *pci, size_t size, const struct log_line *line) {
    struct log_match match;
    *pci = '\0';
    if (log_find("amdgpu ([\\da-f]{4}:[\\da-f]{2}:[\\da-f]{2})\\.\\d", line->body, &match))
        log_span_copy(pci, size, match.groups[1]);
}

static void start_event(struct log_event *event, enum log_role role, const struct log_hit *hit) {
    log_event_start(event, role, hit->line, hit->groups[0].start);
    log_event_set_system(event, hit->line);
    read_device(event->incident.pci, sizeof event->incident.pci, hit->line);
}

/* Old kernels print only the client's id. The ids in this table mean the same in every generation's graphics hub. */
static void name_client(const struct log_block *block, char *name, size_t size) {
    static const char *const shared[] = {[4] = "cpf", "cpc", "cpg", "rlc", "tcp", "sqc-inst", "sqc-data", "sqg"};
    uint32_t id = block->status >> 9 & 0x1ff;
    const char *hub = block->is_mmhub ? "mmhub-" : "";
    if (*block->client && strcmp(block->client, "unknown") != 0)
        text_format(name, size, "%s%s", hub, block->client);
    else if (!block->is_mmhub && id < COUNT_OF(shared) && shared[id])
        text_format(name, size, "%s", shared[id]);
    else
        text_format(name, size, "%sclient-%u", hub, id);
}

/* The status word also has the VMID, and whether more faults followed, so it can't name a fault as it is. */
static void name_by_status(const struct log_block *block, char *reason, size_t size) {
    char client[48];
    uint32_t permission = block->status >> 4 & 0xf;
    bool writes = block->status >> 18 & 1;
    name_client(block, client, sizeof client);
    if (permission == PERMISSION_EXECUTE)
        text_format(reason, size, "%s-execute", client);
    else if (permission == (writes ? PERMISSION_WRITE : PERMISSION_READ))
        text_format(reason, size, "%s-%s", client, writes ? "write" : "read");
    else
        text_format(reason, size, "%s-%s-permission-%x", client, writes ? "write" : "read", permission);
}

/* Unless the fault is a retry, "ring" holds bits 1 to 8 of the status. */
static const char *name_by_ring(const struct log_block *block) {
    uint32_t permission = block->is_retry ? 0 : block->ring >> 3 & 0xf;
    return permission == PERMISSION_READ    ? "unknown-read"
           : permission == PERMISSION_WRITE ? "unknown-write"
                                            : "unknown";
}

static void finish_block(struct log_parser *parser, struct log_block *block) {
    char reason[80];
    bool has_status = block->status != 0 && block->status != UINT32_MAX;
    if (has_status)
        name_by_status(block, reason, sizeof reason);
    else
        TEXT_SET(reason, "%s", name_by_ring(block));
    block->event.role = has_status ? LOG_ROLE_DRIVER : LOG_ROLE_HINT;
    log_event_name(&block->event, "amdgpu-fault", "gpu-fault", reason, "");
    if (has_status || block->parts & (HEADER | ADDRESS))
        log_parser_emit(parser, &block->event);
    size_t later = (size_t)(parser->blocks + --parser->block_count - block);
    memmove(block, block + 1, later * sizeof *block);
}

void log_blocks_finish(struct log_parser *parser, uint64_t line) {
    for (size_t i = 0; i < parser->block_count;)
        if (parser->blocks[i].event.last_line < line)
            finish_block(parser, &parser->blocks[i]);
        else
            i++;
}

/* The blocks of two GPUs interleave line by line. */
static struct log_block *find_block(struct log_parser *parser, const struct log_line *line) {
    char pci[sizeof parser->blocks[0].event.incident.pci];
    read_device(pci, sizeof pci, line);
    for (size_t i = parser->block_count; i-- > 0;)
        if (!*pci || strcmp(parser->blocks[i].event.incident.pci, pci) == 0)
            return &parser->blocks[i];
    return NULL;
}

/* The parts may come in either order: some journals put the newest line first. */
static struct log_block *add_part(struct log_parser *parser, const struct log_hit *hit, enum part part) {
    struct log_block *block = find_block(parser, hit->line);
    bool is_tail = block && part == HEADER && !(block->latest_part & (PROCESS | ADDRESS));
    if (block && (block->parts & part || is_tail)) {
        finish_block(parser, block);
        block = NULL;
    }
    if (block) {
        log_event_add_line(&block->event, hit->line);
    } else {
        if (parser->block_count == LOG_BLOCKS)
            finish_block(parser, parser->blocks);
        block = &parser->blocks[parser->block_count++];
        *block = (struct log_block){0};
        start_event(&block->event, LOG_ROLE_DRIVER, hit);
    }
    block->parts |= part;
    block->latest_part = part;
    return block;
}

static void read_header(struct log_parser *parser, const struct log_hit *hit) {
    struct log_match match;
    struct log_block *block = add_part(parser, hit, HEADER);
    bool is_last = block->parts != HEADER;
    LOG_COPY(block->event.incident.message, log_span_of(hit->groups[0].start));
    block->is_mmhub = text_starts_with(hit->groups[1].start, "mmhub");
    block->is_retry = log_span_is(hit->groups[2], "retry ");
    block->ring = (uint32_t)log_span_int(hit->groups[3]);
    block->event.pasid = log_span_int(hit->groups[5]);
    block->event.may_follow_reset = log_span_is(hit->groups[4], "0") && !block->event.pasid;
    if (log_find(PROCESS_PATTERN, hit->groups[0].start, &match)) {
        log_event_set_process(&block->event, match.groups[1], match.groups[2]);
        block->parts |= PROCESS;
    }
    if (is_last)
        finish_block(parser, block);
}

static void read_address(struct log_parser *parser, const struct log_hit *hit) {
    log_event_set_address(&add_part(parser, hit, ADDRESS)->event, log_span_number(hit->groups[1], 16));
}

static void read_status(struct log_parser *parser, const struct log_hit *hit) {
    add_part(parser, hit, STATUS)->status = (uint32_t)log_span_number(hit->groups[1], 16);
}

static void read_client(struct log_parser *parser, const struct log_hit *hit) {
    struct log_block *block = add_part(parser, hit, CLIENT);
    LOG_SLUG(block->client, hit->groups[1]);
}

static void read_direction(struct log_parser *parser, const struct log_hit *hit) {
    struct log_block *block = add_part(parser, hit, DIRECTION);
    if (block->parts & HEADER)
        finish_block(parser, block);
}

static void read_detail(struct log_parser *parser, const struct log_hit *hit) {
    struct log_block *block = find_block(parser, hit->line);
    if (block)
        log_event_add_line(&block->event, hit->line);
}

/* Reads a fault of gfx8 or earlier, where the block's last line has all the details. */
static void read_old_fault(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    char client[16], access[8], reason[32];
    start_event(&event, LOG_ROLE_DRIVER, hit);
    event.pasid = log_span_int(hit->groups[1]);
    log_event_set_address(&event, log_span_number(hit->groups[2], 10) << 12);
    LOG_SLUG(access, hit->groups[3]);
    LOG_SLUG(client, hit->groups[4]);
    TEXT_SET(reason, "%s-%s", *client ? client : "unknown", access);
    log_event_name(&event, "amdgpu-fault", "gpu-fault", reason, "");
    log_parser_emit(parser, &event);
}

static void emit(struct log_parser *parser, const struct log_hit *hit, struct log_event *event, const char *reason) {
    struct log_block *block = find_block(parser, hit->line);
    const char *kind = hit->rule->kind ? hit->rule->kind : "gpu-hang";
    if (block)
        finish_block(parser, block);
    log_event_name(event, strcmp(kind, "gpu-hang") == 0 ? "amdgpu-hang" : "amdgpu-exception", kind, reason, "");
    log_parser_emit(parser, event);
}

/* The line names the process of the open fault block if that has none yet, and otherwise that of a hang. */
static void read_process(struct log_parser *parser, const struct log_hit *hit) {
    struct log_block *block = find_block(parser, hit->line);
    struct log_event event;
    if (block && !(block->parts & PROCESS)) {
        log_event_set_process(&add_part(parser, hit, PROCESS)->event, hit->groups[1], hit->groups[2]);
        return;
    }
    start_event(&event, LOG_ROLE_FOLLOWER, hit);
    log_event_set_process(&event, hit->groups[1], hit->groups[2]);
    emit(parser, hit, &event, "");
}

/* The reason is the rule's, followed by what its pattern captured. Old kernels print MES messages by number, and 3 is
 * REMOVE_QUEUE. */
static void read_failure(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    char detail[48], reason[80];
    if (log_span_is(hit->groups[1], "3"))
        TEXT_SET(detail, "remove-queue");
    else if (log_span_int(hit->groups[1]))
        TEXT_SET(detail, "message-%d", log_span_int(hit->groups[1]));
    else
        LOG_SLUG(detail, hit->groups[1]);
    TEXT_SET(reason, "%s%s%s", hit->rule->reason, *detail ? "-" : "", detail);
    start_event(&event, LOG_ROLE_DRIVER, hit);
    emit(parser, hit, &event, reason);
}

/* After each of these errors, the driver resets the GPU. */
static void read_fatal_error(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    start_event(&event, LOG_ROLE_DRIVER, hit);
    event.incident.has_reset = true;
    emit(parser, hit, &event, hit->rule->reason);
}

/* The types are the driver's SQ_INTERRUPT_ERROR_TYPE. Any other event of the same failure is more precise, so this one
 * has a low rank. */
static void read_shader_error(struct log_parser *parser, const struct log_hit *hit) {
    static const char *const types[][2] = {{"gpu-exception", "sq-edc-error"},
                                           {"gpu-exception", "sq-illegal-instruction"},
                                           {"gpu-fault", "sq-memory-violation"},
                                           {"gpu-exception", "sq-edc-error"}};
    const char *const *type = types[log_span_int(hit->groups[1])];
    struct log_event event;
    start_event(&event, LOG_ROLE_TRAP, hit);
    log_event_name(&event, "amdgpu-shader", type[0], type[1], "");
    log_parser_emit(parser, &event);
}

/* This line ends a reset of queues alone, which no reset of the GPU follows. Its "tid" is the pid. */
static void read_queue_reset(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    start_event(&event, LOG_ROLE_HINT, hit);
    log_event_set_process(&event, hit->groups[1], hit->groups[2]);
    emit(parser, hit, &event, hit->rule->reason);
    log_correlator_end_reset(&parser->correlator, event.incident.pci);
}

/* If the rule has a reason, the line starts an incident even when the line with the cause is missing. */
static void read_follower(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    start_event(&event, hit->rule->reason ? LOG_ROLE_HINT : LOG_ROLE_FOLLOWER, hit);
    emit(parser, hit, &event, hit->rule->reason ? hit->rule->reason : "");
}

static void read_recovery(struct log_parser *parser, const struct log_hit *hit) {
    char pci[sizeof parser->blocks[0].event.incident.pci];
    read_follower(parser, hit);
    read_device(pci, sizeof pci, hit->line);
    log_correlator_end_reset(&parser->correlator, pci);
}

static void read_notice(struct log_parser *parser, const struct log_hit *hit) {
    const struct log_listener *listener = &parser->correlator.listener;
    if (listener->notice)
        listener->notice(listener->context, hit->rule->reason);
}

const struct log_rule log_amdgpu_rules[] = {
    {"page fault (src_id",
     "(?:\\[(\\w+)\\] )?(retry |no-retry |VMC )?page fault \\(src_id:\\d+ ring:(\\d+) vm_?id:(\\d+) pas_?id:(\\d+)",
     read_header},
    {"in page starting at", "in page starting at address 0x([\\da-f]+)", read_address},
    {"at page 0x", "at page 0x([\\da-f]{16}) from \\d", read_address},
    {"L2_PROTECTION_FAULT_STATUS", "\\w*VM_L2_PROTECTION_FAULT_STATUS(?:_LO32)?: ?0x([\\dA-Fa-f]{8})", read_status},
    {"Faulty UTCL2", "Faulty UTCL2 client ID: (?:(.*) \\(0x|0x)", read_client},
    {"RW: 0x", "(?:amdgpu.*|^ *)RW: 0x[01]\\b", read_direction},
    {"_FAULTS: 0x", "(?:MORE|PERMISSION)_FAULTS", read_detail, NULL, NULL, LOG_NEEDS_INCIDENT},
    {"_ERROR: 0x", "(?:WALKER|MAPPING)_ERROR", read_detail, NULL, NULL, LOG_NEEDS_INCIDENT},
    {" thread ", "amdgpu.*? " PROCESS_PATTERN, read_process, NULL, NULL, LOG_NEEDS_INCIDENT},

    {" timeout, ", "ring ([a-z]+)\\S* timeout, (?:signaled seq|last signaled|but soft recovered)", read_failure, NULL,
     "ring-timeout"},
    {" failed to respon", MES_PATTERN " failed to respon(?:d to|se) msg=(\\w+)", read_failure, NULL, "mes"},
    {" ring buffer is full", MES_PATTERN " ring buffer is full", read_failure, NULL, "mes-ring-full"},
    {"Queue preemption failed", "Queue preemption failed for queue with doorbell_id", read_failure, NULL,
     "queue-preemption"},
    {"qcm fence wait", "qcm fence wait loop timeout expired", read_failure, NULL, "queue-preemption"},
    {"The cp might be", "The cp might be in an unrecoverable state", read_failure, NULL, "queue-preemption"},
    {"Queue preemption time", "amdgpu.*Queue preemption time out", read_failure, NULL, "queue-preemption"},
    {"VM fault (0x", "VM fault \\(0x\\w+, vmid \\d+(?:, pasid (\\d+))?\\) at page (\\d+), (read|write) from '([A-Z]*)",
     read_old_fault},
    {"Illegal opcode in", "Illegal opcode in command stream", read_failure, "gpu-exception", "illegal-opcode"},
    {"uncorrectable hardware", "uncorrectable hardware error ?\\(\\w+\\) detected", read_fatal_error, "gpu-exception",
     "uncorrectable-error"},
    {"poison is consumed", "poison is consumed by client \\d+", read_fatal_error, "gpu-exception", "poison-consumed"},
    {"sq_intr: error", "sq_intr: error, .*\\b(?:err_)?type ([0-3])\\b", read_shader_error},

    {"GPU reset begin!", "GPU reset begin!", read_follower, NULL, "reset"},
    {"MES might be in", "MES might be in unrecoverable state", read_follower, NULL, "reset"},
    {" at pasid ", "queue id 0x[\\da-f]+ at pasid \\w+ is reset", read_follower, NULL, "queue-reset"},
    {"Queues reset on", "Queues reset on process (.*?) ?tid (\\d+) thread", read_queue_reset, NULL, "queue-reset"},
    {") succeeded!", "GPU reset\\(\\d+\\) succeeded!", read_recovery, NULL, NULL, LOG_NEEDS_INCIDENT},
    {"reset succeeded", "Ring \\S+ reset succeeded", read_recovery, NULL, NULL, LOG_NEEDS_INCIDENT},

    {"getting oversubscribed", "Runlist is getting oversubscribed", read_notice, NULL, "oversubscribed"},
    {"No more SDMA", "No more SDMA queue to allocate", read_notice, NULL, "no-sdma-queue"},
    {"DQM create queue", "DQM create queue type \\d+ failed", read_notice, NULL, "queue-creation-failed"},
    {"Evicting PASID", "Evicting PASID \\w+ queues", read_notice, NULL, "queues-evicted"},
    {"queue vital buffer", "Freeing queue vital buffer", read_notice, NULL, "queue-buffer-freed"},
    {"get user pages", "Failed to get user pages: -\\d", read_notice, NULL, "user-pages-failed"},
    {"[amdgpu] hogged", "workqueue: \\w+ \\[amdgpu\\] hogged CPU", read_notice, NULL, "cpu-hogged"},

    /* From Linux 7.0 on, a line of a device has only its address before it. */
    {"amdgpu: ", RECOVERY_PATTERN, read_follower, NULL, NULL, LOG_NEEDS_INCIDENT},
    {"amdgpu 0", RECOVERY_PATTERN, read_follower, NULL, NULL, LOG_NEEDS_INCIDENT},
    {"device wedged", "device wedged", read_follower, NULL, NULL, LOG_NEEDS_INCIDENT},
    {0},
};
