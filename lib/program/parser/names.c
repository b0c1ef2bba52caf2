/* Binds names once the whole text is read, since a thread may use one that a later section defines. */
#include "lib/program/parser/parser.h"
#include "lib/program/schedule.h"

#include <string.h>

/* A statement that uses names. */
struct user {
    uint32_t section, statement;
};

/* The first and the last statement at which a section comes to a barrier. */
struct arrivals {
    uint32_t section, barrier, first, last;
};

struct resolver {
    struct parser *parser;
    const struct program *program;
    int *sorted;          /* the names' indices, by text and then in the order of definition */
    uint32_t *scope_ends; /* for each name, the last statement of the loop or section that defines it */
    ARRAY(struct arrivals) arrivals;
};

static const struct statement *statement_at(const struct program *program, uint32_t section, uint32_t index) {
    return &program->sections.items[section].statements.items[index];
}

static int compare_names(const void *left, const void *right, void *context) {
    const struct name *names = context;
    int a = *(const int *)left;
    int b = *(const int *)right;
    int order = strcmp(names[a].text, names[b].text);
    return order ? order : a - b;
}

static bool check_defined_once(struct resolver *resolver) {
    const struct program *program = resolver->program;
    for (size_t i = 1; i < program->names.count; i++) {
        const struct name *earlier = &program->names.items[resolver->sorted[i - 1]];
        const struct name *name = &program->names.items[resolver->sorted[i]];
        if (earlier->section != name->section || strcmp(earlier->text, name->text) != 0)
            continue;
        resolver->parser->line = statement_at(program, name->section, name->statement)->line;
        return error_set(resolver->parser->error, "'%s' is already defined, on line %u", name->text,
                         statement_at(program, earlier->section, earlier->statement)->line);
    }
    return true;
}

static void find_scope_ends(struct resolver *resolver) {
    ARRAY_EACH (section, resolver->program->sections) {
        uint32_t ends[MAX_LOOP_DEPTH + 1] = {UINT32_MAX};
        size_t depth = 0;
        ARRAY_EACH (statement, section->statements) {
            if (statement->op == OP_REPEAT)
                ends[++depth] = statement->partner;
            else if (statement->op == OP_END && depth)
                depth--;
            else if (statement->result != NO_NAME)
                resolver->scope_ends[statement->result] = ends[depth];
        }
    }
}

static size_t first_with_text(const struct resolver *resolver, const char *text) {
    size_t low = 0;
    for (size_t high = resolver->program->names.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(resolver->program->names.items[resolver->sorted[middle]].text, text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A section's own name comes first, and then one that a single other thread of its process defines. */
static bool look_up(struct resolver *resolver, const char *text, uint32_t section, int *found) {
    const struct program *program = resolver->program;
    unsigned others = 0;
    bool in_other_process = false;
    for (size_t i = first_with_text(resolver, text); i < program->names.count; i++) {
        const struct name *name = &program->names.items[resolver->sorted[i]];
        if (strcmp(name->text, text) != 0)
            break;
        if (program->sections.items[name->section].process != program->sections.items[section].process) {
            in_other_process = true;
            continue;
        }
        *found = resolver->sorted[i];
        if (name->section == section)
            return true;
        others++;
    }
    struct error *error = resolver->parser->error;
    if (others > 1)
        return error_set(error, "several other threads define '%s': give them different names", text);
    if (!others && in_other_process)
        return error_set(error, "'%s' belongs to another process: only descriptors cross, by send and receive", text);
    return others || error_set(error, "'%s' is not defined", text);
}

static void find_arrivals(struct resolver *resolver) {
    const struct program *program = resolver->program;
    size_t *latest = memory_new(program->barriers.count, sizeof *latest); /* each barrier's entry, from 1 */
    for (uint32_t section = 0; section < program->sections.count; section++) {
        size_t before = resolver->arrivals.count;
        for (uint32_t i = 0; i < program->sections.items[section].statements.count; i++) {
            const struct statement *statement = statement_at(program, section, i);
            if (statement->op != OP_BARRIER)
                continue;
            if (latest[statement->partner] <= before) {
                *ARRAY_PUSH(resolver->arrivals) = (struct arrivals){section, statement->partner, i};
                latest[statement->partner] = resolver->arrivals.count;
            }
            resolver->arrivals.items[latest[statement->partner] - 1].last = i;
        }
    }
    free(latest);
}

/* One step of spreading a definition: a barrier carries it once some section meets that barrier knowing it, and
 * every other section knows it from where it first meets such a barrier. */
static bool spread_through_barriers(const struct resolver *resolver, uint32_t definer, uint32_t *known_from,
                                    bool *carries) {
    bool changed = false;
    ARRAY_EACH (at, resolver->arrivals) {
        if (at->last >= known_from[at->section] && !carries[at->barrier]) {
            carries[at->barrier] = changed = true;
        } else if (at->first < known_from[at->section] && carries[at->barrier] && at->section != definer) {
            known_from[at->section] = at->first;
            changed = true;
        }
    }
    return changed;
}

static bool is_ordered_by_barriers(const struct resolver *resolver, const struct name *name, struct user use) {
    const struct program *program = resolver->program;
    uint32_t *known_from = memory_new(program->sections.count, sizeof *known_from);
    bool *carries = memory_new(program->barriers.count, sizeof *carries);
    for (size_t s = 0; s < program->sections.count; s++)
        known_from[s] = s == name->section ? name->statement : UINT32_MAX;
    while (known_from[use.section] > use.statement &&
           spread_through_barriers(resolver, name->section, known_from, carries))
        ;
    bool ordered = known_from[use.section] <= use.statement;
    free(known_from);
    free(carries);
    return ordered;
}

static bool check_visible(struct resolver *resolver, int index, struct user use) {
    const struct name *name = &resolver->program->names.items[index];
    struct error *error = resolver->parser->error;
    unsigned line = statement_at(resolver->program, name->section, name->statement)->line;
    if (name->section != use.section)
        return is_ordered_by_barriers(resolver, name, use) ||
               error_set(error, "'%s' is another thread's (line %u): put a barrier after that line and before this one",
                         name->text, line);
    if (use.statement <= name->statement)
        return error_set(error, "'%s' is used before line %u defines it", name->text, line);
    if (use.statement > resolver->scope_ends[index])
        return error_set(error, "'%s' lives only inside the repeat that defines it (line %u)", name->text, line);
    return true;
}

static void list_keywords(struct error *error, const struct parameter *parameter, const char *text) {
    struct text words = {0};
    for (const struct keyword *keyword = parameter->keywords; keyword->name; keyword++)
        text_print(&words, "%s, ", keyword->name);
    error_format(error, "'%s' is not one of %sor a number", text, text_string(&words));
    text_free(&words);
}

static unsigned char find_field(enum operation_id op, const char *name) {
    const struct field *fields = operation_get(op)->fields;
    for (unsigned char i = 0; i < MAX_FIELDS && fields[i].name; i++)
        if (strcmp(fields[i].name, name) == 0)
            return i + 1;
    return 0;
}

/* Yields the type of what the term stands for. */
static bool resolve_term(struct resolver *resolver, const struct parameter *parameter, struct term *term,
                         struct user use, enum type *type) {
    struct error *error = resolver->parser->error;
    const struct reference *reference = &resolver->parser->references.items[term->name];
    if (!look_up(resolver, reference->text, use.section, &term->name)) {
        if (parameter->keywords && parameter->type == TYPE_NUMBER)
            list_keywords(error, parameter, reference->text);
        return false;
    }
    *type = resolver->program->names.items[term->name].type;
    term->field = find_field(resolver->program->names.items[term->name].op, reference->field);
    if (*reference->field && !term->field)
        return error_set(error, "'%s' is %s, which has no field '%s'", reference->text, type_get(*type)->name,
                         reference->field);
    *type = term->field ? TYPE_NUMBER : *type;
    return check_visible(resolver, term->name, use);
}

static bool resolve_value(struct resolver *resolver, const struct parameter *parameter, struct value *value,
                          struct user use) {
    struct error *error = resolver->parser->error;
    unsigned objects = 0;
    for (struct term *term = value->terms; term < value->terms + value->term_count; term++) {
        enum type type;
        if (!resolve_term(resolver, parameter, term, use, &type))
            return false;
        if (type == TYPE_NUMBER)
            continue;
        const char *text = resolver->program->names.items[term->name].text;
        if (type != parameter->type)
            return error_set(error, "it needs %s, and '%s' is %s", type_get(parameter->type)->name, text,
                             type_get(type)->name);
        if (term->negative || objects++)
            return error_set(error, "'%s' can't be subtracted, or added to another of its kind", text);
    }
    if (parameter->type > TYPE_ADDRESS && !value_keyword(parameter, value) &&
        (value->number || value->grans || value->term_count > objects))
        return error_set(error, "it needs the name of %s, or null", type_get(parameter->type)->name);
    return true;
}

static bool check_control(const struct resolver *resolver, const struct statement *statement, unsigned process) {
    const struct program *program = resolver->program;
    struct error *error = resolver->parser->error;
    if (statement->op == OP_REPEAT && program->values.items[statement->arguments[0].first].number < 0)
        return error_set(error, "repeat needs a count of 0 or more");
    for (size_t i = 0; schedule_is_line(statement->op) && i < MAX_ARGUMENTS; i++)
        for (uint32_t item = 0; item < statement->arguments[i].count; item++) {
            const struct value *value = &program->values.items[statement->arguments[i].first + item];
            if (value->term_count || value->number < 0)
                return error_set(error, "%s takes only plain numbers of 0 or more", operation_get(statement->op)->name);
        }
    if (statement->op != OP_SEND && statement->op != OP_RECEIVE)
        return true;
    unsigned peer = program_peer(program, statement);
    if (program->values.items[statement->arguments[statement->op == OP_SEND].first].term_count || peer == process ||
        !program_thread_count(program, peer))
        return error_set(error, "%s needs the number of another process of this program",
                         operation_get(statement->op)->name);
    return true;
}

static bool resolve_statement(struct resolver *resolver, struct user use) {
    const struct program *program = resolver->program;
    const struct statement *statement = statement_at(program, use.section, use.statement);
    const struct operation *operation = operation_get(statement->op);
    resolver->parser->line = statement->line;
    for (size_t i = 0; operation->parameters[i]; i++) {
        const struct parameter *parameter = parameter_get(operation->parameters[i]);
        for (uint32_t item = 0; item < statement->arguments[i].count; item++)
            if (!resolve_value(resolver, parameter, &program->values.items[statement->arguments[i].first + item],
                               use)) {
                error_prefix(resolver->parser->error, "%s: ", parameter->name);
                return false;
            }
    }
    return check_control(resolver, statement, program->sections.items[use.section].process);
}

bool parser_resolve_names(struct parser *parser) {
    const struct program *program = parser->program;
    size_t count = program->names.count;
    struct resolver resolver = {parser, program, memory_new(count, sizeof(int)), memory_new(count, sizeof(uint32_t))};
    for (size_t i = 0; i < count; i++)
        resolver.sorted[i] = (int)i;
    qsort_r(resolver.sorted, count, sizeof(int), compare_names, program->names.items);
    find_scope_ends(&resolver);
    find_arrivals(&resolver);
    bool done = check_defined_once(&resolver);
    for (uint32_t s = 0; done && s < program->sections.count; s++)
        for (uint32_t i = 0; done && i < program->sections.items[s].statements.count; i++)
            done = resolve_statement(&resolver, (struct user){s, i});
    free(resolver.sorted);
    free(resolver.scope_ends);
    ARRAY_FREE(resolver.arrivals);
    return done;
}
