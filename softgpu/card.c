#include "softgpu/card.h"

#include "lib/base/memory.h"

#include <string.h>

enum { FIRST_ID = 4000, UNLISTED_DEVICE = 0x7fff };

struct softgpu_shape card_shape;
struct card card;

/* A card of each generation, oldest first. Any other target gets the figures of a card of its generation. */
static const struct card models[] = {
    {90010, 0x740f, 141, .compute_units = 104, .shader_engines = 8, .arrays_per_engine = 1, .dies = 1},
    {90402, 0x74a1, 141, .compute_units = 304, .shader_engines = 32, .arrays_per_engine = 1, .dies = 8},
    {100300, 0x73a3, 143, .compute_units = 60, .shader_engines = 4, .arrays_per_engine = 2, .dies = 1},
    {110000, 0x744c, 145, .compute_units = 96, .shader_engines = 6, .arrays_per_engine = 2, .dies = 1},
    {120001, 0x7550, 152, .compute_units = 64, .shader_engines = 4, .arrays_per_engine = 2, .dies = 1},
};

bool card_configure(const char *shape, struct error *error) {
    if (!softgpu_parse_shape(shape, &card_shape, error))
        return false;
    unsigned version = softgpu_target_version(card_shape.isa);
    size_t row = COUNT_OF(models) - 1;
    while (row && models[row].version / 10000 > version / 10000)
        row--;
    row -= row && models[row].version / 10000 == 9 && version < 90400;
    card = models[row];
    /* The thunk trusts a device id that it knows above the version. */
    card.device_id = card.version == version ? card.device_id : UNLISTED_DEVICE;
    card.version = version;
    card.major = version / 10000;
    card.wave_size = card.major == 9 ? 64 : 32;
    card.simds_per_unit = card.major == 9 ? 4 : 2;
    card.has_sramecc = strstr(card_shape.isa, ":sramecc+");
    card.has_xnack = strstr(card_shape.isa, ":xnack+");
    return true;
}

uint32_t card_id(unsigned gpu) {
    return FIRST_ID + gpu;
}

bool card_find(uint32_t id, unsigned *gpu) {
    *gpu = id - FIRST_ID;
    return *gpu < card_shape.gpus;
}
