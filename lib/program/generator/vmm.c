/* Moves that reserve, create, map and take it all apart again. */
#include "lib/program/generator/state.h"

/* Adjacent mappings of one region: `grans` granules from `start`. */
struct mapped_run {
    struct generator_region *region;
    int start, grans, mappings;
};

static struct snippet handle_name(const struct generator *generator, const struct generator_handle *handle) {
    return generator_name(generator, 'h', handle->name);
}

static struct snippet address_of(const struct generator *generator, struct mapped_run run) {
    return generator_address(generator_name(generator, 'p', run.region->name), (struct extent){run.start, 0});
}

static struct generator_slot *first_slot(struct mapped_run run) {
    return &run.region->slots[run.start];
}

static struct generator_slot *end_slot(struct mapped_run run) {
    return first_slot(run) + run.grans;
}

static struct area area_of(const struct generator *generator, struct mapped_run run) {
    struct area area = {
        generator_name(generator, 'p', run.region->name), DEVICE_MEMORY, {run.start, 0}, {run.grans, 0}};
    for (struct generator_slot *slot = first_slot(run); slot < end_slot(run); slot++)
        if (slot->handle)
            area.users[area.user_count++] = &slot->handle->user;
    return area;
}

static bool takes_data(const struct generator *generator, const struct generator_region *region) {
    return region->kept || !generator_avoids(generator, RULE_FREE_USED);
}

static bool has_access(const struct generator_slot *slot, int access) {
    return slot->handle && (slot->access & access) == access;
}

static bool holds_handle(struct mapped_run run, const struct generator_handle *handle) {
    for (const struct generator_slot *slot = first_slot(run); slot < end_slot(run); slot++)
        if (slot->handle == handle)
            return true;
    return false;
}

/* A random mapping with that access, for data unless it is none, and perhaps those after it. No handle is in it twice.
 */
static bool pick_run(struct generator *generator, int access, double chance_of_more, struct mapped_run *run) {
    unsigned seen = 0;
    for (struct generator_region *region = generator->regions; region < generator->regions + GENERATOR_REGIONS;
         region++)
        for (int start = 0; region->name && start < region->grans; start++)
            if (has_access(&region->slots[start], access) && (!access || takes_data(generator, region)) &&
                generator_below(generator, ++seen) == 0)
                *run = (struct mapped_run){region, start, region->slots[start].handle->grans, 1};
    while (seen && run->start + run->grans < run->region->grans && has_access(end_slot(*run), access) &&
           !holds_handle(*run, end_slot(*run)->handle) && generator_chance(generator, chance_of_more)) {
        run->grans += end_slot(*run)->handle->grans;
        run->mappings++;
    }
    return seen > 0;
}

bool generator_pick_mapped_area(struct generator *generator, bool writable, struct area *area) {
    struct mapped_run run;
    if (!pick_run(generator, writable ? ACCESS_READ_WRITE : ACCESS_READ, 0.5, &run))
        return false;
    *area = area_of(generator, run);
    return true;
}

static int draw_handle_grans(struct generator *generator, int room) {
    return 1 + (int)generator_below(generator, room < 3 ? (unsigned)room : 3);
}

static struct generator_region *reserve_region(struct generator *generator) {
    int slot = GENERATOR_PICK(generator, generator->regions, false);
    if (slot < 0)
        return NULL;
    int neighbour = GENERATOR_PICK(generator, generator->regions, true);
    struct generator_region *region = &generator->regions[slot];
    *region = (struct generator_region){++generator->names, false, 1 + (int)generator_below(generator, REGION_GRANS)};
    if (generator_avoids(generator, RULE_ACCESS_UNEQUAL))
        region->piece = draw_handle_grans(generator, region->grans);
    struct snippet placing = {""};
    if (generator_chance(generator, 0.2) && !generator_avoids(generator, RULE_RESERVE_ALIGN_SMALL))
        TEXT_SET(placing.text, " align=%u", 4096U >> generator_below(generator, 12));
    else if (generator_chance(generator, 0.02) && !generator_avoids(generator, RULE_RESERVE_ALIGN))
        TEXT_SET(placing.text, " align=%ugran", 2U << generator_below(generator, 9));
    else if (neighbour >= 0 && generator_chance(generator, 0.1) && !generator_avoids(generator, RULE_RESERVE_HINT))
        TEXT_SET(placing.text, " hint=%s+%ugran",
                 generator_name(generator, 'p', generator->regions[neighbour].name).text,
                 generator_below(generator, 3) * (unsigned)generator->regions[neighbour].grans);
    generator_line(generator, "%s = reserve size=%dgran%s", generator_name(generator, 'p', region->name).text,
                   region->grans, placing.text);
    return region;
}

/* Where no range may be freed after use, the data goes in ranges that last as long as the program. */
void generator_keep_regions(struct generator *generator) {
    if (!generator_avoids(generator, RULE_FREE_USED))
        return;
    reserve_region(generator)->kept = true;
    reserve_region(generator)->kept = true;
    generator->window = ++generator->names;
    generator_line(generator, "%s = reserve size=%dgran", generator_name(generator, 'p', generator->names).text,
                   REGION_GRANS);
}

struct snippet generator_open_window(struct generator *generator, int grans) {
    struct snippet window = generator_name(generator, 'p', generator->window ? generator->window : ++generator->names);
    if (!generator->window)
        generator_line(generator, "%s = reserve size=%dgran", window.text, grans);
    return window;
}

void generator_close_window(struct generator *generator, struct snippet window, int grans) {
    if (!generator->window)
        generator_line(generator, "address_free addr=%s size=%dgran", window.text, grans);
}

static struct generator_handle *create_handle(struct generator *generator, int grans) {
    int slot = GENERATOR_PICK(generator, generator->handles, false);
    if (slot < 0 || !generator_spend(generator, extent_bytes(generator, (struct extent){grans, 0})))
        return NULL;
    struct generator_handle *handle = &generator->handles[slot];
    bool shareable = generator->request->features & FEATURE_SHARING && generator_chance(generator, 0.25);
    *handle = (struct generator_handle){++generator->names, grans, .held = true, .shareable = shareable, .user = IDLE};
    generator_line(generator, "%s = create size=%dgran%s%s", handle_name(generator, handle).text, grans,
                   generator_device_argument(generator).text, shareable ? " shareable=fd" : "");
    return handle;
}

static void forget_if_unused(struct generator *generator, struct generator_handle *handle) {
    if (handle->held || handle->mappings)
        return;
    generator->budget += extent_bytes(generator, (struct extent){handle->grans, 0});
    handle->name = 0;
}

static void set_access_of(struct generator *generator, struct mapped_run run, int access) {
    struct area area = area_of(generator, run);
    generator_order(generator, &area, IDLE);
    generator_line(generator, "set_access addr=%s size=%dgran access=%s%s", address_of(generator, run).text, run.grans,
                   access == ACCESS_READ_WRITE ? "rw"
                   : access == ACCESS_READ     ? "r"
                                               : "none",
                   generator_device_argument(generator).text);
    for (struct generator_slot *slot = first_slot(run); slot < end_slot(run); slot++)
        slot->access = access;
}

/* The unmapped granules that start at a random gap, or none. */
static struct mapped_run pick_gap(struct generator *generator, struct generator_region *region) {
    struct mapped_run gap = {region};
    unsigned seen = 0;
    for (int start = 0; start < region->grans;) {
        int end = start;
        while (end < region->grans && !region->slots[end].handle)
            end++;
        if (end > start && generator_below(generator, ++seen) == 0)
            gap = (struct mapped_run){region, start, end - start};
        start = end < region->grans ? end + region->slots[end].handle->grans : end;
    }
    int skipped = generator_chance(generator, 0.3) ? (int)generator_below(generator, (unsigned)gap.grans) : 0;
    return (struct mapped_run){region, gap.start + skipped, gap.grans - skipped};
}

/* An old handle brings its bytes with it, and is an alias if it is still mapped. */
static struct generator_handle *handle_for(struct generator *generator, struct mapped_run gap) {
    int piece = gap.region->piece;
    if (gap.grans < piece)
        return NULL;
    int slot = GENERATOR_PICK(generator, generator->handles, true);
    struct generator_handle *old = slot < 0 ? NULL : &generator->handles[slot];
    if (old && old->held && (piece ? old->grans == piece : old->grans <= gap.grans) &&
        (!old->mappings || (generator_chance(generator, 0.3) && !generator_avoids(generator, RULE_MAP_ALIAS))))
        return old;
    return create_handle(generator, piece ? piece : draw_handle_grans(generator, gap.grans));
}

static bool map(struct generator *generator) {
    unsigned lines = generator->lines;
    int slot = GENERATOR_PICK(generator, generator->regions, true);
    struct generator_region *region =
        slot < 0 || generator_chance(generator, 0.15) ? reserve_region(generator) : &generator->regions[slot];
    struct mapped_run run = region ? pick_gap(generator, region) : (struct mapped_run){0};
    struct generator_handle *handle = run.grans ? handle_for(generator, run) : NULL;
    if (!handle)
        return generator->lines > lines;
    run.grans = handle->grans;
    *first_slot(run) = (struct generator_slot){handle, ACCESS_NONE};
    handle->mappings++;
    generator_line(generator, "map addr=%s size=%dgran handle=%s", address_of(generator, run).text, run.grans,
                   handle_name(generator, handle).text);
    if (generator_chance(generator, 0.1))
        return true;
    set_access_of(generator, run, ACCESS_READ_WRITE);
    if (!takes_data(generator, region))
        return true;
    struct area area = area_of(generator, run);
    (handle->written ? generator_check_all : generator_fill_all)(generator, &area);
    handle->written = true;
    return true;
}

/* Sometimes under running work: the runtime must wait, or else the worker does. */
static void unmap_run(struct generator *generator, struct mapped_run run) {
    struct area area = area_of(generator, run);
    if (run.mappings == 1 && first_slot(run)->access && takes_data(generator, run.region) &&
        generator_chance(generator, 0.7))
        generator_check_all(generator, &area);
    if (generator_avoids(generator, RULE_UNMAP_DRAINS) || generator_chance(generator, 0.7))
        generator_order(generator, &area, IDLE);
    generator_line(generator, "unmap addr=%s size=%dgran", address_of(generator, run).text, run.grans);
    for (struct generator_slot *slot = first_slot(run); slot < end_slot(run); slot++) {
        if (slot->handle) {
            slot->handle->mappings--;
            forget_if_unused(generator, slot->handle);
        }
        *slot = (struct generator_slot){0};
    }
}

static bool unmap(struct generator *generator) {
    struct mapped_run run;
    if (!pick_run(generator, ACCESS_NONE, 0, &run))
        return false;
    unmap_run(generator, run);
    return true;
}

static bool unmap_several(struct generator *generator) {
    struct mapped_run run;
    if (!pick_run(generator, ACCESS_NONE, 0.9, &run) || run.mappings < 2)
        return false;
    unmap_run(generator, run);
    return true;
}

static bool set_access(struct generator *generator) {
    static const int choices[] = {ACCESS_READ_WRITE, ACCESS_READ_WRITE, ACCESS_READ_WRITE, ACCESS_READ, ACCESS_NONE};
    struct mapped_run run;
    if (!pick_run(generator, ACCESS_NONE, generator_avoids(generator, RULE_ACCESS_MULTI) ? 0 : 0.5, &run))
        return false;
    set_access_of(generator, run, choices[generator_below(generator, 5)]);
    return true;
}

static bool pick_mapped_byte(struct generator *generator, struct mapped_run *run, struct snippet *address) {
    if (!pick_run(generator, ACCESS_NONE, 0, run))
        return false;
    struct extent offset = generator_offset_within(generator, (struct extent){0, 1}, (struct extent){run->grans, 0});
    offset.grans += run->start;
    *address = generator_address(generator_name(generator, 'p', run->region->name), offset);
    return true;
}

static bool get_access(struct generator *generator) {
    struct mapped_run run;
    struct snippet address;
    if (!pick_mapped_byte(generator, &run, &address))
        return false;
    generator_line(generator, "get_access addr=%s%s", address.text, generator_device_argument(generator).text);
    return true;
}

static bool ask_properties(struct generator *generator) {
    int slot = GENERATOR_PICK(generator, generator->handles, true);
    if (slot >= 0 && generator->handles[slot].held && generator_chance(generator, 0.7))
        generator_line(generator, "handle_properties handle=%s",
                       handle_name(generator, &generator->handles[slot]).text);
    else
        generator_line(generator, "granularity%s%s", generator_device_argument(generator).text,
                       generator_chance(generator, 0.5) ? " option=recommended" : "");
    return true;
}

static void release_handle(struct generator *generator, struct generator_handle *handle) {
    generator_line(generator, "release handle=%s", handle_name(generator, handle).text);
    handle->held = false;
    forget_if_unused(generator, handle);
}

/* A retained handle is held until it is unmapped. If a runtime miscounts its references, the allocation then dies
 * while the program provably holds it, which is one clear finding; otherwise it would be silent heap damage. */
static bool release(struct generator *generator) {
    int slot = GENERATOR_PICK(generator, generator->handles, true);
    struct generator_handle *handle = slot < 0 ? NULL : &generator->handles[slot];
    if (!handle || !handle->held ||
        (handle->mappings && (handle->retained || generator_avoids(generator, RULE_RELEASE_MAPPED))))
        return false;
    release_handle(generator, handle);
    return true;
}

static bool retain(struct generator *generator) {
    struct mapped_run run;
    struct snippet address;
    if (!pick_mapped_byte(generator, &run, &address) || !first_slot(run)->handle->held)
        return false;
    first_slot(run)->handle->retained = true;
    struct snippet name = generator_name(generator, 'k', ++generator->names);
    generator_line(generator, "%s = retain addr=%s", name.text, address.text);
    generator_line(generator, "release handle=%s", name.text);
    return true;
}

/* Writes an export, and returns the handle; or null. */
static struct generator_handle *export_handle(struct generator *generator, struct snippet *descriptor) {
    int slot = GENERATOR_PICK(generator, generator->handles, true);
    if (slot < 0 || !generator->handles[slot].held || !generator->handles[slot].shareable ||
        generator_avoids(generator, RULE_EXPORT_OK))
        return NULL;
    *descriptor = generator_name(generator, 'f', ++generator->names);
    generator_line(generator, "%s = export handle=%s", descriptor->text,
                   handle_name(generator, &generator->handles[slot]).text);
    return &generator->handles[slot];
}

static bool export_and_close(struct generator *generator) {
    struct snippet descriptor;
    if (!export_handle(generator, &descriptor))
        return false;
    generator_line(generator, "close fd=%s", descriptor.text);
    return true;
}

/* An import in the same process must show the original's bytes. */
static bool export_and_import(struct generator *generator) {
    struct snippet descriptor;
    struct generator_handle *original = export_handle(generator, &descriptor);
    if (!original)
        return false;
    struct snippet handle = generator_name(generator, 'h', ++generator->names);
    int grans = original->grans;
    generator_line(generator, "%s = import fd=%s", handle.text, descriptor.text);
    generator_line(generator, "close fd=%s", descriptor.text);
    struct area area = {
        generator_open_window(generator, grans), DEVICE_MEMORY, {0, 0}, {grans, 0}, {&original->user}, 1};
    generator_line(generator, "map addr=%s size=%dgran handle=%s", area.name.text, grans, handle.text);
    generator_line(generator, "set_access addr=%s size=%dgran access=rw%s", area.name.text, grans,
                   generator_device_argument(generator).text);
    (original->written ? generator_check_all : generator_fill_all)(generator, &area);
    original->written = true;
    generator_order(generator, &area, IDLE);
    generator_line(generator, "unmap addr=%s size=%dgran", area.name.text, grans);
    generator_line(generator, "release handle=%s", handle.text);
    generator_close_window(generator, area.name, grans);
    return true;
}

static void free_region_at(struct generator *generator, struct generator_region *region) {
    for (int start = 0; start < region->grans; start++)
        if (region->slots[start].handle)
            unmap_run(generator, (struct mapped_run){region, start, region->slots[start].handle->grans, 1});
    if (region->kept)
        return;
    generator_line(generator, "address_free addr=%s size=%dgran", generator_name(generator, 'p', region->name).text,
                   region->grans);
    region->name = 0;
}

static bool free_region(struct generator *generator) {
    int slot = GENERATOR_PICK(generator, generator->regions, true);
    if (slot < 0 || generator->regions[slot].kept)
        return false;
    free_region_at(generator, &generator->regions[slot]);
    return true;
}

static bool reserve(struct generator *generator) {
    return reserve_region(generator) != NULL;
}

/* Address ranges come and go, so that they are reused. */
static bool churn_regions(struct generator *generator) {
    struct generator_region *region = reserve_region(generator);
    if (region)
        free_region_at(generator, region);
    return region != NULL;
}

/* Whole life cycles back to back, as an allocator's busiest moments have them. */
static bool burst(struct generator *generator) {
    int grans = 1 + (int)generator_below(generator, 3);
    if (generator->request->calls || generator->budget < extent_bytes(generator, (struct extent){grans, 0}))
        return false;
    struct snippet address = generator_name(generator, 'p', ++generator->names);
    struct snippet handle = generator_name(generator, 'h', ++generator->names);
    struct snippet device = generator_device_argument(generator);
    generator_line(generator, "repeat %u", 2U << generator_below(generator, 5));
    generator->depth++;
    generator_line(generator, "%s = reserve size=%dgran", address.text, grans);
    generator_line(generator, "%s = create size=%dgran%s", handle.text, grans, device.text);
    generator_line(generator, "map addr=%s size=%dgran handle=%s", address.text, grans, handle.text);
    generator_line(generator, "set_access addr=%s size=%dgran access=rw%s", address.text, grans, device.text);
    generator_line(generator, "unmap addr=%s size=%dgran", address.text, grans);
    generator_line(generator, "release handle=%s", handle.text);
    generator_line(generator, "address_free addr=%s size=%dgran", address.text, grans);
    generator->depth--;
    generator_line(generator, "end");
    return true;
}

void generator_free_regions(struct generator *generator) {
    for (struct generator_region *region = generator->regions; region < generator->regions + GENERATOR_REGIONS;
         region++)
        if (region->name)
            free_region_at(generator, region);
    for (struct generator_handle *handle = generator->handles; handle < generator->handles + GENERATOR_HANDLES;
         handle++)
        if (handle->name)
            release_handle(generator, handle);
}

const struct move vmm_moves[] = {
    {map, CATEGORY_VMM, 24},
    {unmap, CATEGORY_VMM, 10},
    {release, CATEGORY_VMM, 12},
    {reserve, CATEGORY_VMM, 3},
    {free_region, CATEGORY_VMM, 6},
    {churn_regions, CATEGORY_VMM, 6},
    {burst, CATEGORY_VMM, 4},
    {set_access, CATEGORY_VMM, 6},
    {get_access, CATEGORY_VMM, 4},
    {ask_properties, CATEGORY_VMM, 2},
    {unmap_several, CATEGORY_VMM, 2, RULE_UNMAP_MULTI},
    {retain, CATEGORY_VMM, 1, RULE_RETAIN_OK},
    {export_and_close, CATEGORY_VMM, 3, RULE_NONE, FEATURE_SHARING},
    {export_and_import, CATEGORY_VMM, 3, RULE_IMPORT_OK, FEATURE_SHARING},
    {0},
};
