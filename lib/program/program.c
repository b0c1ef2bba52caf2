#include "lib/program/program.h"

void program_free(struct program *program) {
    ARRAY_EACH (section, program->sections)
        ARRAY_FREE(section->statements);
    ARRAY_EACH (name, program->names)
        free(name->text);
    ARRAY_EACH (barrier, program->barriers) {
        free(barrier->name);
        ARRAY_FREE(barrier->sections);
    }
    ARRAY_FREE(program->sections);
    ARRAY_FREE(program->names);
    ARRAY_FREE(program->values);
    ARRAY_FREE(program->barriers);
}

const struct section *program_section(const struct program *program, unsigned process, unsigned thread) {
    ARRAY_EACH (section, program->sections)
        if (section->process == process && section->thread == thread)
            return section;
    return NULL;
}

unsigned program_process_count(const struct program *program) {
    unsigned count = 0;
    ARRAY_EACH (section, program->sections)
        count += section == program->sections.items || section[-1].process != section->process;
    return count;
}

unsigned program_thread_count(const struct program *program, unsigned process) {
    unsigned count = 0;
    ARRAY_EACH (section, program->sections)
        count += section->process == process;
    return count;
}

unsigned program_peer(const struct program *program, const struct statement *statement) {
    return (unsigned)program->values.items[statement->arguments[statement->op == OP_SEND].first].number;
}
