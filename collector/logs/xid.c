/* The Xid lines of NVIDIA's driver. */
#include "collector/logs/parser.h"

#include "lib/base/memory.h"

#include <ctype.h>
#include <string.h>

/* An Xid that isn't listed here is an exception, named by its number. */
static const struct xid {
    int number;
    enum log_role role;
    const char *kind, *reason;
} xids[] = {
    {8, LOG_ROLE_DRIVER, "gpu-hang", "xid-8"},          {13, LOG_ROLE_HINT, "gpu-exception", "xid-13"},
    {31, LOG_ROLE_HINT, "gpu-fault", "xid-31"},         {43, LOG_ROLE_HINT, "gpu-exception", "xid-43"},
    {45, LOG_ROLE_FOLLOWER, "gpu-exception", "xid-45"}, /* clean-up, also after an ordinary kill */
    {79, LOG_ROLE_DRIVER, "gpu-hang", "xid-79"},        {109, LOG_ROLE_DRIVER, "gpu-hang", "xid-109"},
    {119, LOG_ROLE_DRIVER, "gpu-hang", "xid-119"},
};

static bool read_mmu_fault(struct log_event *event, const char *detail) {
    struct log_match match;
    char engine[32], type[32], access[32], reason[112];
    if (!log_find("ENGINE ([A-Z_]+).* faulted @ 0x([\\da-f]+)_([\\da-f]{8})\\. Fault is of type FAULT_(\\w+) "
                  "ACCESS_TYPE_(?:VIRT_)?(\\w+)",
                  detail, &match))
        return false;
    log_event_set_address(event, log_span_number(match.groups[2], 16) << 32 | log_span_number(match.groups[3], 16));
    LOG_SLUG(engine, match.groups[1]);
    LOG_SLUG(type, match.groups[4]);
    LOG_SLUG(access, match.groups[5]);
    TEXT_SET(reason, "xid-31-%s-%s-%s", engine, type, access);
    log_event_name(event, "nvidia", "gpu-fault", reason, "");
    return true;
}

static bool read_warp_exception(struct log_event *event, const char *detail) {
    struct log_match match;
    char text[64], reason[80];
    if (!log_find("Warp Exception on \\([^)]*\\): (.+)", detail, &match))
        return false;
    LOG_SLUG(text, match.groups[1]);
    TEXT_SET(reason, "xid-13-%s", text);
    log_event_name(event, "nvidia", strstr(text, "out-of-range-address") ? "gpu-fault" : "gpu-exception", reason, "");
    return true;
}

static void name_by_number(struct log_event *event, int number) {
    char reason[24];
    for (size_t i = 0; i < COUNT_OF(xids); i++)
        if (xids[i].number == number) {
            event->role = xids[i].role;
            log_event_name(event, "nvidia", xids[i].kind, xids[i].reason, "");
            return;
        }
    TEXT_SET(reason, "xid-%d", number);
    log_event_name(event, "nvidia", "gpu-exception", reason, "");
}

static void read_xid(struct log_parser *parser, const struct log_hit *hit) {
    struct log_event event;
    const char *message = hit->groups[0].start;
    log_event_start(&event, LOG_ROLE_DRIVER, hit->line, message);
    log_event_set_system(&event, hit->line);
    log_event_set_process(&event, hit->groups[4], hit->groups[3]);
    LOG_COPY(event.incident.pci, hit->groups[1]);
    for (char *at = event.incident.pci; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (!read_mmu_fault(&event, message) && !read_warp_exception(&event, message))
        name_by_number(&event, log_span_int(hit->groups[2]));
    if (strstr(message, " Nonfatal "))
        event.role = LOG_ROLE_FOLLOWER;
    log_parser_emit(parser, &event);
}

const struct log_rule log_xid_rules[] = {
    {"NVRM: Xid",
     "NVRM: Xid \\((?:PCI:)?([[:xdigit:]]{4}:[[:xdigit:]]{2}:[[:xdigit:]]{2})[^)]*\\): (\\d+),"
     "(?: pid=(?:(\\d+)|[^,]*),)?(?: name=(?:<unknown>|([^,]*)),)?",
     read_xid},
    {0},
};
