#include "tests/runtime/signatures.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <unistd.h>

static bool find_structure(Dwarf *dwarf, const char *name, Dwarf_Die *found) {
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        for (int end = dwarf_child(&root, found); !end; end = dwarf_siblingof(found, found))
            if (dwarf_tag(found) == DW_TAG_structure_type && strcmp(dwarf_diename(found) ?: "", name) == 0)
                return true;
    return false;
}

/* Moves to the entry's type, past typedefs and qualifiers. False for void. */
static bool step_to_type(Dwarf_Die *entry) {
    Dwarf_Attribute type;
    return dwarf_formref_die(dwarf_attr(entry, DW_AT_type, &type), entry) && dwarf_peel_type(entry, entry) == 0;
}

static bool same_size(Dwarf_Die *ours, Dwarf_Die *theirs) {
    Dwarf_Word our_size = 0, their_size = 0;
    return dwarf_aggregate_size(ours, &our_size) == 0 && dwarf_aggregate_size(theirs, &their_size) == 0 &&
           our_size == their_size;
}

static bool same_type(Dwarf_Die ours, Dwarf_Die theirs) {
    if (!step_to_type(&ours) || !step_to_type(&theirs) || !same_size(&ours, &theirs))
        return false;
    if (dwarf_tag(&ours) != DW_TAG_pointer_type)
        return true;
    if (dwarf_tag(&theirs) != DW_TAG_pointer_type)
        return false;
    return !step_to_type(&theirs) || (step_to_type(&ours) && same_size(&ours, &theirs));
}

static bool same_function(Dwarf_Die ours, Dwarf_Die theirs) {
    for (int depth = 0; depth < 2; depth++) /* member, pointer, function */
        assert_true(step_to_type(&ours) && step_to_type(&theirs));
    if (!same_type(ours, theirs))
        return false;
    int our_end = dwarf_child(&ours, &ours), their_end = dwarf_child(&theirs, &theirs);
    while (!our_end && !their_end && same_type(ours, theirs)) {
        our_end = dwarf_siblingof(&ours, &ours);
        their_end = dwarf_siblingof(&theirs, &theirs);
    }
    return our_end && their_end;
}

size_t signatures_compare(void) {
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    Dwarf_Die ours, theirs;
    assert_true(find_structure(dwarf, "our_functions", &ours) && find_structure(dwarf, "their_functions", &theirs));
    size_t count = 0;
    for (int end = dwarf_child(&ours, &ours) || dwarf_child(&theirs, &theirs); !end; count++) {
        if (!same_function(ours, theirs))
            fail_msg("%s differs from the vendor's declaration", dwarf_diename(&ours));
        end = dwarf_siblingof(&ours, &ours) || dwarf_siblingof(&theirs, &theirs);
    }
    dwarf_end(dwarf);
    close(descriptor);
    return count;
}
