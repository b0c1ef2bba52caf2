/* The program's names as C variables. */
#include "lib/base/units.h"
#include "repro/emit/writer.h"

#include <ctype.h>
#include <string.h>

/* C's words, and every name with no underscore that the calls of a section mention or a header defines as a macro. */
static const char reserved_words[] =
    " addresses alignas alignof asm auto bool break case char check close const constexpr continue default dim3 do "
    "double else enum errno extent extern false fill float for goto idler if inline int linux long marker nullptr "
    "pageable register restrict return short signed sizeof spin static stderr stdin stdout struct switch true typedef "
    "typeof u64 union unix unsigned void volatile while ";

/* Likewise for a minimal file, which is C++ too. */
static const char minimal_words[] =
    " and bitand bitor calloc catch class compl concept decltype delete exit explicit export fork free friend holds "
    "kernel launch main mutable namespace new noexcept not operator or private protected public raise requires size_t "
    "std template this threads throw try typeid typename unused usleep using verdicts virtual wait xor ";

static enum type result_of(const struct statement_info *info) {
    return info->statement ? operation_get(info->statement->op)->result : TYPE_NONE;
}

struct variable *variable_of(const struct writer *writer, const struct statement_info *info) {
    return &writer->variables[info - writer->plan->statements.items];
}

const char *variable_blank(const struct statement_info *info) {
    enum type type = result_of(info);
    return type == TYPE_DESCRIPTOR ? "-1" : type >= TYPE_ADDRESS ? "0" : NULL;
}

struct phrase variable_test(const struct statement_info *info, const char *name) {
    return phrase_of("%s%s", name, result_of(info) == TYPE_DESCRIPTOR ? " >= 0" : "");
}

struct phrase variable_output(const char *name, enum operation_id op, enum vendor vendor, unsigned output) {
    if (!output)
        return phrase_of("%s", name);
    const struct field *field = &operation_get(op)->fields[output - 1];
    return field->members[vendor] ? phrase_of("%s.%s", name, field->members[vendor])
                                  : phrase_of("%s_%s", name, field->name);
}

struct phrase variable_field(const struct writer *writer, const struct statement_info *info, unsigned field) {
    return variable_output(variable_of(writer, info)->name, info->statement->op, writer->plan->world.vendor, field);
}

/* Such as `buffer` or `p2_1`. No header and no piece of ours has another name of that form, but for functions that a
 * section never calls. */
static bool is_plain(const struct writer *writer, const char *name) {
    const char *rest = name + strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789");
    return islower((unsigned char)*name) && !rest[strspn(rest, "_0123456789")] && !text_starts_with(name, "round") &&
           !strstr(reserved_words, phrase_of(" %s ", name).text) &&
           !(writer_is_minimal(writer) && (strstr(minimal_words, phrase_of(" %s ", name).text) ||
                                           text_starts_with(name, "thread") || text_starts_with(name, "barrier")));
}

static int compare_texts(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* The texts of the program's names, in order. The caller frees the array. */
static const char **sort_names(const struct program *program) {
    const char **sorted = memory_new(program->names.count, sizeof *sorted);
    for (size_t i = 0; i < program->names.count; i++)
        sorted[i] = program->names.items[i].text;
    qsort(sorted, program->names.count, sizeof *sorted, compare_texts);
    return sorted;
}

static bool is_unique(const char **sorted, size_t count, const char *text) {
    const char **found = bsearch(&text, sorted, count, sizeof *sorted, compare_texts);
    return found && (found == sorted || strcmp(found[-1], text) != 0) &&
           (found + 1 == sorted + count || strcmp(found[1], text) != 0);
}

/* "count" for the result of graph_count, and "node" for any node. */
static const char *noun_for(const struct statement_info *info) {
    const char *last_word = strrchr(operation_get(info->statement->op)->name, '_');
    if (result_of(info) == TYPE_NUMBER && last_word && strcmp(last_word, "_get") != 0)
        return last_word + 1;
    return strrchr(type_get(result_of(info))->name, ' ') + 1;
}

/* At the top level it could also meet a function of the C library's, which has at least two letters. */
static void choose_name(const struct writer *writer, const struct statement_info *info, struct variable *variable) {
    const struct program *program = writer->plan->program;
    if (info->statement->result == NO_NAME) {
        TEXT_SET(variable->name, "%s_at%u", writer_is_minimal(writer) ? noun_for(info) : "unnamed",
                 info->statement->line);
        return;
    }
    const char *name = program->names.items[info->statement->result].text;
    bool is_far_seen = variable->is_global || variable->is_kept;
    if (is_plain(writer, name) &&
        (!is_far_seen || (!isalpha((unsigned char)name[1]) && is_unique(writer->names, program->names.count, name))))
        TEXT_SET(variable->name, "%s", name);
    else
        TEXT_SET(variable->name, "%s_t%u", name, info->section);
}

static void note_subject(struct writer *writer, const struct statement_info *info, const struct step *step) {
    const struct program *program = writer->plan->program;
    const struct statement_info *maker = &writer->plan->statements.items[step->key.subject];
    struct variable *variable = variable_of(writer, maker);
    const struct section *section = &program->sections.items[info->section];
    bool is_after_threads = info == plan_statement(writer->plan, info->section, section->statements.count + 1) &&
                            program_thread_count(program, section->process) > 1;
    variable->is_kept |= step->key.is_kept;
    variable->is_global |= !step->key.is_kept && (maker->section != info->section || is_after_threads);
}

static void survey_step(struct writer *writer, const struct statement_info *info, const struct step *step) {
    const struct process_plan *process = plan_process_of(writer->plan, info);
    unsigned number = writer->plan->program->sections.items[info->section].process;
    enum step_kind kind = step->key.kind;
    if ((kind == STEP_DERIVED || kind == STEP_RESULT) && step->key.subject != NO_STATEMENT)
        note_subject(writer, info, step);
    if (kind == STEP_RESULT)
        variable_of(writer, info)->read_outputs |= 1U << step->key.result.output;
    if (kind == STEP_REVIEW && !writer->plan->statements.items[step->key.subject].depth)
        writer->variables[step->key.subject].is_reviewed = true;
    writer->compares_data |= kind == STEP_PIECE;
    if (kind != STEP_CALL)
        return;
    bool is_unjudged = step->key.judgement == JUDGE_NOTHING || process->calls_race;
    variable_of(writer, info)->may_be_missing |= is_unjudged || (process->allows_oom && !info->is_used);
    if (step->may_free)
        variable_of(writer, values_maker(writer, info->statement, ARG_ADDR))->may_be_missing = true;
    writer->has_unjudged_calls[number] |= is_unjudged;
    writer->resets |= operation_get(step->key.op)->resets;
    writer->tracks_ranges[number] |= step->strays || writer->watches_results;
    writer->launches_kernels |= operation_get(step->key.op)->launches_kernel &&
                                !calls_is_on_host(writer, info->statement) && info != writer->copied_back;
    writer->has_kernels |= writer->launches_kernels || operation_get(step->key.op)->loads_kernels;
}

void variables_choose(struct writer *writer) {
    const struct plan *plan = writer->plan;
    writer->variables = memory_new(plan->statements.count, sizeof *writer->variables);
    ARRAY_EACH (value, plan->program->values)
        writer->uses_gran |= value->grans != 0;
    ARRAY_EACH (info, plan->statements) {
        variable_of(writer, info)->is_global |= info->is_used_elsewhere;
        for (unsigned output = 0; output <= MAX_FIELDS; output++)
            variable_of(writer, info)->read_outputs |= (unsigned)(output ? info->number_is_used[output] : info->is_used)
                                                       << output;
        ARRAY_EACH (step, info->steps)
            if (steps_is_written(writer, info, step))
                survey_step(writer, info, step);
    }
    writer->names = sort_names(plan->program);
    ARRAY_EACH (info, plan->statements) {
        enum operation_id op = info->statement ? info->statement->op : OP_NONE;
        if (result_of(info))
            choose_name(writer, info, variable_of(writer, info));
        else if (operation_get(op)->fills)
            variable_of(writer, info)->number = ++writer->fills;
        else if (operation_get(op)->checks && !calls_is_on_host(writer, info->statement) && info != writer->copied_back)
            variable_of(writer, info)->number = ++writer->checks;
    }
}

bool variable_is_declared(const struct statement_info *info) {
    if (!result_of(info) || info->statement->null_output)
        return false;
    ARRAY_EACH (step, info->steps)
        if (step->key.kind == STEP_CALL && (step->key.op != OP_RECEIVE || step->key.judgement != JUDGE_FAILURE))
            return true;
    return false;
}

/* The type, ready for a name to follow it. Empty if that output has no variable. */
static struct phrase type_of(const struct writer *writer, const struct statement_info *info, unsigned output) {
    const char *type = operation_output_type(info->statement->op, writer->plan->world.vendor, output);
    return phrase_of("%s%s", type ?: "", !type || strchr(type, '*') ? "" : " ");
}

/* C++ takes no 0 for an enumeration. */
struct phrase variable_zero(const char *type) {
    if (strchr(type, '*'))
        return phrase_of("NULL");
    return text_starts_with(type, "hip") || text_starts_with(type, "CU")
               ? phrase_of("(%.*s)0", (int)strcspn(type, " "), type)
               : phrase_of("0");
}

/* C++ warns of {0} for a structure. */
static struct phrase minimal_blank(const char *type, const char *blank, bool is_object) {
    if (*blank == '{')
        return phrase_of("{}");
    if (is_object)
        return phrase_of("%s", *blank == '0' && (strchr(type, '*') || text_starts_with(type, "hip")) ? "NULL" : blank);
    return variable_zero(type);
}

static void declare(struct writer *writer, const struct statement_info *info, const char *storage) {
    for (unsigned output = 0; output <= MAX_FIELDS; output++) {
        struct phrase type = type_of(writer, info, output);
        const char *blank = output ? "0" : result_of(info) == TYPE_PROPERTIES ? "{0}" : variable_blank(info) ?: "0";
        struct phrase minimal = minimal_blank(type.text, blank, !output && variable_blank(info));
        blank = writer_is_minimal(writer) ? minimal.text : blank;
        /* The file works this one out, and may leave out the calls that use it. */
        bool is_size = operation_get(info->statement->op)->is_pitched && output == 2;
        if (*type.text && (!is_size || info->number_is_used[output]))
            writer_line(writer, "%s%s%s%s = %s;", storage, is_size ? "__attribute__((unused)) " : "", type.text,
                        variable_field(writer, info, output).text, blank);
    }
}

static bool is_taken(const struct writer *writer, const char *name) {
    if (bsearch(&name, writer->names, writer->plan->program->names.count, sizeof *writer->names, compare_texts))
        return true;
    return strstr(reserved_words, phrase_of(" %s ", name).text) || strstr(minimal_words, phrase_of(" %s ", name).text);
}

struct phrase variables_add_local(struct writer *writer, const char *type, const char *wanted, const char *rest) {
    struct variable *stem = NULL;
    ARRAY_EACH (local, writer->locals)
        stem = strcmp(local->name, wanted) == 0 ? local : stem;
    if (!stem) {
        stem = ARRAY_PUSH(writer->locals);
        *stem = (struct variable){0};
        TEXT_SET(stem->name, "%s", wanted);
    }
    struct phrase name;
    do
        name = ++stem->number == 1 ? phrase_of("%s", wanted) : phrase_of("%s%u", wanted, stem->number);
    while (is_taken(writer, name.text));
    writer_line(writer, "%s%s%s%s;", type, strchr(type, '*') ? "" : " ", name.text, rest);
    return name;
}

void variables_declare_globals(struct writer *writer) {
    ARRAY_EACH (info, writer->plan->statements) {
        const struct variable *variable = variable_of(writer, info);
        if (variable->is_global && variable_is_declared(info))
            declare(writer, info, "static ");
        if (variable->is_kept)
            writer_line(writer, "static %s%s_kept[%llu];", type_of(writer, info, 0).text, variable->name,
                        (unsigned long long)plan_rounds(writer->plan, info));
    }
}

bool variable_is_allocated_at_once(const struct writer *writer, const struct statement_info *info) {
    int64_t size;
    return writer_is_minimal(writer) && result_of(info) == TYPE_ADDRESS &&
           operation_get(info->statement->op)->host_only && variable_is_declared(info) &&
           values_constant(writer, info->statement, ARG_SIZE, &size) && size > 0 && (uint64_t)size <= GIB;
}

void variables_declare_local(struct writer *writer, const struct statement_info *info) {
    const struct variable *variable = variable_of(writer, info);
    if (!variable_is_declared(info))
        return;
    if (variable_is_allocated_at_once(writer, info))
        writer_line(writer, "%s%s = (address_t)calloc(%s, 1);", variable->is_global ? "" : "address_t ", variable->name,
                    values_argument(writer, info->statement, ARG_SIZE, 0).text);
    else if (!variable->is_global)
        declare(writer, info, "");
    else if (variable->may_be_missing && info->depth && variable_blank(info))
        writer_line(writer, "%s = %s;", variable->name, variable_blank(info));
}
