#include "base/file.h"
#include "cli/commands.h"

#include <string.h>

struct input {
    struct text text;
    struct program program;
};

static bool read_input(struct input *input, const char *file, struct error *error) {
    return file_read(strcmp(file, "-") == 0 ? "/dev/stdin" : file, PROGRAM_MAX_BYTES, &input->text, error) &&
           program_parse(&input->program, file, text_string(&input->text), input->text.length, error);
}

static enum exit_status replay_all(struct options *options, const struct input *inputs, struct error *error) {
    static struct campaign campaign;
    enum exit_status status = options_settle_backend(options, error);
    /* The programs are the user's choice, so by default they may hold whatever is safe. */
    if (!options->class_given)
        options->campaign.class =
            options->campaign.backend == BACKEND_SOFT || options->allow_undefined ? CLASS_UNDEFINED : CLASS_INVALID;
    if (!status)
        status = campaign_open(&campaign, &options->campaign, "replay", 0, error);
    if (status)
        return status;
    struct error refusal;
    bool accepted = true;
    for (int i = 0; accepted && i < options->operand_count && !campaign_is_over(&campaign); i++)
        accepted = replay_run(&campaign, options->operands[i], &inputs[i].text, &inputs[i].program, &refusal);
    status = outcome_report(&campaign, options, error);
    if (accepted)
        return status;
    *error = refusal;
    return EXIT_BAD_INPUT;
}

/* Every program is read before any runs. */
enum exit_status command_replay(struct options *options, struct error *error) {
    struct input *inputs = memory_new((size_t)options->operand_count, sizeof *inputs);
    bool good = options->operand_count > 0 || error_set(error, "replay needs a program: see 'hipshake replay --help'");
    for (int i = 0; good && i < options->operand_count; i++)
        good = read_input(&inputs[i], options->operands[i], error);
    enum exit_status status = good ? replay_all(options, inputs, error) : EXIT_BAD_INPUT;
    for (int i = 0; i < options->operand_count; i++) {
        text_free(&inputs[i].text);
        program_free(&inputs[i].program);
    }
    free(inputs);
    return status;
}
