#include "collector/findings/hit.h"

#include "collector/attribution/neighbours.h"
#include "collector/attribution/owner.h"
#include "collector/json.h"
#include "collector/run/folder.h"

json_t *hit_describe(const struct evidence *evidence, const struct incident *incident, uint64_t trial, uint64_t began,
                     bool random_addresses, const json_t *owners) {
    const struct signature *signature = &incident->signature;
    json_t *hit = json_object();
    json_set_count(hit, "format", FOLDER_FORMAT);
    json_set_text(hit, "id", signature_id(signature).text);
    json_set_text(hit, "kind", signature->fields[FIELD_KIND]);
    json_set_text(hit, "reason", signature->fields[FIELD_REASON]);
    json_set_flag(hit, "injected", *signature->fields[FIELD_INJECTED]);
    json_set_seconds(hit, "seconds", (int64_t)(evidence->moment - began));
    json_set_count(hit, "time_us", (evidence->moment - began) / MICROSECOND);
    json_set_count(hit, "trial", trial);
    json_set_count(hit, "worker", evidence->snapshot->worker);
    json_set_count(hit, "process", evidence->process);
    json_set_count(hit, "pid", (uint64_t)evidence->pid);
    json_set_text(hit, "start", start_kind_name(evidence->start));
    json_set_text(hit, "op", operation_get(incident->op)->name);
    json_set_text(hit, "test", incident->test);
    if (evidence->is_guarded)
        json_set_flag(hit, "guarded", true);
    if (incident->of_command)
        json_set_flag(hit, "in_command", true);
    else
        json_set_text(hit, "class", call_class_name(incident->class));
    if (evidence->log->failure.has_address && !incident->is_from_tests) {
        struct fault fault = {evidence->log->failure.address,
                              evidence->moment,
                              random_addresses,
                              owners,
                              !evidence->snapshot->map.count,
                              incident->of_command && !evidence->recorded,
                              .is_recorded = evidence->recorded != NULL,
                              .vendor = evidence->vendor};
        json_set_address(hit, "address", fault.address);
        json_object_set_new(hit, "owner",
                            owner_within(fault, evidence->snapshot) ?: owner_among(fault, evidence->neighbours));
    }
    neighbours_add_others(json_need_array(hit, "others"), evidence->neighbours, evidence->moment, evidence->vendor);
    return hit;
}

json_t *hit_shorten(const json_t *hit) {
    json_t *line = json_deep_copy(hit);
    JSON_EACH (other, json_object_get(line, "others")) {
        json_object_del(other, "process");
        json_object_del(other, "pid");
        json_object_del(other, "doing");
    }
    return line;
}

void hit_fill_finding(const json_t *hit, json_t *finding) {
    static const char *const keys[] = {"seconds", "worker",     "address", "owner",
                                       "others",  "in_command", "start",   "guarded"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(hit, keys[i]))
            json_object_set_new(finding, keys[i], json_deep_copy(json_object_get(hit, keys[i])));
}
