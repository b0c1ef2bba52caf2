/* The cards that softgpu stands for. All are alike, and they are numbered from 0. */
#pragma once

#include "softgpu/settings.h"

#define CARD_PAGE UINT64_C(4096)
#define CARD_LOWEST_ADDRESS UINT64_C(0x10000)
#define CARD_ADDRESS_LIMIT (UINT64_C(1) << 47)

enum { CARD_NANOSECONDS_PER_TICK = 10, CARD_LDS_KIB = 64 };

struct card {
    unsigned version; /* as the driver writes it: 90402 for gfx942 */
    unsigned device_id, family;
    unsigned compute_units, shader_engines, arrays_per_engine, dies;
    unsigned major, wave_size, simds_per_unit;
    bool has_sramecc, has_xnack;
};

/* Both are set once, by card_configure. */
extern struct softgpu_shape card_shape;
extern struct card card;

bool card_configure(const char *shape, struct error *error);

/* These convert between a GPU's number and the id by which the driver knows it. */
uint32_t card_id(unsigned gpu);
bool card_find(uint32_t id, unsigned *gpu);

/* `unit` is a power of two. */
static inline uint64_t card_round_up(uint64_t value, uint64_t unit) {
    return (value + unit - 1) & ~(unit - 1);
}
