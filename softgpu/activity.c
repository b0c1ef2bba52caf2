#include "softgpu/activity.h"

#include "softgpu/holdings.h"
#include "softgpu/rocr.h"
#include "softgpu/scheduler.h"
#include "softgpu/slots.h"

static _Thread_local struct softgpu_activity activity;
static _Thread_local bool is_in_vmm_call;
static _Atomic uint64_t refusal_count;

void activity_note_shortage(void) {
    activity.out_of_resources = true;
    refusal_count++;
}

void activity_note_injection(void) {
    activity.injected = true;
}

void activity_note_handle(uint64_t serial) {
    activity.created_handle = serial;
}

uint32_t activity_judge(const char *call, uint32_t status) {
    if (status != ROCR_SUCCESS && !activity.out_of_resources && !activity.refused_call) {
        activity.refused_call = call;
        activity.refused_status = status;
    }
    return status;
}

bool activity_is_of_vmm(void) {
    return is_in_vmm_call;
}

static void begin_call(bool is_of_vmm) {
    activity = (struct softgpu_activity){0};
    is_in_vmm_call = is_of_vmm;
}

static struct softgpu_activity end_call(void) {
    is_in_vmm_call = false;
    return activity;
}

static struct softgpu_census census(void) {
    rocr_await_handlers();
    return holdings_census();
}

static bool is_mapped(uint64_t address) {
    return holdings_find(HOLDING_MAPPING, address).serial;
}

static uint64_t allocation_serial(uint64_t address) {
    return holdings_find(HOLDING_ALLOCATION, address).serial;
}

static uint64_t refusals(void) {
    return refusal_count;
}

const struct softgpu_observer softgpu_observer = {begin_call,
                                                  end_call,
                                                  census,
                                                  is_mapped,
                                                  holdings_is_held,
                                                  allocation_serial,
                                                  refusals,
                                                  scheduler_hold_work,
                                                  scheduler_run_work,
                                                  rocr_has_handler_due,
                                                  slots_turn_on};
