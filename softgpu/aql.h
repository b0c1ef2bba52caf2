/* The packets of a compute queue, as the HSA specification and AMD's extensions lay them out. */
#pragma once

#include "softgpu/queues.h"

enum { AQL_VENDOR, AQL_INVALID, AQL_DISPATCH, AQL_BARRIER_AND, AQL_AGENT_DISPATCH, AQL_BARRIER_OR };
enum { AQL_FORMAT_PM4 = 1, AQL_FORMAT_BARRIER_VALUE = 2 };
enum { AQL_BARRIER_SIGNALS = 5 };

struct aql_dispatch {
    uint16_t header, setup, workgroup_size[3], reserved;
    uint32_t grid_size[3], private_segment_size, group_segment_size;
    uint64_t kernel_object, kernarg_address, reserved_too, completion_signal;
};

union aql_packet {
    struct aql_dispatch dispatch; /* every kind has its header and its completion signal where this has */
    struct {
        uint64_t header, dep_signal[AQL_BARRIER_SIGNALS];
    } barrier;
    struct {
        uint16_t header;
        uint8_t format;
        uint64_t signal;
        int64_t value, mask;
        uint32_t cond;
    } vendor;
    struct {
        uint32_t header, jump[4];
    } pm4;
};

/* What a signal's handle points at. */
struct aql_signal {
    int64_t kind, value;
    uint64_t event_mailbox_ptr;
    uint32_t event_id, reserved;
    uint64_t start_ts, end_ts;
};

/* The conditions of a barrier, and of a wait for a signal. */
enum aql_condition { AQL_EQUAL, AQL_NOT_EQUAL, AQL_LESS, AQL_NOT_LESS };

bool aql_satisfies(int64_t value, enum aql_condition condition, int64_t wanted);

/* From a queue's read pointer to the signal by which it reports errors to a runtime that gave no other way. */
enum { AQL_INACTIVE_SIGNAL_OFFSET = 64 };
/* Likewise to the scratch memory of each work-item, in a wave of 64. */
enum { AQL_SCRATCH_SIZE_OFFSET = 48 };

/* Needs the lock. False if the next packet can't finish yet. */
bool aql_run_packet(struct queue *queue);
