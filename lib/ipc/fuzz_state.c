#include "lib/ipc/fuzz_state.h"

bool fuzz_can_run(const struct program *program) {
    ARRAY_EACH (section, program->sections)
        ARRAY_EACH (statement, section->statements)
            if (statement->op == OP_KILL || statement->line >= FUZZ_MAX_LINES)
                return false;
    return program_process_count(program) == 1 && program->sections.count <= FUZZ_MAX_SECTIONS &&
           program->barriers.count <= FUZZ_MAX_MEETINGS;
}

void fuzz_set_chaos(struct fuzz_state *state, bool has_chaos) {
    state->has_chaos = has_chaos;
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        state->config.operations.is_left_out[op] |= schedule_is_line(op) && !has_chaos;
}
