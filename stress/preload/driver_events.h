/* Notices when the driver tells a command's runtime of a GPU fault or reset, and relays that to the supervisor. */
#pragma once

/* Call it for each ioctl that has succeeded. */
void driver_events_watch(unsigned long request, const void *argument);
