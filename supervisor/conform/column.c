#include "supervisor/conform/column.h"

#include "collector/findings/circumstances.h"
#include "collector/findings/shipped.h"
#include "collector/findings/title.h"
#include "collector/json.h"
#include "repro/search/dry_run.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CONFORM_FORMAT = 1, SHAPE_LENGTH = 1024 };

/* On `soft`, cases ask for machines of different shapes. Each is probed once. */
struct machine {
    const char *runtime;
    char soft[SHAPE_LENGTH];
    struct target_runtime target_runtime;
};

struct column {
    const struct campaign_options *options;
    const char *scratch;
    const char *runtime; /* the one that is being run */
    ARRAY(struct machine) machines;
    struct launcher launcher;
    struct kernel_log kernel_log;
    struct safety safety;
};

/* One case as it runs. */
struct case_run {
    const struct conform_case *item;
    const struct known *known;
    const struct target *target;
    struct case_result *result;
    struct trial_result trial;
    bool reached_rule, skipped_check;
};

static const struct machine *find_machine(struct column *column, const char *soft, struct error *error) {
    const struct campaign_options *options = column->options;
    ARRAY_EACH (machine, column->machines)
        if (machine->runtime == column->runtime && strcmp(machine->soft, soft) == 0)
            return machine;
    struct machine *machine = ARRAY_PUSH(column->machines);
    machine->runtime = column->runtime;
    TEXT_SET(machine->soft, "%s", soft);
    if (!target_runtime_locate(&machine->target_runtime, options->backend, column->runtime, error))
        return NULL;
    machine->target_runtime.launcher = column->launcher;
    machine->target_runtime.safety = &column->safety;
    machine->target_runtime.hang_after = options->hang_after;
    if (!target_runtime_probe(&machine->target_runtime, column->scratch, *soft ? soft : NULL, error))
        return NULL;
    target_runtime_choose_calls(&machine->target_runtime, options,
                                options->profile ? profile_needs(options->profile) : 0);
    return machine;
}

/* The case's own settings come last, and so count. */
static void shape_for(const struct campaign_options *options, const struct conform_case *item,
                      char shape[SHAPE_LENGTH]) {
    static const char *const devices[] = {"", "gpus=2", "gpus=2,peer=1", "gpus=2,peer=0"};
    const char *parts[] = {options->soft ? options->soft : "", devices[item->devices], item->soft};
    *shape = '\0';
    for (size_t i = 0; i < COUNT_OF(parts) && backend_get(options->backend)->takes_injections; i++)
        if (*parts[i])
            text_format(shape + strlen(shape), SHAPE_LENGTH - strlen(shape), "%s%s", *shape ? "," : "", parts[i]);
}

static json_t *new_result(const char *outcome, const char *format, ...) __attribute__((format(printf, 2, 3)));
static json_t *new_result(const char *outcome, const char *format, ...) {
    char detail[INCIDENT_DETAIL];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    json_t *result = json_pack("{ss}", "outcome", outcome);
    json_set_text(result, "detail", detail);
    return result;
}

/* The first rule that an `avoid` line names, and that the case is about or makes a call under; or RULE_NONE. */
static enum rule_id find_avoided(const struct conform_case *item, const struct known *known,
                                 const struct target *target) {
    struct grades grades = {0};
    struct target unlimited = *target;
    unlimited.memory_budget = UINT64_MAX;
    dry_run_grade(&item->program, &unlimited, &grades);
    ARRAY_FREE(grades.lines);
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if ((rule == item->rule || grades.rules[rule] || grades.rules[rule_to_avoid(rule)]) &&
            known_find_avoid(known, rule, target->vendor, target->version))
            return rule;
    return RULE_NONE;
}

/* Some cases are left out, to spare a GPU that others may share. `why` then says what it would take to run one. */
static bool is_allowed(const struct conform_case *item, const struct campaign_options *options,
                       const struct target *target, struct error *why) {
    unsigned processes = program_process_count(&item->program);
    const struct backend_info *backend = backend_get(options->backend);
    if (backend->is_hardware && !backend->is_cuda && *item->hazard && !options->allows_hazards)
        return error_set(why, "it needs --allow-hazards: %s", item->hazard);
    if (processes > options->workers)
        return error_set(why, "it needs --workers %u", processes);
    if (!backend->is_hardware)
        return true;
    if (item->devices && options->devices.count < 2)
        return error_set(why, "it needs a second GPU, named as in --device 0,1");
    enum rule_id avoided = find_avoided(item, options->known, target);
    return !avoided || error_set(why, "a known list avoids %s", rule_get(avoided)->id);
}

/* Null if the case can run. A real GPU gets no call whose outcome its vendor leaves open. */
static json_t *refuse(const struct column *column, const struct conform_case *item,
                      const struct worker_config *config) {
    const struct backend_info *backend = backend_get(column->options->backend);
    const struct target *target = &config->target;
    unsigned withheld = config->withheld;
    bool peers = target->peers[0] & 2 && target->peers[1] & 1;
    unsigned lacking = (item->features | (item->devices ? FEATURE_DEVICES : 0)) & ~target->features;
    struct error why;
    if (!is_allowed(item, column->options, target, &why))
        return new_result("unsupported", "%s", why.message);
    if (lacking & withheld)
        return new_result("unsupported", "it needs %s: add --allow %s", feature_name(lacking & withheld),
                          feature_keyword(lacking & withheld));
    if (lacking)
        return new_result("unsupported", "it needs %s", feature_name(lacking));
    if (item->devices == (peers ? DEVICES_NO_PEERS : DEVICES_PEERS))
        return new_result("unsupported", "it needs devices %s peer access", peers ? "without" : "with");
    if (!backend->takes_injections && (*item->soft || *item->inject))
        return new_result("unsupported", "it needs softgpu");
    if (backend->is_hardware && item->rule &&
        rule_ruling(item->rule, target->vendor, target->version).outcome >= UNSPECIFIED)
        return new_result("unsupported", "this vendor promises nothing here");
    return NULL;
}

/* A rule is avoided where its defect has no signature of its own, so a failure of a case about it is taken for that. */
static const struct known_entry *entry_for(const struct known *known, enum rule_id rule, const struct incident *finding,
                                           const struct target *target) {
    json_t *circumstances = circumstances_of_release(target->vendor, target->version);
    json_set_text(circumstances, "call", operation_get(finding->op)->name);
    const struct known_entry *entry = known_find_in(known, &finding->signature, circumstances);
    json_decref(circumstances);
    if (entry || *finding->signature.fields[FIELD_INJECTED] || incident_is_hang(finding))
        return entry;
    return known_find_avoid(known, rule, target->vendor, target->version);
}

static json_t *describe_failure(const struct known *known, enum rule_id rule, const struct incident *finding,
                                const struct target *target) {
    json_t *result = new_result("fail", "%s", finding->detail);
    json_set_signature(result, &finding->signature);
    title_add_to_finding(result, target->vendor);
    json_set_text(result, "rule", finding->signature.fields[FIELD_RULE]);
    json_set_flag(result, "portability", finding->portability);
    json_set_flag(result, "known", entry_for(known, rule, finding, target) != NULL);
    shipped_set_defect(result, entry_for(shipped_lists(), rule, finding, target));
    return result;
}

static bool note_worker(void *context, struct child *child) {
    struct case_run *run = context;
    const struct journal *journal = child->evidence.journal;
    const struct incident *incident = &child->incident;
    for (unsigned i = 0; i < child->threads; i++) {
        run->reached_rule |= !run->item->rule || journal->threads[i].rules_reached[run->item->rule];
        run->skipped_check |= journal->threads[i].checks_skipped != 0;
    }
    struct run_totals totals = {0};
    run_totals_add(&totals, journal, child->threads);
    *ARRAY_PUSH(run->result->workers) = (struct case_worker){
        .process = child->process,
        .threads = child->threads,
        .calls = totals.calls,
        .has_ended_well = incident->outcome == OUTCOME_FINISHED || incident->outcome == OUTCOME_KILLED,
        .has_skipped = totals.skipped[SKIP_UNSUPPORTED] || totals.skipped[SKIP_CLASS],
        .after_program = incident->after_program,
        .failure = incident->outcome == OUTCOME_FINDING
                       ? describe_failure(run->known, run->item->rule, incident, run->target)
                       : NULL,
    };
    return false;
}

/* The first finding that no known list accepts, or else the first of all. */
static const struct incident *choose_finding(const struct known *known, const struct case_run *run,
                                             const struct target *target) {
    ARRAY_EACH (finding, run->trial.findings)
        if (!entry_for(known, run->item->rule, finding, target))
            return finding;
    return run->trial.findings.items;
}

/* A case passes only if all of it was run and judged. */
static json_t *conclude(const struct column *column, const struct case_run *run, const struct target *target) {
    const struct known *known = column->options->known;
    const struct trial_result *trial = &run->trial;
    if (trial->findings.count)
        return describe_failure(known, run->item->rule, choose_finding(known, run, target), target);
    if (run->item->origin == CASE_GENERATED && trial->end == TRIAL_END_RAN)
        return json_pack("{ss}", "outcome", "pass");
    /* A fuzzer's programs have huge sizes on purpose. On a real GPU, others may have taken the memory. */
    bool may_be_huge = run->item->origin == CASE_FROM_CORPUS && !column->safety.is_hardware;
    if (may_be_huge && trial->outcomes[OUTCOME_CUT_SHORT] == trial->workers && trial->end == TRIAL_END_VOID)
        return new_result("unsupported", "it is cut short: %s", trial->why + strspn(trial->why, " "));
    if (trial->end != TRIAL_END_RAN || trial->outcomes[OUTCOME_CUT_SHORT])
        return new_result("error", "%s", *trial->why ? trial->why + strspn(trial->why, " ") : "interrupted");
    if (trial->totals.skipped[SKIP_LIMIT])
        return new_result(may_be_huge ? "unsupported" : "error", "it needs more than --vram");
    if (trial->totals.skipped[SKIP_UNSUPPORTED])
        return new_result("unsupported", "it makes a call that this runtime lacks");
    if (trial->totals.skipped[SKIP_CLASS])
        return new_result("unsupported", "it makes a call that is undefined on this runtime");
    if (run->item->origin == CASE_FROM_CORPUS)
        return json_pack("{ss}", "outcome", "pass");
    if (!run->reached_rule)
        return new_result("unsupported", "its rule doesn't arise on this runtime");
    if (trial->totals.checks_unjudged || trial->totals.skipped[SKIP_TAINTED])
        return new_result("unsupported", "nothing is promised of the bytes that it checks");
    if (run->skipped_check)
        return new_result("error", "a check was skipped, since an earlier call was refused");
    return json_pack("{ss}", "outcome", "pass");
}

static json_t *try_case(struct column *column, const struct conform_case *item, const struct machine *machine,
                        struct case_result *result, struct error *error) {
    const struct campaign_options *options = column->options;
    struct supervisor supervisor;
    struct supervisor_settings settings = {.safety = &column->safety,
                                           .config = machine->target_runtime.config,
                                           .scratch = column->scratch,
                                           .soft = *machine->soft ? machine->soft : NULL,
                                           .inject = *item->inject ? item->inject : NULL,
                                           .hang_after = options->hang_after,
                                           .launcher = column->launcher};
    struct target *target = &settings.config.target;
    settings.config.worst_class = backend_get(options->backend)->is_hardware ? CLASS_INVALID : CLASS_UNDEFINED;
    target->memory_budget = campaign_total_budget(options, target) / program_process_count(&item->program);
    if (item->origin == CASE_GENERATED) {
        settings.config.worst_class = options->class;
        target->memory_budget = campaign_worker_budget(options, target, options->workers);
    }
    struct case_run run = {.item = item, .known = options->known, .target = target, .result = result};
    struct trial_request request = {.program = &item->text, .worker_ended = note_worker, .context = &run};
    bool ran = supervisor_open(&supervisor, &settings, error) && trial_run(&supervisor, &request, &run.trial, error);
    supervisor_close(&supervisor);
    json_t *cell = ran ? conclude(column, &run, target) : NULL;
    trial_result_free(&run.trial);
    return cell;
}

/* Null if it fails for a reason other than a safety stop. */
static json_t *run_case(struct column *column, const struct conform_case *item, const char *shape,
                        struct case_result *result, struct error *error) {
    const struct machine *machine = safety_check(&column->safety) ? NULL : find_machine(column, shape, error);
    const char *stopped = safety_check(&column->safety);
    if (stopped)
        return new_result("error", "not run, after %s", stopped);
    if (!machine)
        return NULL;
    return refuse(column, item, &machine->target_runtime.config) ?: try_case(column, item, machine, result, error);
}

bool column_run(struct column *column, const char *runtime, const struct conform_case *item, struct case_result *result,
                struct error *error) {
    char shape[SHAPE_LENGTH];
    column->runtime = runtime;
    shape_for(column->options, item, shape);
    result->cell = run_case(column, item, shape, result, error);
    if (result->cell)
        json_set_text(result->cell, "soft", shape);
    return result->cell != NULL;
}

void case_result_free(struct case_result *result) {
    ARRAY_EACH (worker, result->workers)
        json_decref(worker->failure);
    ARRAY_FREE(result->workers);
    json_decref(result->cell);
}

static json_t *describe_runtime(const struct target_runtime *target_runtime) {
    const struct capabilities *capabilities = &target_runtime->config.capabilities;
    json_t *runtime = json_object();
    json_set_text(runtime, "path", target_runtime->config.library);
    json_set_text(runtime, "version", target_runtime->version);
    json_set_text(runtime, "device", capabilities->device.name);
    json_set_text(runtime, "import", target_runtime_import_form(target_runtime));
    return runtime;
}

json_t *column_probe(struct column *column, const char *runtime, struct worker_config *config, struct error *error) {
    char shape[SHAPE_LENGTH];
    column->runtime = runtime;
    shape_for(column->options, &(struct conform_case){0}, shape);
    const struct machine *machine = find_machine(column, shape, error);
    if (!machine)
        return NULL;
    *config = machine->target_runtime.config;
    if (!column->safety.kernel_watch.has_begun)
        kernel_watch_begin(&column->safety.kernel_watch, config->capabilities.pci_address, clock_now());
    if (column->options->known->has_shipped && !shipped_covers(config->target.vendor, config->target.version))
        fprintf(stderr, SHIPPED_NONE_REMARK ".\n", machine->target_runtime.version);
    return describe_runtime(&machine->target_runtime);
}

static bool fill(struct column *column, json_t *table, const struct cases *cases, struct error *error) {
    const char *runtime = column->options->runtime;
    json_t *description = column_probe(column, runtime, &(struct worker_config){0}, error);
    /* After a safety stop in this runtime's probe, the columns before it are still worth printing. */
    if (!description)
        return safety_check(&column->safety) && json_array_size(json_object_get(table, "runtimes"));
    json_array_append_new(json_need_array(table, "runtimes"), description);
    bool good = true;
    for (size_t i = 0; good && i < cases->list.count; i++) {
        struct case_result result = {0};
        good = column_run(column, runtime, &cases->list.items[i], &result, error);
        if (good)
            json_array_append(json_need_array(json_array_get(json_object_get(table, "cases"), i), "results"),
                              result.cell);
        case_result_free(&result);
    }
    return good;
}

/* With no --device, even the capability probe sees only the first real GPU. */
static bool choose_gpu(struct column *column, struct error *error) {
    const struct campaign_options *options = column->options;
    column->launcher = (struct launcher){options->variables.items, options->variables.count};
    if (!backend_get(options->backend)->is_hardware)
        return true;
    column->launcher.devices.is_default = !options->device;
    return launcher_set_devices(&column->launcher, options->device ? &options->devices : &(struct device_choice){1},
                                backend_get(options->backend)->is_cuda, error) &&
           kernel_watch_open(&column->safety.kernel_watch, &column->kernel_log, options->kernel_log, error);
}

struct column *column_open(const struct campaign_options *options, const char *scratch, struct error *error) {
    struct column *column = memory_new(1, sizeof *column);
    column->options = options;
    column->scratch = scratch;
    column->safety.is_hardware = backend_get(options->backend)->is_hardware;
    if (choose_gpu(column, error))
        return column;
    column_close(column, NULL);
    return NULL;
}

const char *column_stopped(struct column *column) {
    return safety_check(&column->safety);
}

void column_close(struct column *column, json_t *report) {
    kernel_watch_close(&column->safety.kernel_watch);
    if (report)
        json_set_text(report, "stopped", safety_check(&column->safety));
    kernel_log_free(&column->kernel_log);
    launcher_free(&column->launcher);
    ARRAY_FREE(column->machines);
    free(column);
}

bool column_add(json_t *table, const struct cases *cases, const struct campaign_options *options, const char *scratch,
                struct error *error) {
    struct column *column = column_open(options, scratch, error);
    if (!column)
        return false;
    bool done = fill(column, table, cases, error);
    column_close(column, table);
    return done;
}

json_t *column_new_table(const struct cases *cases, const struct campaign_options *options) {
    json_t *table = json_pack("{sissssss}", "format", CONFORM_FORMAT, "hipshake", HIPSHAKE_VERSION, "command",
                              "conform", "backend", backend_name(options->backend));
    ARRAY_EACH (item, cases->list) {
        json_t *row = json_object();
        char covers[CASE_SETTING];
        json_set_text(row, "name", item->name);
        json_set_text(row, "rule", rule_get(item->rule)->id);
        json_set_text(row, "inject", item->inject);
        TEXT_SET(covers, "%s", item->covers);
        for (char *rest, *name = strtok_r(covers, " ,", &rest); name; name = strtok_r(NULL, " ,", &rest))
            json_include_text(json_need_array(row, "covers"), name);
        json_array_append_new(json_need_array(table, "cases"), row);
    }
    return table;
}
