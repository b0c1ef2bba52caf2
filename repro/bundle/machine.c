#include "repro/bundle/machine.h"

#include "lib/base/file.h"
#include "lib/base/memory.h"
#include "lib/base/units.h"

#include <glob.h>
#include <limits.h>
#include <string.h>

#define AMD_GPUS "/sys/bus/pci/drivers/amdgpu/*:*"

/* Files are named one by one, since unique_id and serial_number are in the same folders, and reading some other files
 * there acts on the GPU. */
static const struct sysfs_group {
    const char *backend, *heading, *pattern;
    bool is_node; /* a list of properties, of which a few are wanted */
} groups[] = {
    {"hip", "Driver", "/sys/module/amdgpu/{version,srcversion}"},
    {"hip", "GPUs",
     AMD_GPUS "/{vendor,device,revision,subsystem_vendor,subsystem_device,vbios_version,current_compute_partition,"
              "current_memory_partition}"},
    {"hip", "Firmware", AMD_GPUS "/fw_version/*_fw_version"},
    {"hip", "Compute nodes", "/sys/class/kfd/kfd/topology/nodes/*/properties", true},
    {"hip", "Module parameters", "/sys/module/{amdgpu,amdttm,ttm}/parameters/*"},
    {"cuda", "Driver", "/sys/module/nvidia/{version,srcversion}"},
    {"cuda", "Module parameters", "/sys/module/nvidia_uvm/parameters/*"},
};

static void keep_node_keys(struct text *value) {
    static const char *const keys[] = {"gfx_target_version ", "fw_version ", "sdma_fw_version "};
    struct text kept = {0};
    for (char *rest = value->bytes, *line; (line = strsep(&rest, "\n"));)
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (text_starts_with(line, keys[i]))
                text_print(&kept, "%s%s", kept.length ? ", " : "", line);
    text_free(value);
    *value = kept;
}

static void print_file(const struct sysfs_group *group, const char *path, const char *name, struct text *text) {
    struct text value = {0};
    struct error error;
    bool was_read = file_read(path, 64 * KIB, &value, &error);
    if (was_read && group->is_node)
        keep_node_keys(&value);
    const char *line = was_read ? text_string(&value) : "(not readable)";
    if (*line || !group->is_node)
        text_print(text, "%s: %.*s\n", name, (int)strcspn(line, "\n"), line);
    text_free(&value);
}

static void print_group(const char *root, const struct sysfs_group *group, struct text *text) {
    char pattern[PATH_MAX];
    glob_t found;
    TEXT_SET(pattern, "%s%s", root, group->pattern);
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0) {
        text_print(text, "%s%s\n", text->length ? "\n" : "", group->heading);
        for (size_t i = 0; i < found.gl_pathc; i++)
            print_file(group, found.gl_pathv[i], found.gl_pathv[i] + strlen(root), text);
    }
    globfree(&found);
}

void machine_print_driver(const char *root, const char *backend, struct text *text) {
    char module[PATH_MAX];
    TEXT_SET(module, "%s/sys/module/%s", root, strcmp(backend, "cuda") == 0 ? "nvidia" : "amdgpu");
    for (size_t i = 0; i < COUNT_OF(groups) && file_exists(module); i++)
        if (strcmp(groups[i].backend, backend) == 0)
            print_group(root, &groups[i], text);
}

void machine_print_rocm_version(const char *library, struct text *text) {
    char path[PATH_MAX];
    struct text version = {0};
    struct error error;
    TEXT_SET(path, "%.*s../.info/version", (int)(basename(library) - library), library);
    if (file_read(path, KIB, &version, &error))
        text_add(text, text_string(&version), strcspn(text_string(&version), "\r\n"));
    text_free(&version);
}
