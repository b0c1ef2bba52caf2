/* The copy engine. A copy joins its line once all the signals that it waits for are zero, so it never blocks another.
 */
#pragma once

#include "softgpu/service.h"

extern struct service copies_service;
