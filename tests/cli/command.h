/* Runs the real command as a user would, in a scratch folder, on softgpu and HIP 6.3.3 unless told otherwise. */
#pragma once

#include "lib/base/text.h"

#include <jansson.h>
#include <sys/types.h>

#define CORPUS TEST_SOURCE_DIR "/corpus"
/* ROCr cuts allocations from blocks that it keeps, so only with this does a GPU fault on one that was freed. */
#define UNMAP_ON_FREE "--env HSA_DISABLE_FRAGMENT_ALLOCATOR=1"
#define GUEST TEST_BUILD_DIR "/tests/cli/guest"
#define LINKED_GUEST TEST_BUILD_DIR "/tests/cli/linked_guest"

/* The outcome of the last command. */
extern struct result {
    int status;
    struct text out, err;
    json_t *summary; /* run/summary.json, or null */
} result;

extern unsigned command_descriptor_limit; /* for the commands that follow; 0 leaves it alone */
extern bool command_in_namespace;         /* likewise: each gets a PID namespace, as in a container */

/* cmocka's group set-up and teardown. */
int command_set_up(void **state);
int command_tear_down(void **state);

/* `words` is split at spaces, and %s takes `word` whole. The folder run/ is removed first. The command leads a process
 * group. */
pid_t command_start(const char *words, const char *word);
/* Returns the exit status, or the negated signal. */
int command_wait(pid_t pid);
int command_run(const char *words, const char *word);
/* Likewise, with run/ left as it is. */
int command_run_again(const char *words, const char *word);
/* Replays these lines, with ';' for a newline and no header, into run/. */
int command_replay(const char *options, const char *lines);

/* Asserts that the soaked command passed, and that the status is 3 only because it never used the GPU. */
void assert_passed_with_no_gpu(int status);

/* Replaces the first `from` in the folder's summary.json. */
void command_edit_summary(const char *folder, const char *from, const char *to);
void write_file(const char *path, const char *text);
long long summary_count(const char *key, const char *inner_key);
size_t finding_count(void);
const json_t *finding_at(size_t index);
const char *finding_text(size_t index, const char *key);
/* The contents of the file that a finding's field names, until the next call. */
const char *finding_file(size_t index, const char *key);
