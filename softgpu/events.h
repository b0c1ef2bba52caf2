/* The KFD's events, by which a process sleeps until the GPU signals it. All of it needs the lock, and the
 * calls of the KFD return 0 or an errno. */
#pragma once

#include "softgpu/kfd_abi.h"

int events_create(struct kfd_create_event *request);
int events_destroy(uint32_t id);
int events_set(uint32_t id);
int events_reset(uint32_t id);
/* Lets go of the lock while it sleeps. */
int events_wait(struct kfd_wait_events *request);

/* Sets every event of a type, KFD_EVENT_MEMORY or KFD_EVENT_HW_EXCEPTION. */
void events_report(uint32_t type, union kfd_event_details details);
