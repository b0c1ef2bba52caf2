/* Runs HIP's signal handlers. They can block, so they have a thread that does nothing else. */
#pragma once

#include "softgpu/service.h"

extern struct service handlers_service;
