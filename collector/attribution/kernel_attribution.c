/* Decides, for each event of the kernel's log, whether it was one of our workers' or a neighbour's. */
#include "collector/attribution/kernel_log.h"
#include "collector/attribution/owner.h"
#include "collector/attribution/snapshot_set.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/run/folder.h"

#include <string.h>

enum { PAGE_BITS = 12, NAME_LENGTH = 15 };

struct attribution {
    json_t *summary;
    json_t *runs; /* those that ran workers, each with its `id` and `environment` */
    struct snapshot_set snapshots;
    struct kernel_known known;
};

struct event_owner {
    const char *whose, *why;
    const struct snapshot_set_worker *worker;
    const struct snapshot_set_hit *hit;
    bool is_finding;
};

static uint64_t time_of(const struct kernel_event *event) {
    return SNAPSHOT_SET_START + (uint64_t)event->elapsed;
}

static bool falls_in(const struct kernel_event *event, uint64_t from, uint64_t to) {
    return !event->has_time || (time_of(event) + event->tolerance >= from && time_of(event) <= to + event->tolerance);
}

static const json_t *run_of(const struct attribution *attribution, const char *id) {
    JSON_EACH (run, attribution->runs)
        if (json_has_text(run, "id", id))
            return run;
    return NULL;
}

static const json_t *environment_of(const struct attribution *attribution, const char *id) {
    return json_object_get(run_of(attribution, id), "environment");
}

static bool may_be_on_gpu(const json_t *environment, const struct log_incident *incident) {
    const char *pci = json_get_text(json_object_get(environment, "gpu"), "pci");
    return !*pci || strncasecmp(pci, incident->pci, strlen(incident->pci)) == 0;
}

static bool may_be_on_our_gpu(const struct attribution *attribution, const struct log_incident *incident) {
    JSON_EACH (run, attribution->runs)
        if (may_be_on_gpu(json_object_get(run, "environment"), incident))
            return true;
    return false;
}

static bool any_run_has(const struct attribution *attribution, const char *key) {
    JSON_EACH (run, attribution->runs)
        if (json_object_get(run, key))
            return true;
    return false;
}

static bool names_a_command(const struct attribution *attribution, const char *process) {
    JSON_EACH (run, attribution->runs) {
        const char *path = json_string_value(json_array_get(json_object_get(run, "user_command"), 0));
        if (path && strncmp(basename(path), process, NAME_LENGTH) == 0)
            return true;
    }
    return false;
}

/* A run records one pid for each start of a command, and none for the command's children, which may have any name. It
 * records none for a fuzz target. */
static bool may_have_unrecorded_pid(const struct attribution *attribution, const struct kernel_event *event) {
    const char *process = event->incident.process;
    if (strcmp(process, KERNEL_LOG_WORKER) == 0)
        return false;
    return any_run_has(attribution, "user_command") ||
           (any_run_has(attribution, "fuzz") && !kernel_event_is_foreign(event));
}

/* Whether every process of ours that it could be is on record, by the pid that the kernel would print. */
static bool knows_all_pids(const struct attribution *attribution, const struct kernel_event *event) {
    if (may_have_unrecorded_pid(attribution, event))
        return false;
    JSON_EACH (run, attribution->runs) {
        if (!json_get_flag(run, "complete") || !json_get_flag(json_object_get(run, "environment"), "host_pids"))
            return false;
        const char *id = json_get_text(run, "id");
        uint64_t count = 0, earliest_end = UINT64_MAX;
        ARRAY_EACH (worker, attribution->snapshots.workers)
            if (strcmp(worker->snapshot.run, id) == 0) {
                count++;
                earliest_end = worker->snapshot.ended < earliest_end ? worker->snapshot.ended : earliest_end;
            }
        if (count < json_get_count(run, "starts") &&
            !(event->has_time && time_of(event) - event->tolerance > earliest_end))
            return false;
    }
    return true;
}

static const struct snapshot_set_hit *hit_of(const struct attribution *attribution,
                                             const struct snapshot_set_worker *worker) {
    ARRAY_EACH (hit, attribution->snapshots.hits)
        if (snapshot_set_had(&worker->snapshot, hit->line))
            return hit;
    return NULL;
}

/* Returns the worker's hit, if a fault or a hang of the GPU could have caused it. */
static const struct snapshot_set_hit *gpu_hit_of(const struct attribution *attribution,
                                                 const struct snapshot_set_worker *worker) {
    const struct snapshot_set_hit *hit = hit_of(attribution, worker);
    const char *kind = json_get_text(hit ? hit->line : NULL, "kind");
    return text_starts_with(kind, "gpu-") || strcmp(kind, "hang") == 0 ? hit : NULL;
}

/* A run can't always tell that its pids are the host's. Then a pid counts only if its worker failed at that time. */
static const struct snapshot_set_worker *find_by_pid(const struct attribution *attribution,
                                                     const struct kernel_event *event) {
    ARRAY_EACH (worker, attribution->snapshots.workers) {
        const struct worker_snapshot *snapshot = &worker->snapshot;
        if (snapshot->pid != event->incident.pid || !falls_in(event, snapshot->began, snapshot->ended))
            continue;
        const struct snapshot_set_hit *hit = gpu_hit_of(attribution, worker);
        if (json_get_flag(environment_of(attribution, snapshot->run), "host_pids") ||
            (hit && *event->incident.process && falls_in(event, hit->time, hit->time)))
            return worker;
    }
    return NULL;
}

/* Killing a process with work in flight can make that work fault. */
static bool happened_before_kill(const struct kernel_event *event, const struct snapshot_set_worker *worker) {
    uint64_t latest = time_of(event) + (event->was_followed ? 0 : event->tolerance);
    ARRAY_EACH (call, worker->snapshot.calls)
        if (event->has_time && (call->began >= latest || call->ended >= latest))
            return true;
    return worker->finished;
}

static bool has_same_page(const struct snapshot_set_hit *hit, const struct log_incident *incident) {
    uint64_t address;
    return incident->has_address && json_get_address(hit->line, "address", &address) &&
           address >> PAGE_BITS == incident->address >> PAGE_BITS;
}

static bool has_same_kind(const struct snapshot_set_hit *hit, const struct log_incident *incident) {
    uint64_t address;
    return json_has_text(hit->line, "kind", incident->signature.fields[FIELD_KIND]) &&
           !json_get_flag(hit->line, "injected") &&
           !(incident->has_address && json_get_address(hit->line, "address", &address));
}

static uint64_t distance(const struct snapshot_set_hit *hit, const struct kernel_event *event) {
    return hit->time > time_of(event) ? hit->time - time_of(event) : time_of(event) - hit->time;
}

/* Returns the hit that is nearest in time to the event, among those that `fits` accepts. */
static const struct snapshot_set_hit *find_hit(const struct attribution *attribution, const struct kernel_event *event,
                                               bool (*fits)(const struct snapshot_set_hit *,
                                                            const struct log_incident *)) {
    const struct snapshot_set_hit *found = NULL;
    ARRAY_EACH (hit, attribution->snapshots.hits)
        if (!hit->predates_resume && falls_in(event, hit->time, hit->time) && fits(hit, &event->incident) &&
            (!found || distance(hit, event) < distance(found, event)))
            found = hit;
    return found;
}

static struct event_owner ours_by_pid(const struct attribution *attribution, const struct kernel_event *event,
                                      const struct snapshot_set_worker *worker) {
    const struct snapshot_set_hit *hit = gpu_hit_of(attribution, worker);
    if (hit)
        return (struct event_owner){"ours", "a worker had that pid then", worker, hit};
    if (worker->had_finding && !hit_of(attribution, worker))
        return (struct event_owner){
            "ours", "a worker had that pid then, and had a finding that incidents.jsonl no longer lists", worker};
    hit = hit_of(attribution, worker);
    if (hit && json_get_flag(hit->line, "in_command"))
        return (struct event_owner){"ours", "your command had that pid then, and failed", worker, .is_finding = true};
    if (happened_before_kill(event, worker))
        return (struct event_owner){"ours", "a worker had that pid then, and noticed nothing", worker,
                                    .is_finding = true};
    return (struct event_owner){"ours", "a worker had that pid then, and killing it may have been the cause", worker};
}

static struct event_owner ours_by_hit(const struct attribution *attribution, const struct snapshot_set_hit *hit,
                                      const char *why) {
    ARRAY_EACH (worker, attribution->snapshots.workers)
        if (snapshot_set_had(&worker->snapshot, hit->line))
            return (struct event_owner){"ours", why, worker, hit};
    return (struct event_owner){"ours", why, NULL, hit};
}

static struct event_owner judge(const struct attribution *attribution, const struct kernel_event *event) {
    const struct log_incident *incident = &event->incident;
    bool names_a_worker = strcmp(incident->process, KERNEL_LOG_WORKER) == 0;
    if (*incident->process && !names_a_worker && !may_have_unrecorded_pid(attribution, event))
        return (struct event_owner){"neighbour", "that process is no worker"};
    const struct snapshot_set_worker *worker = incident->pid ? find_by_pid(attribution, event) : NULL;
    if (worker)
        return ours_by_pid(attribution, event, worker);
    if (!may_be_on_our_gpu(attribution, incident))
        return (struct event_owner){"neighbour", "it was on another GPU"};
    if (incident->pid && knows_all_pids(attribution, event))
        return (struct event_owner){"neighbour", "no worker of this run had that pid then"};
    const struct snapshot_set_hit *hit = find_hit(attribution, event, has_same_page);
    if (hit && incident->address >> PAGE_BITS) /* any process can fault on a null pointer */
        return ours_by_hit(attribution, hit, "a worker faulted on that page then");
    hit = event->has_time ? hit ?: find_hit(attribution, event, has_same_kind) : NULL;
    if (hit && names_a_worker)
        return ours_by_hit(attribution, hit, "it names a worker, and one failed in that way then");
    if (hit && json_get_flag(hit->line, "in_command") && names_a_command(attribution, incident->process))
        return ours_by_hit(attribution, hit, "it names your command, which failed in that way then");
    if (*incident->process && !names_a_worker)
        return (struct event_owner){"unknown",
                                    "hipshake doesn't record the pids of a command's children or of fuzz targets"};
    return (struct event_owner){"unknown",
                                incident->pid ? "hipshake doesn't know every worker's pid on the host"
                                              : "the driver names no process",
                                NULL, hit};
}

static void set_owner(const struct attribution *attribution, const struct kernel_event *event,
                      const struct event_owner *owner, json_t *finding) {
    const struct worker_snapshot *failed = &owner->worker->snapshot;
    uint64_t time = owner->hit ? owner->hit->time : event->has_time ? time_of(event) : failed->ended;
    struct fault fault = {event->incident.address, time,
                          json_get_flag(environment_of(attribution, failed->run), "random_addresses"),
                          .vendor = title_vendor_of(run_of(attribution, failed->run), NULL)};
    struct neighbours neighbours = {0};
    ARRAY_EACH (other, attribution->snapshots.workers)
        if (other != owner->worker && worker_snapshot_was_near(&other->snapshot, time))
            *ARRAY_PUSH(neighbours.workers) = &other->snapshot;
    json_set_address(finding, "address", fault.address);
    json_object_set_new(finding, "owner", owner_within(fault, failed) ?: owner_among(fault, &neighbours));
    ARRAY_FREE(neighbours.workers);
}

/* Findings that an earlier log gave are kept, and not counted again. */
static json_t *add_finding(const struct attribution *attribution, const struct kernel_event *event,
                           const struct event_owner *owner, json_t *counted) {
    const struct log_incident *incident = &event->incident;
    struct signature_id id = signature_id(&incident->signature);
    json_t *finding = folder_finding(attribution->summary, id.text);
    if (!finding) {
        json_array_append_new(json_need_array(attribution->summary, "findings"), finding = json_object());
        json_set_signature(finding, &incident->signature);
        title_add_to_finding(finding, attribution->known.vendor);
        json_set_flag(finding, "known",
                      attribution->known.list && known_matches(attribution->known.list, &incident->signature,
                                                               attribution->known.vendor, attribution->known.version));
        json_set_flag(finding, "from_kernel_log", true);
        json_set_text(finding, "detail", incident->message);
        json_set_text(finding, "symptom", incident->symptoms[0]);
        json_set_text(finding, "excerpt", incident->excerpt);
        json_set_count(finding, "worker", owner->worker->snapshot.worker);
        if (event->has_time)
            json_set_seconds(finding, "seconds", event->elapsed);
    }
    json_add_count(counted, id.text, 1);
    if (json_get_count(counted, id.text) > json_get_count(finding, "count"))
        json_set_count(finding, "count", json_get_count(counted, id.text));
    return finding;
}

static bool is_example(const json_t *finding, const struct worker_snapshot *worker) {
    return json_get_count(finding, "worker") == worker->worker &&
           (!json_object_get(finding, "run") || json_has_text(finding, "run", worker->run));
}

static void add_to_finding(const struct attribution *attribution, const struct kernel_event *event,
                           const struct event_owner *owner, json_t *finding) {
    if (strcmp(owner->whose, "ours") != 0 || json_get_flag(finding, "injected"))
        return;
    for (size_t i = 0; i < LOG_SYMPTOMS; i++)
        json_include_text(json_need_array(finding, "symptoms"), event->incident.symptoms[i]);
    if (event->incident.has_address && !json_object_get(finding, "address") && owner->worker &&
        is_example(finding, &owner->worker->snapshot))
        set_owner(attribution, event, owner, finding);
}

static json_t *describe(const struct kernel_event *event, const struct event_owner *owner) {
    const struct log_incident *incident = &event->incident;
    json_t *json = json_object();
    if (event->has_time)
        json_set_seconds(json, "seconds", event->elapsed);
    json_set_signature(json, &incident->signature);
    title_add_to_finding(json, VENDOR_HIP); /* an event names no call, so the vendor makes no difference */
    json_set_text(json, "symptom", incident->symptoms[0]);
    json_set_text(json, "message", incident->message);
    if (incident->pid)
        json_set_count(json, "pid", (uint64_t)incident->pid);
    json_set_text(json, "process", incident->process);
    json_set_text(json, "pci", incident->pci);
    if (incident->has_address)
        json_set_address(json, "address", incident->address);
    json_set_text(json, "whose", owner->whose);
    json_set_text(json, "why", owner->why);
    if (owner->worker)
        json_set_count(json, "worker", owner->worker->snapshot.worker);
    return json;
}

/* Returns the index of the same event among the first `count`, or `count` if there is none. */
static size_t find_same(const json_t *events, size_t count, const json_t *event) {
    for (size_t i = 0; i < count; i++) {
        const json_t *other = json_array_get(events, i);
        if (json_agree_on(other, event, "id") && json_agree_on(other, event, "pid") &&
            json_agree_on(other, event, "address"))
            return i;
    }
    return count;
}

static json_t *finding_of(const struct attribution *attribution, const struct kernel_event *event,
                          const struct event_owner *owner, json_t *counted) {
    if (owner->hit)
        return folder_finding(attribution->summary, json_get_text(owner->hit->line, "id"));
    return owner->is_finding ? add_finding(attribution, event, owner, counted) : NULL;
}

/* The run may have read the same lines while it was going. An event that it attributed stays, and one that it left
 * unknown is replaced. */
static void attribute_events(const struct attribution *attribution, const struct kernel_log *log, json_t *events) {
    json_t *counted = json_object();
    size_t followed = json_array_size(events);
    ARRAY_EACH (event, log->events) {
        struct event_owner owner = judge(attribution, event);
        json_t *json = describe(event, &owner);
        size_t same = find_same(events, followed, json);
        if (same < followed && !json_has_text(json_array_get(events, same), "whose", "unknown")) {
            json_decref(json);
            continue;
        }
        if (same < followed) {
            json_array_remove(events, same);
            followed--;
        }
        json_t *finding = finding_of(attribution, event, &owner, counted);
        if (finding)
            add_to_finding(attribution, event, &owner, finding);
        json_set_text(json, "finding", json_get_text(finding, "id"));
        json_array_append_new(events, json);
    }
    json_decref(counted);
}

static bool read_snapshot_set(struct attribution *attribution, struct error *error) {
    char folder[PATH_MAX];
    bool is_merge = json_has_text(attribution->summary, "command", "merge");
    JSON_EACH (run, attribution->runs) {
        const char *id = json_get_text(run, "id");
        if (is_merge && !folder_is_run_id(id))
            return error_set(error, "the summary in %s is damaged: a run has no id",
                             json_get_text(attribution->summary, "folder"));
        TEXT_SET(folder, "%s%s%s", json_get_text(attribution->summary, "folder"), is_merge ? "/runs/" : "",
                 is_merge ? id : "");
        if (!snapshot_set_add(&attribution->snapshots, folder, run, (uint64_t)json_get_seconds(run, "offset"), error))
            return false;
    }
    return true;
}

/* Fills in the summary's `kernel_log`, and returns its list of events. */
static json_t *describe_log(const struct kernel_log *log, json_t *summary) {
    json_t *json = json_need_object(summary, "kernel_log");
    json_object_del(json, "problem");
    json_set_text(json, "source", log->source);
    json_set_text(json, "problem", log->problem);
    if (log->left_out)
        json_set_count(json, "events_left_out", log->left_out);
    if (log->outside)
        json_set_count(json, "events_outside", log->outside);
    if (log->notices)
        json_object_set_new(json, "notices", json_deep_copy(log->notices));
    return json_need_array(json, "events");
}

void kernel_log_list(const struct kernel_log *log, json_t *summary) {
    if (!*log->source && !*log->problem)
        return;
    json_t *events = describe_log(log, summary);
    ARRAY_EACH (event, log->events)
        json_array_append_new(events, describe(event, &(struct event_owner){"unknown", "the run had not ended"}));
}

bool kernel_log_attribute(const struct kernel_log *log, json_t *summary, struct kernel_known known,
                          struct error *error) {
    if (!*log->source && !*log->problem)
        return true;
    struct attribution attribution = {summary, json_array(), .known = known};
    if (!json_has_text(summary, "command", "merge"))
        json_array_append(attribution.runs, summary);
    JSON_EACH (run, json_object_get(summary, "runs"))
        if (json_object_get(run, "environment"))
            json_array_append(attribution.runs, run);
    json_t *events = describe_log(log, summary);
    bool done = !log->events.count || read_snapshot_set(&attribution, error);
    if (done)
        attribute_events(&attribution, log, events);
    snapshot_set_free(&attribution.snapshots);
    json_decref(attribution.runs);
    return done;
}
