/* Searches for a stall's place again, on another build of the runtime. */
#include "lib/program/edit.h"
#include "supervisor/campaign/stall_search.h"

#include <string.h>
#include <xxhash.h>

static void survey(struct stall_search *search) {
    struct stall_variant variant = stall_search_with_needed(search, NULL, 0);
    search->rerun->supervisor.settings.config.surveyed_line = 1;
    stall_search_run(search, &variant);
    search->rerun->supervisor.settings.config.surveyed_line = 0;
}

/* Lists the program's stalls, with a foreign one last. False if it has none such. */
static bool list_for_adapting(struct stall_search *search, uint32_t build) {
    struct program program;
    uint32_t foreign = 0;
    program_parse(&program, "", search->program.bytes, search->program.length, &(struct error){""});
    EACH_STATEMENT (statement, &program) {
        if (statement->op != OP_STALL)
            continue;
        struct stall_line line = schedule_read_stall(&program, statement);
        if (!stall_has_place(&line.place) || line.build == build)
            *ARRAY_PUSH(search->needed.list) = statement->line;
        else if (line.race || !foreign)
            foreign = statement->line;
    }
    if (foreign)
        *ARRAY_PUSH(search->needed.list) = foreign;
    program_free(&program);
    return foreign;
}

static void adapt(struct stall_search *search, struct text *adapted, struct text *remark) {
    stall_search_control(search, STALL_WAITS_AFTER_CALL);
    survey(search);
    ARRAY_EACH (place, search->places) {
        if (stall_search_try_place(search, place) != WINDOW_FAILS)
            continue;
        struct stall_variant variant = stall_search_with_needed(
            search, place, window_find(place, (struct window_host){search, stall_search_try_place}));
        stalls_print_variant(&search->program, &variant, adapted);
        break;
    }
    text_print(remark, "The program's stalls are from another build of the runtime. Its call has %zu places here, and ",
               search->places.count);
    text_print(remark, "%s",
               adapted->length   ? "a stall at one of them fails."
               : search->is_over ? "the search among them was cut short."
                                 : "a stall at none of them fails.");
}

const struct text *race_search_adapt(const struct race_request *request, const struct text *program,
                                     struct text *remark) {
    struct race_memory *memory = request->memory;
    if (!strstr(text_string(program), "stall"))
        return program;
    uint64_t hash = XXH3_64bits(program->bytes, program->length);
    if (memory->foreign_hash != hash) {
        struct rerun rerun = {0};
        struct stall_search search = {0};
        memory->foreign_hash = hash;
        text_clear(&memory->adapted);
        text_add(&search.program, program->bytes, program->length);
        uint32_t build = request->running->settings.config.capabilities.build;
        if (build && list_for_adapting(&search, build) && stall_search_open(&search, request, &rerun))
            adapt(&search, &memory->adapted, remark);
        stall_search_close(&search);
        rerun_close(&rerun);
    }
    return memory->adapted.length ? &memory->adapted : program;
}
