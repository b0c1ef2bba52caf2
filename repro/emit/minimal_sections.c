/* The functions of a minimal file. */
#include "lib/program/vendor_call.h"
#include "repro/emit/minimal.h"

enum { RACE_RUNS = 20 };

static void write_required(struct writer *writer, const char *function) {
    minimal_write_call(writer, &(struct judged_call){function, JUDGE_SUCCESS});
}

static void write_device(struct writer *writer, int device) {
    bool is_hip = writer->plan->world.vendor == VENDOR_HIP;
    write_required(writer, phrase_of("%s(%d)", is_hip ? "hipSetDevice" : "use_device", device).text);
}

/* A thread has no context of CUDA's until it asks for one. */
static void write_context(struct writer *writer) {
    if (writer->plan->world.vendor == VENDOR_CUDA)
        write_device(writer, 0);
}

static void write_statements(struct writer *writer, uint32_t section) {
    const struct program *program = writer->plan->program;
    const struct statement_info *info = plan_statement(writer->plan, section, 0);
    for (; info->statement; info++) {
        if (info->statement->op != OP_BARRIER)
            writer_write_statement(writer, info);
        else if (program->barriers.items[info->statement->partner].sections.count > 1)
            writer_line(writer, "pthread_barrier_wait(&barrier%u);", info->statement->partner);
    }
    steps_write(writer, info);
}

static void write_other_threads(struct writer *writer) {
    const struct program *program = writer->plan->program;
    ARRAY_EACH (barrier, program->barriers)
        if (barrier->sections.count > 1)
            writer_line(writer, "static pthread_barrier_t barrier%td;", barrier - program->barriers.items);
    for (uint32_t section = 1; section < program->sections.count; section++) {
        writer_line(writer, "static void *thread%u(void *unused) {", section);
        writer->indent++;
        write_context(writer);
        write_statements(writer, section);
        writer_line(writer, "return unused;");
        writer->indent--;
        writer_line(writer, "}\n");
    }
}

/* Each child leaves the loop, and makes the calls. */
static void write_race_loop(struct writer *writer) {
    writer_line(writer, "for (int run = 1, status = 0; fork() != 0; run++) { /* Up to %d processes try the race. */",
                RACE_RUNS);
    writer_line(writer, "    CHECK(wait(&status) > 0);");
    writer_line(writer, "    if (status != 0 || run == %d)", RACE_RUNS);
    writer_line(writer, "        return WIFSIGNALED(status) ? raise(WTERMSIG(status)) : WEXITSTATUS(status);");
    writer_line(writer, "}");
}

/* What the threads share is set up before they start, so that they need no lock, and none waits for a compiler. */
static void write_start_of_threads(struct writer *writer) {
    const struct program *program = writer->plan->program;
    int devices = writer->plan->world.devices;
    for (int device = devices - 1; writer->has_kernels && device >= 0; device--) {
        if (devices > 1)
            write_device(writer, device);
        write_required(writer, "load_kernels()");
    }
    if (writer->checks)
        write_required(writer, "allocate_verdicts()");
    ARRAY_EACH (barrier, program->barriers)
        if (barrier->sections.count > 1)
            writer_line(writer, "pthread_barrier_init(&barrier%td, NULL, %zu);", barrier - program->barriers.items,
                        barrier->sections.count);
    writer_line(writer, "pthread_t threads[%zu];", program->sections.count - 1);
    for (size_t i = 1; i < program->sections.count; i++)
        writer_line(writer, "CHECK(pthread_create(&threads[%zu], NULL, thread%zu, NULL) == 0);", i - 1, i);
}

/* The case is named after the call to blame, or else the program's last. */
static const char *subject_of(const struct writer *writer, const struct emit_options *options) {
    const char *subject = "Program";
    ARRAY_EACH (info, writer->plan->statements) {
        enum operation_id op = info->statement ? info->statement->op : OP_NONE;
        const char *api = op && info->statement->via ? info->statement->via : vendor_call_api(op, VENDOR_HIP);
        if (*api && options->title && text_starts_with(options->title, phrase_of("%s ", api).text))
            return api;
        subject = *api && !operation_get(op)->checks ? api : subject;
    }
    return subject;
}

static void open_case(struct writer *writer, const struct emit_options *options) {
    bool is_negative = plan_process_of(writer->plan, minimal_process_end(writer->plan))->is_undefined;
    ARRAY_EACH (info, writer->plan->statements)
        ARRAY_EACH (step, info->steps)
            is_negative |= step->key.kind == STEP_CALL && step->key.judgement != JUDGE_SUCCESS;
    const char *kind = is_negative ? "Negative" : "Positive";
    writer_line(writer, "TEST_CASE(\"Unit_%s_%s_Regression\") {", subject_of(writer, options),
                minimal_has_threads(writer) ? "MultiThread" : kind);
    writer->indent++;
    if (writer->plan->world.devices == 1)
        return;
    writer_line(writer, "if (HipTest::getDeviceCount() < %d) {", writer->plan->world.devices);
    writer_line(writer, "    HipTest::HIP_SKIP_TEST(\"This case needs %d devices.\");", writer->plan->world.devices);
    writer_line(writer, "    return;");
    writer_line(writer, "}");
}

static void open_main(struct writer *writer) {
    writer_line(writer, "int main(void) {");
    writer->indent++;
    if (minimal_has_threads(writer))
        write_race_loop(writer);
}

static bool leaves_mappings(const struct statement_info *end) {
    ARRAY_EACH (step, end->steps)
        if (step->key.kind == STEP_DERIVED && operation_get(step->key.op)->unmaps)
            return true;
    return false;
}

static bool has_unread_verdict(const struct writer *writer, const struct statement_info *info) {
    const struct variable *variable = variable_of(writer, info);
    return info->statement && operation_get(info->statement->op)->checks && variable->number &&
           !variable->is_reviewed && minimal_has_pieces(writer, info);
}

static void write_end(struct writer *writer) {
    const struct statement_info *end = minimal_process_end(writer->plan);
    /* The model doesn't follow undefined work, whose fault could otherwise come after the exit. */
    if (plan_process_of(writer->plan, end)->is_undefined && end->is_reached)
        writer_line(writer, "(void)DEVICE_SYNCHRONIZE();");
    steps_write(writer, end);
    ARRAY_EACH (info, writer->plan->statements)
        if (has_unread_verdict(writer, info))
            writer_line(writer, "CHECK(has_passed(%u));", variable_of(writer, info)->number);
    if (writer->skips_clean_up && leaves_mappings(end))
        writer_line(writer, "_Exit(0); /* Some releases crash at exit if memory is still mapped. */");
}

/* The first section runs on the main thread, as a plain application would. */
void minimal_write_sections(struct writer *writer, const struct emit_options *options) {
    variables_declare_globals(writer);
    write_other_threads(writer);
    if (writer->style == STYLE_CATCH2)
        open_case(writer, options);
    else
        open_main(writer);
    write_context(writer);
    if (minimal_has_threads(writer))
        write_start_of_threads(writer);
    write_statements(writer, 0);
    for (size_t i = 1; i < writer->plan->program->sections.count; i++)
        writer_line(writer, "pthread_join(threads[%zu], NULL);", i - 1);
    write_end(writer);
    writer->indent--;
    writer_line(writer, "}");
}
