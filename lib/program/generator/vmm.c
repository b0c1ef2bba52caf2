/* Moves that reserve, create, map and take it all apart again. */
#include "lib/program/generator/draft.h"

/* Adjacent mappings of one region: `grans` granules from `start`. */
struct stretch {
    struct draft_region *region;
    int start, grans, mappings;
};

static struct phrase handle_name(const struct draft *draft, const struct draft_handle *handle) {
    return draft_name(draft, 'h', handle->name);
}

static struct phrase address_of(const struct draft *draft, struct stretch stretch) {
    return draft_address(draft_name(draft, 'p', stretch.region->name), (struct extent){stretch.start, 0});
}

static struct draft_slot *first_slot(struct stretch stretch) {
    return &stretch.region->slots[stretch.start];
}

static struct draft_slot *end_slot(struct stretch stretch) {
    return first_slot(stretch) + stretch.grans;
}

static struct area area_of(const struct draft *draft, struct stretch stretch) {
    struct area area = {
        draft_name(draft, 'p', stretch.region->name), DEVICE_MEMORY, {stretch.start, 0}, {stretch.grans, 0}};
    for (struct draft_slot *slot = first_slot(stretch); slot < end_slot(stretch); slot++)
        if (slot->handle)
            area.users[area.user_count++] = &slot->handle->user;
    return area;
}

static bool takes_data(const struct draft *draft, const struct draft_region *region) {
    return region->kept || !draft_avoids(draft, RULE_FREE_USED);
}

static bool has_access(const struct draft_slot *slot, int access) {
    return slot->handle && (slot->access & access) == access;
}

static bool holds_handle(struct stretch stretch, const struct draft_handle *handle) {
    for (const struct draft_slot *slot = first_slot(stretch); slot < end_slot(stretch); slot++)
        if (slot->handle == handle)
            return true;
    return false;
}

/* A random mapping with that access, for data unless it is none, and perhaps those after it. No handle is in it twice.
 */
static bool pick_stretch(struct draft *draft, int access, double chance_of_more, struct stretch *stretch) {
    unsigned seen = 0;
    for (struct draft_region *region = draft->regions; region < draft->regions + DRAFT_REGIONS; region++)
        for (int start = 0; region->name && start < region->grans; start++)
            if (has_access(&region->slots[start], access) && (!access || takes_data(draft, region)) &&
                draft_below(draft, ++seen) == 0)
                *stretch = (struct stretch){region, start, region->slots[start].handle->grans, 1};
    while (seen && stretch->start + stretch->grans < stretch->region->grans && has_access(end_slot(*stretch), access) &&
           !holds_handle(*stretch, end_slot(*stretch)->handle) && draft_chance(draft, chance_of_more)) {
        stretch->grans += end_slot(*stretch)->handle->grans;
        stretch->mappings++;
    }
    return seen > 0;
}

bool draft_pick_mapped_area(struct draft *draft, bool writable, struct area *area) {
    struct stretch stretch;
    if (!pick_stretch(draft, writable ? ACCESS_READ_WRITE : ACCESS_READ, 0.5, &stretch))
        return false;
    *area = area_of(draft, stretch);
    return true;
}

static int draw_handle_grans(struct draft *draft, int room) {
    return 1 + (int)draft_below(draft, room < 3 ? (unsigned)room : 3);
}

static struct draft_region *reserve_region(struct draft *draft) {
    int slot = DRAFT_PICK(draft, draft->regions, false);
    if (slot < 0)
        return NULL;
    int neighbour = DRAFT_PICK(draft, draft->regions, true);
    struct draft_region *region = &draft->regions[slot];
    *region = (struct draft_region){++draft->names, false, 1 + (int)draft_below(draft, REGION_GRANS)};
    if (draft_avoids(draft, RULE_ACCESS_UNEQUAL))
        region->piece = draw_handle_grans(draft, region->grans);
    struct phrase placing = {""};
    if (draft_chance(draft, 0.2) && !draft_avoids(draft, RULE_RESERVE_ALIGN_SMALL))
        TEXT_SET(placing.text, " align=%u", 4096U >> draft_below(draft, 12));
    else if (draft_chance(draft, 0.02) && !draft_avoids(draft, RULE_RESERVE_ALIGN))
        TEXT_SET(placing.text, " align=%ugran", 2U << draft_below(draft, 9));
    else if (neighbour >= 0 && draft_chance(draft, 0.1) && !draft_avoids(draft, RULE_RESERVE_HINT))
        TEXT_SET(placing.text, " hint=%s+%ugran", draft_name(draft, 'p', draft->regions[neighbour].name).text,
                 draft_below(draft, 3) * (unsigned)draft->regions[neighbour].grans);
    draft_line(draft, "%s = reserve size=%dgran%s", draft_name(draft, 'p', region->name).text, region->grans,
               placing.text);
    return region;
}

/* Where no range may be freed after use, the data goes in ranges that last as long as the program. */
void draft_keep_regions(struct draft *draft) {
    if (!draft_avoids(draft, RULE_FREE_USED))
        return;
    reserve_region(draft)->kept = true;
    reserve_region(draft)->kept = true;
    draft->window = ++draft->names;
    draft_line(draft, "%s = reserve size=%dgran", draft_name(draft, 'p', draft->names).text, REGION_GRANS);
}

struct phrase draft_open_window(struct draft *draft, int grans) {
    struct phrase window = draft_name(draft, 'p', draft->window ? draft->window : ++draft->names);
    if (!draft->window)
        draft_line(draft, "%s = reserve size=%dgran", window.text, grans);
    return window;
}

void draft_close_window(struct draft *draft, struct phrase window, int grans) {
    if (!draft->window)
        draft_line(draft, "address_free addr=%s size=%dgran", window.text, grans);
}

static struct draft_handle *create_handle(struct draft *draft, int grans) {
    int slot = DRAFT_PICK(draft, draft->handles, false);
    if (slot < 0 || !draft_spend(draft, extent_bytes(draft, (struct extent){grans, 0})))
        return NULL;
    struct draft_handle *handle = &draft->handles[slot];
    bool shareable = draft->request->features & FEATURE_SHARING && draft_chance(draft, 0.25);
    *handle = (struct draft_handle){++draft->names, grans, .held = true, .shareable = shareable, .user = IDLE};
    draft_line(draft, "%s = create size=%dgran%s%s", handle_name(draft, handle).text, grans,
               draft_device_argument(draft).text, shareable ? " shareable=fd" : "");
    return handle;
}

static void forget_if_unused(struct draft *draft, struct draft_handle *handle) {
    if (handle->held || handle->mappings)
        return;
    draft->budget += extent_bytes(draft, (struct extent){handle->grans, 0});
    handle->name = 0;
}

static void set_access_of(struct draft *draft, struct stretch stretch, int access) {
    struct area area = area_of(draft, stretch);
    draft_order(draft, &area, IDLE);
    draft_line(draft, "set_access addr=%s size=%dgran access=%s%s", address_of(draft, stretch).text, stretch.grans,
               access == ACCESS_READ_WRITE ? "rw"
               : access == ACCESS_READ     ? "r"
                                           : "none",
               draft_device_argument(draft).text);
    for (struct draft_slot *slot = first_slot(stretch); slot < end_slot(stretch); slot++)
        slot->access = access;
}

/* The unmapped granules that start at a random gap, or none. */
static struct stretch pick_gap(struct draft *draft, struct draft_region *region) {
    struct stretch gap = {region};
    unsigned seen = 0;
    for (int start = 0; start < region->grans;) {
        int end = start;
        while (end < region->grans && !region->slots[end].handle)
            end++;
        if (end > start && draft_below(draft, ++seen) == 0)
            gap = (struct stretch){region, start, end - start};
        start = end < region->grans ? end + region->slots[end].handle->grans : end;
    }
    int skipped = draft_chance(draft, 0.3) ? (int)draft_below(draft, (unsigned)gap.grans) : 0;
    return (struct stretch){region, gap.start + skipped, gap.grans - skipped};
}

/* An old handle brings its bytes with it, and is an alias if it is still mapped. */
static struct draft_handle *handle_for(struct draft *draft, struct stretch gap) {
    int piece = gap.region->piece;
    if (gap.grans < piece)
        return NULL;
    int slot = DRAFT_PICK(draft, draft->handles, true);
    struct draft_handle *old = slot < 0 ? NULL : &draft->handles[slot];
    if (old && old->held && (piece ? old->grans == piece : old->grans <= gap.grans) &&
        (!old->mappings || (draft_chance(draft, 0.3) && !draft_avoids(draft, RULE_MAP_ALIAS))))
        return old;
    return create_handle(draft, piece ? piece : draw_handle_grans(draft, gap.grans));
}

static bool map(struct draft *draft) {
    unsigned lines = draft->lines;
    int slot = DRAFT_PICK(draft, draft->regions, true);
    struct draft_region *region = slot < 0 || draft_chance(draft, 0.15) ? reserve_region(draft) : &draft->regions[slot];
    struct stretch stretch = region ? pick_gap(draft, region) : (struct stretch){0};
    struct draft_handle *handle = stretch.grans ? handle_for(draft, stretch) : NULL;
    if (!handle)
        return draft->lines > lines;
    stretch.grans = handle->grans;
    *first_slot(stretch) = (struct draft_slot){handle, ACCESS_NONE};
    handle->mappings++;
    draft_line(draft, "map addr=%s size=%dgran handle=%s", address_of(draft, stretch).text, stretch.grans,
               handle_name(draft, handle).text);
    if (draft_chance(draft, 0.1))
        return true;
    set_access_of(draft, stretch, ACCESS_READ_WRITE);
    if (!takes_data(draft, region))
        return true;
    struct area area = area_of(draft, stretch);
    (handle->written ? draft_check_all : draft_fill_all)(draft, &area);
    handle->written = true;
    return true;
}

/* Sometimes under running work: the runtime must wait, or else the worker does. */
static void unmap_stretch(struct draft *draft, struct stretch stretch) {
    struct area area = area_of(draft, stretch);
    if (stretch.mappings == 1 && first_slot(stretch)->access && takes_data(draft, stretch.region) &&
        draft_chance(draft, 0.7))
        draft_check_all(draft, &area);
    if (draft_avoids(draft, RULE_UNMAP_DRAINS) || draft_chance(draft, 0.7))
        draft_order(draft, &area, IDLE);
    draft_line(draft, "unmap addr=%s size=%dgran", address_of(draft, stretch).text, stretch.grans);
    for (struct draft_slot *slot = first_slot(stretch); slot < end_slot(stretch); slot++) {
        if (slot->handle) {
            slot->handle->mappings--;
            forget_if_unused(draft, slot->handle);
        }
        *slot = (struct draft_slot){0};
    }
}

static bool unmap(struct draft *draft) {
    struct stretch stretch;
    if (!pick_stretch(draft, ACCESS_NONE, 0, &stretch))
        return false;
    unmap_stretch(draft, stretch);
    return true;
}

static bool unmap_several(struct draft *draft) {
    struct stretch stretch;
    if (!pick_stretch(draft, ACCESS_NONE, 0.9, &stretch) || stretch.mappings < 2)
        return false;
    unmap_stretch(draft, stretch);
    return true;
}

static bool set_access(struct draft *draft) {
    static const int choices[] = {ACCESS_READ_WRITE, ACCESS_READ_WRITE, ACCESS_READ_WRITE, ACCESS_READ, ACCESS_NONE};
    struct stretch stretch;
    if (!pick_stretch(draft, ACCESS_NONE, draft_avoids(draft, RULE_ACCESS_MULTI) ? 0 : 0.5, &stretch))
        return false;
    set_access_of(draft, stretch, choices[draft_below(draft, 5)]);
    return true;
}

static bool pick_mapped_byte(struct draft *draft, struct stretch *stretch, struct phrase *address) {
    if (!pick_stretch(draft, ACCESS_NONE, 0, stretch))
        return false;
    struct extent offset = draft_offset_within(draft, (struct extent){0, 1}, (struct extent){stretch->grans, 0});
    offset.grans += stretch->start;
    *address = draft_address(draft_name(draft, 'p', stretch->region->name), offset);
    return true;
}

static bool get_access(struct draft *draft) {
    struct stretch stretch;
    struct phrase address;
    if (!pick_mapped_byte(draft, &stretch, &address))
        return false;
    draft_line(draft, "get_access addr=%s%s", address.text, draft_device_argument(draft).text);
    return true;
}

static bool ask_properties(struct draft *draft) {
    int slot = DRAFT_PICK(draft, draft->handles, true);
    if (slot >= 0 && draft->handles[slot].held && draft_chance(draft, 0.7))
        draft_line(draft, "handle_properties handle=%s", handle_name(draft, &draft->handles[slot]).text);
    else
        draft_line(draft, "granularity%s%s", draft_device_argument(draft).text,
                   draft_chance(draft, 0.5) ? " option=recommended" : "");
    return true;
}

static void release_handle(struct draft *draft, struct draft_handle *handle) {
    draft_line(draft, "release handle=%s", handle_name(draft, handle).text);
    handle->held = false;
    forget_if_unused(draft, handle);
}

/* A retained handle is held until it is unmapped. If a runtime miscounts its references, the allocation then dies
 * while the program provably holds it, which is one clear finding; otherwise it would be silent heap damage. */
static bool release(struct draft *draft) {
    int slot = DRAFT_PICK(draft, draft->handles, true);
    struct draft_handle *handle = slot < 0 ? NULL : &draft->handles[slot];
    if (!handle || !handle->held ||
        (handle->mappings && (handle->retained || draft_avoids(draft, RULE_RELEASE_MAPPED))))
        return false;
    release_handle(draft, handle);
    return true;
}

static bool retain(struct draft *draft) {
    struct stretch stretch;
    struct phrase address;
    if (!pick_mapped_byte(draft, &stretch, &address) || !first_slot(stretch)->handle->held)
        return false;
    first_slot(stretch)->handle->retained = true;
    struct phrase name = draft_name(draft, 'k', ++draft->names);
    draft_line(draft, "%s = retain addr=%s", name.text, address.text);
    draft_line(draft, "release handle=%s", name.text);
    return true;
}

/* Writes an export, and returns the handle; or null. */
static struct draft_handle *export_handle(struct draft *draft, struct phrase *descriptor) {
    int slot = DRAFT_PICK(draft, draft->handles, true);
    if (slot < 0 || !draft->handles[slot].held || !draft->handles[slot].shareable ||
        draft_avoids(draft, RULE_EXPORT_OK))
        return NULL;
    *descriptor = draft_name(draft, 'f', ++draft->names);
    draft_line(draft, "%s = export handle=%s", descriptor->text, handle_name(draft, &draft->handles[slot]).text);
    return &draft->handles[slot];
}

static bool export_and_close(struct draft *draft) {
    struct phrase descriptor;
    if (!export_handle(draft, &descriptor))
        return false;
    draft_line(draft, "close fd=%s", descriptor.text);
    return true;
}

/* An import in the same process must show the original's bytes. */
static bool export_and_import(struct draft *draft) {
    struct phrase descriptor;
    struct draft_handle *original = export_handle(draft, &descriptor);
    if (!original)
        return false;
    struct phrase handle = draft_name(draft, 'h', ++draft->names);
    int grans = original->grans;
    draft_line(draft, "%s = import fd=%s", handle.text, descriptor.text);
    draft_line(draft, "close fd=%s", descriptor.text);
    struct area area = {draft_open_window(draft, grans), DEVICE_MEMORY, {0, 0}, {grans, 0}, {&original->user}, 1};
    draft_line(draft, "map addr=%s size=%dgran handle=%s", area.name.text, grans, handle.text);
    draft_line(draft, "set_access addr=%s size=%dgran access=rw%s", area.name.text, grans,
               draft_device_argument(draft).text);
    (original->written ? draft_check_all : draft_fill_all)(draft, &area);
    original->written = true;
    draft_order(draft, &area, IDLE);
    draft_line(draft, "unmap addr=%s size=%dgran", area.name.text, grans);
    draft_line(draft, "release handle=%s", handle.text);
    draft_close_window(draft, area.name, grans);
    return true;
}

static void free_region_at(struct draft *draft, struct draft_region *region) {
    for (int start = 0; start < region->grans; start++)
        if (region->slots[start].handle)
            unmap_stretch(draft, (struct stretch){region, start, region->slots[start].handle->grans, 1});
    if (region->kept)
        return;
    draft_line(draft, "address_free addr=%s size=%dgran", draft_name(draft, 'p', region->name).text, region->grans);
    region->name = 0;
}

static bool free_region(struct draft *draft) {
    int slot = DRAFT_PICK(draft, draft->regions, true);
    if (slot < 0 || draft->regions[slot].kept)
        return false;
    free_region_at(draft, &draft->regions[slot]);
    return true;
}

static bool reserve(struct draft *draft) {
    return reserve_region(draft) != NULL;
}

/* Address ranges come and go, so that they are reused. */
static bool churn_regions(struct draft *draft) {
    struct draft_region *region = reserve_region(draft);
    if (region)
        free_region_at(draft, region);
    return region != NULL;
}

/* Whole life cycles back to back, as an allocator's busiest moments have them. */
static bool burst(struct draft *draft) {
    int grans = 1 + (int)draft_below(draft, 3);
    if (draft->request->calls || draft->budget < extent_bytes(draft, (struct extent){grans, 0}))
        return false;
    struct phrase address = draft_name(draft, 'p', ++draft->names);
    struct phrase handle = draft_name(draft, 'h', ++draft->names);
    struct phrase device = draft_device_argument(draft);
    draft_line(draft, "repeat %u", 2U << draft_below(draft, 5));
    draft->depth++;
    draft_line(draft, "%s = reserve size=%dgran", address.text, grans);
    draft_line(draft, "%s = create size=%dgran%s", handle.text, grans, device.text);
    draft_line(draft, "map addr=%s size=%dgran handle=%s", address.text, grans, handle.text);
    draft_line(draft, "set_access addr=%s size=%dgran access=rw%s", address.text, grans, device.text);
    draft_line(draft, "unmap addr=%s size=%dgran", address.text, grans);
    draft_line(draft, "release handle=%s", handle.text);
    draft_line(draft, "address_free addr=%s size=%dgran", address.text, grans);
    draft->depth--;
    draft_line(draft, "end");
    return true;
}

void draft_free_regions(struct draft *draft) {
    for (struct draft_region *region = draft->regions; region < draft->regions + DRAFT_REGIONS; region++)
        if (region->name)
            free_region_at(draft, region);
    for (struct draft_handle *handle = draft->handles; handle < draft->handles + DRAFT_HANDLES; handle++)
        if (handle->name)
            release_handle(draft, handle);
}

const struct move vmm_moves[] = {
    {map, THEME_VMM, 24},
    {unmap, THEME_VMM, 10},
    {release, THEME_VMM, 12},
    {reserve, THEME_VMM, 3},
    {free_region, THEME_VMM, 6},
    {churn_regions, THEME_VMM, 6},
    {burst, THEME_VMM, 4},
    {set_access, THEME_VMM, 6},
    {get_access, THEME_VMM, 4},
    {ask_properties, THEME_VMM, 2},
    {unmap_several, THEME_VMM, 2, RULE_UNMAP_MULTI},
    {retain, THEME_VMM, 1, RULE_RETAIN_OK},
    {export_and_close, THEME_VMM, 3, RULE_NONE, FEATURE_SHARING},
    {export_and_import, THEME_VMM, 3, RULE_IMPORT_OK, FEATURE_SHARING},
    {0},
};
