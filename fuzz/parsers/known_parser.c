/* Each entry of a known list that parses can match a finding. Any other list is refused with its place. */
#include "collector/findings/known.h"
#include "fuzz/parsers/target.h"

static void check_entry(const struct known *known, const struct known_entry *entry) {
    enum vendor vendor = entry->vendors >> VENDOR_HIP & 1 ? VENDOR_HIP : VENDOR_CUDA;
    assert(known_entry_applies(entry, vendor, entry->first_version));
    if (entry->avoid) {
        assert(rule_find(entry->pattern.fields[FIELD_RULE]) != RULE_NONE);
    } else if (!*entry->id && !*entry->conditions[0] && !*entry->conditions[1] && !*entry->conditions[2]) {
        assert(signature_is_kind(entry->pattern.fields[FIELD_KIND]));
        assert(known_matches(known, &entry->pattern, vendor, entry->last_version));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct known known = {0};
    struct error error;
    if (!known_parse(&known, "input", (const char *)bytes, length, &error))
        assert(text_starts_with(error.message, "input:") && !text_starts_with(error.message, "input:0:"));
    ARRAY_EACH (entry, known.entries)
        check_entry(&known, entry);
    known_free(&known);
    return 0;
}
