/* What a process's own output says went wrong. Lines are searched, not anchored: a message can start in mid-line. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LOG_HARMS = 4 };

/* All zeros before the first line. Of each sort of message, the first counts. */
struct log_facts {
    /* A failure on the GPU. `kind` is null if there was none. */
    const char *kind;
    char reason[48];
    char symptom[96]; /* from the line alone, so that it can be matched against other people's logs */
    char line[400];
    bool has_address;
    uint64_t address;

    struct log_injection {
        char harm[16], place[24];
    } injections[LOG_HARMS]; /* one for each harm; empty ones follow */
    char harness_error[400];
};

void log_read_line(struct log_facts *facts, const char *line);
/* Where that harm was injected, or null. */
const char *log_injected_at(const struct log_facts *facts, const char *harm);
