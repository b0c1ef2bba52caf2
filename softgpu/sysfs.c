#include "softgpu/sysfs.h"

#include "lib/base/memory.h"
#include "softgpu/card.h"
#include "softgpu/devices.h"
#include "softgpu/drm_abi.h"
#include "softgpu/startup.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define KFD "/sys/devices/virtual/kfd/kfd"
#define KFD_BY_CLASS "/sys/class/kfd/kfd"
#define NODE KFD "/topology/nodes/%u"

/* The bits of a GPU's `capability`. */
enum {
    WATCH_POINTS = 1 << 7 | 2 << 8,
    DOORBELLS_OF_64_BITS = 2 << 12,
    SRAM_ECC = 1 << 26,
    SVM_CALLS = 1 << 27,
    DEBUG_FIRMWARE = 1 << 29,
};

enum { HEAP_SYSTEM, HEAP_PUBLIC, HEAP_PRIVATE };
enum { LINK_PCIE = 2, LINK_ENABLED = 1, LINK_NOT_COHERENT = 2 };
enum { CACHE_OF_DATA = 1 | 8 };

static ARRAY(struct sysfs_file) files;

/* The file's text, which is good until the next file is added. */
__attribute__((format(printf, 2, 3))) static struct text *add(unsigned device, const char *format, ...) {
    struct sysfs_file *file = ARRAY_PUSH(files);
    va_list values;
    va_start(values, format);
    vsnprintf(file->path, sizeof file->path, format, values);
    va_end(values);
    file->device = device;
    return &file->text;
}

struct property {
    const char *name;
    uint64_t value;
};

static void print_properties(struct text *text, const struct property *list) {
    for (; list->name; list++)
        text_print(text, "%s %" PRIu64 "\n", list->name, list->value);
}

#define PROPERTIES(text, ...) print_properties(text, (const struct property[]){__VA_ARGS__, {0}})

static void add_link(unsigned from, unsigned index, unsigned to) {
    PROPERTIES(add(DEVICES_NONE, NODE "/io_links/%u/properties", from, index), {"type", LINK_PCIE}, {"node_from", from},
               {"node_to", to}, {"weight", from && to ? 40 : 20}, {"max_bandwidth", 32000},
               {"flags", to ? LINK_ENABLED | LINK_NOT_COHERENT : LINK_ENABLED});
}

/* Node 0. ROCr takes a link from here to a GPU to mean a large BAR. */
static void add_cpu(void) {
    unsigned links = card_shape.large_bar ? card_shape.gpus : 0;
    uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * CARD_PAGE;
    text_print(add(DEVICES_NONE, NODE "/gpu_id", 0), "0\n");
    PROPERTIES(add(DEVICES_NONE, NODE "/properties", 0), {"cpu_cores_count", (uint64_t)sysconf(_SC_NPROCESSORS_CONF)},
               {"simd_count", 0}, {"mem_banks_count", 1}, {"caches_count", 0}, {"io_links_count", links},
               {"p2p_links_count", 0}, {"cpu_core_id_base", 0}, {"max_engine_clk_ccompute", 2400});
    PROPERTIES(add(DEVICES_NONE, NODE "/mem_banks/0/properties", 0), {"heap_type", HEAP_SYSTEM},
               {"size_in_bytes", memory}, {"flags", 0}, {"width", 64}, {"mem_clk_max", 2666});
    for (unsigned gpu = 0; gpu < links; gpu++)
        add_link(0, gpu, 1 + gpu);
}

static void add_gpu_properties(unsigned gpu, uint64_t first_simd) {
    unsigned arrays = card.shader_engines * card.arrays_per_engine;
    unsigned capability =
        WATCH_POINTS | DOORBELLS_OF_64_BITS | SVM_CALLS | DEBUG_FIRMWARE | (card.has_sramecc ? SRAM_ECC : 0);
    PROPERTIES(add(DEVICES_NONE, NODE "/properties", 1 + gpu), {"cpu_cores_count", 0},
               {"simd_count", (uint64_t)card.compute_units * card.simds_per_unit}, {"mem_banks_count", 1},
               {"caches_count", 2}, {"io_links_count", card_shape.peer ? card_shape.gpus : 1}, {"p2p_links_count", 0},
               {"simd_id_base", first_simd}, {"max_waves_per_simd", 32 / card.simds_per_unit},
               {"lds_size_in_kb", CARD_LDS_KIB}, {"wave_front_size", card.wave_size}, {"array_count", arrays},
               {"simd_arrays_per_engine", card.arrays_per_engine},
               {"cu_per_simd_array", (card.compute_units + arrays - 1) / arrays}, {"simd_per_cu", card.simds_per_unit},
               {"max_slots_scratch_cu", 32}, {"gfx_target_version", card.version}, {"vendor_id", 0x1002},
               {"device_id", card.device_id}, {"location_id", (1 + gpu) << 8}, {"domain", 0},
               {"drm_render_minor", RENDER_FIRST_MINOR + gpu}, {"hive_id", 0}, {"num_sdma_engines", 2},
               {"num_sdma_xgmi_engines", 0}, {"num_sdma_queues_per_engine", 8}, {"num_cp_queues", 8}, {"num_gws", 64},
               {"max_engine_clk_fcompute", 2000}, {"local_mem_size", 0}, {"fw_version", 120},
               {"capability", capability}, {"debug_prop", 0}, {"sdma_fw_version", 83}, {"unique_id", 1 + gpu},
               {"num_xcc", card.dies}, {"family_id", card.family}, {"max_engine_clk_ccompute", 2400});
}

static void add_gpu(unsigned gpu) {
    unsigned node = 1 + gpu;
    uint64_t first_simd = 0x80001000 + gpu * CARD_PAGE;
    text_print(add(DEVICES_NONE, NODE "/gpu_id", node), "%u\n", card_id(gpu));
    text_print(add(DEVICES_NONE, NODE "/name", node), "softgpu\n");
    add_gpu_properties(gpu, first_simd);
    PROPERTIES(add(DEVICES_NONE, NODE "/mem_banks/0/properties", node),
               {"heap_type", card_shape.large_bar ? HEAP_PUBLIC : HEAP_PRIVATE}, {"size_in_bytes", card_shape.vram},
               {"flags", 0}, {"width", 256}, {"mem_clk_max", 1000});
    for (unsigned level = 1; level <= 2; level++)
        PROPERTIES(add(DEVICES_NONE, NODE "/caches/%u/properties", node, level - 1), {"processor_id_low", first_simd},
                   {"level", level}, {"size", level == 1 ? 16 : 4096}, {"cache_line_size", 128},
                   {"type", CACHE_OF_DATA});
    for (unsigned to = 0, links = 0; to <= (card_shape.peer ? card_shape.gpus : 0); to++)
        if (to != node)
            add_link(node, links++, to);
    add(gpu, "/dev/dri/renderD%u", RENDER_FIRST_MINOR + gpu);
    /* By this libdrm tells two cards apart. */
    add(DEVICES_NONE, "/sys/dev/char/%u:%u/device/drm/card%u", RENDER_MAJOR, RENDER_FIRST_MINOR + gpu, gpu);
}

static void add_all(void) {
    startup_configure();
    add(DEVICES_KFD, "/dev/kfd");
    text_print(add(DEVICES_NONE, "/sys/module/amdgpu/initstate"), "live\n");
    text_print(add(DEVICES_NONE, SYSFS_NAMES_FILE), "1.0.0\n%04X,\t00,\tsoftgpu\n", card.device_id);
    text_print(add(DEVICES_NONE, KFD "/topology/generation_id"), "1\n");
    PROPERTIES(add(DEVICES_NONE, KFD "/topology/system_properties"), {"platform_oem", 0}, {"platform_id", 0},
               {"platform_rev", 0});
    add_cpu();
    for (unsigned gpu = 0; gpu < card_shape.gpus; gpu++)
        add_gpu(gpu);
}

/* Makes the files, if this is the first call, and gives the path as they spell it. */
static struct sysfs_file spell(const char *path) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct sysfs_file spelt;
    pthread_once(&once, add_all);
    if (text_starts_with(path, KFD_BY_CLASS))
        TEXT_SET(spelt.path, KFD "%s", path + strlen(KFD_BY_CLASS));
    else
        TEXT_SET(spelt.path, "%s", path);
    for (size_t length = strlen(spelt.path); length && spelt.path[length - 1] == '/';)
        spelt.path[--length] = '\0';
    return spelt;
}

const struct sysfs_file *sysfs_find(const char *path) {
    struct sysfs_file wanted = spell(path);
    ARRAY_EACH (file, files)
        if (strcmp(file->path, wanted.path) == 0)
            return file;
    return NULL;
}

/* The files of one folder were added one after another. */
bool sysfs_list(const char *folder, size_t index, struct dirent *entry) {
    struct sysfs_file wanted = spell(folder);
    size_t length = strlen(wanted.path);
    *entry = (struct dirent){.d_ino = 1};
    ARRAY_EACH (file, files) {
        if (strncmp(file->path, wanted.path, length) != 0 || file->path[length] != '/')
            continue;
        const char *name = file->path + length + 1;
        size_t name_length = strcspn(name, "/");
        if (strlen(entry->d_name) == name_length && strncmp(entry->d_name, name, name_length) == 0)
            continue;
        TEXT_SET(entry->d_name, "%.*s", (int)name_length, name);
        entry->d_type = name[name_length] ? DT_DIR : DT_REG;
        if (!index--)
            return true;
    }
    return false;
}
