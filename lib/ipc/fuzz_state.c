#include "lib/ipc/fuzz_state.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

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

struct fuzz_state *fuzz_state_attach(const char *path, struct error *error) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    bool fits = file >= 0 && lseek(file, 0, SEEK_END) == sizeof(struct fuzz_state);
    struct fuzz_state *state =
        fits ? mmap(NULL, sizeof *state, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (file >= 0)
        close(file);
    if (state != MAP_FAILED)
        return state;
    error_format(error, "%s (from " FUZZ_STATE_VARIABLE ") is missing, or another build of hipshake made it", path);
    return NULL;
}
