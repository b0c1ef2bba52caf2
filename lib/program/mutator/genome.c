#include "lib/program/mutator/genome.h"

#include <string.h>

struct allele *gene_argument(const struct gene *gene, enum parameter_id parameter) {
    const enum parameter_id *parameters = operation_get(gene->op)->parameters;
    for (size_t i = 0; parameters[i]; i++)
        if (parameters[i] == parameter)
            return (struct allele *)&gene->arguments[i];
    return NULL;
}

int genome_find(const struct genome *genome, uint32_t id) {
    for (unsigned i = 0; i < genome->count; i++)
        if (genome->genes[i].id == id)
            return (int)i;
    return -1;
}

bool genome_can_use(const struct genome *genome, unsigned position, int thread, int source) {
    return source >= 0 && (unsigned)source < position &&
           (genome->genes[source].thread == thread || genome->genes[source].thread == PRELUDE);
}

bool genome_insert(struct genome *genome, unsigned position, const struct gene *gene) {
    if (genome->count == MAX_GENES)
        return false;
    struct gene copy = *gene;
    copy.id = ++genome->last_id;
    memmove(&genome->genes[position + 1], &genome->genes[position], (genome->count++ - position) * sizeof *gene);
    genome->genes[position] = copy;
    return true;
}

void genome_remove(struct genome *genome, unsigned position) {
    memmove(&genome->genes[position], &genome->genes[position + 1],
            (--genome->count - position) * sizeof *genome->genes);
}

/* A gene's id is one more than the index of its name. */
static struct allele read_argument(const struct program *program, struct argument argument) {
    if (!argument.count)
        return (struct allele){0};
    const struct value *value = &program->values.items[argument.first];
    struct allele allele = {true, .number = value->number, .grans = value->grans};
    if (value->term_count && !value->terms[0].negative) {
        allele.source = (uint32_t)value->terms[0].name + 1;
        allele.field = value->terms[0].field;
    }
    allele.has_second = argument.count > 1;
    allele.second = allele.has_second ? (int32_t)value[1].number : 0;
    return allele;
}

static void read_section(struct genome *genome, const struct program *program, const struct section *section,
                         int thread) {
    ARRAY_EACH (statement, section->statements) {
        const struct operation *operation = operation_get(statement->op);
        thread = thread == PRELUDE && statement->op == OP_BARRIER ? 0 : thread;
        if (operation->family == FAMILY_CONTROL || genome->count == MAX_GENES)
            continue;
        struct gene *gene = &genome->genes[genome->count++];
        *gene = (struct gene){statement->op,
                              statement->result == NO_NAME ? ++genome->last_id : (uint32_t)statement->result + 1,
                              thread, statement->null_output};
        for (size_t i = 0; operation->parameters[i]; i++)
            gene->arguments[i] = read_argument(program, statement->arguments[i]);
    }
}

void genome_read(struct genome *genome, const struct program *program) {
    genome->count = 0;
    genome->last_id = (uint32_t)program->names.count;
    unsigned threads = program_thread_count(program, program->sections.items[0].process);
    for (unsigned i = 0; i < threads && i < GENOME_THREADS; i++)
        read_section(genome, program, &program->sections.items[i], !i && threads > 1 ? PRELUDE : (int)i);
}

/* Names are the genes' positions. */
static void print_gene(const struct genome *genome, unsigned position, struct program *scratch, struct text *text) {
    const struct gene *gene = &genome->genes[position];
    const struct operation *operation = operation_get(gene->op);
    struct value values[2 * MAX_ARGUMENTS];
    struct statement statement = {gene->op, 0, operation->result ? (int)position : NO_NAME, gene->null_output};
    uint32_t count = 0;
    for (size_t i = 0; operation->parameters[i]; i++) {
        const struct allele *allele = &gene->arguments[i];
        if (!allele->given)
            continue;
        statement.arguments[i] = (struct argument){count, 1 + allele->has_second};
        values[count] = (struct value){allele->number, allele->grans, allele->source != 0};
        values[count++].terms[0] =
            (struct term){allele->source ? genome_find(genome, allele->source) : 0, false, allele->field};
        if (allele->has_second)
            values[count++] = (struct value){allele->second};
    }
    scratch->values.items = values;
    program_print_statement(scratch, &statement, text);
    scratch->values.items = NULL;
    text_add(text, "\n", 1);
}

static void print_thread(const struct genome *genome, int thread, struct program *scratch, struct text *text) {
    for (unsigned i = 0; i < genome->count; i++)
        if (genome->genes[i].thread == thread)
            print_gene(genome, i, scratch, text);
}

void genome_print(const struct genome *genome, struct text *text) {
    char texts[MAX_GENES][4];
    struct name names[MAX_GENES];
    struct program scratch = {.names.items = names};
    int last_thread = 0;
    for (unsigned i = 0; i < genome->count; i++) {
        const struct gene *gene = &genome->genes[i];
        memcpy(texts[i],
               (char[]){type_get(operation_get(gene->op)->result)->letter, (char)('0' + i / 10), (char)('0' + i % 10),
                        '\0'},
               4);
        names[i] = (struct name){texts[i], .op = gene->op};
        last_thread = gene->thread > last_thread ? gene->thread : last_thread;
    }
    program_print_header(text);
    print_thread(genome, PRELUDE, &scratch, text);
    for (int thread = 0; thread <= last_thread; thread++) {
        if (thread)
            text_print(text, "thread %d\n", thread);
        if (last_thread)
            text_print(text, "barrier start\n");
        print_thread(genome, thread, &scratch, text);
    }
}
