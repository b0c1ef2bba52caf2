#include "tests/cli/command.h"

#include "lib/base/memory.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct result result;
unsigned command_descriptor_limit;
bool command_in_namespace;

static char scratch[PATH_MAX];
static struct text file_text;
static struct error error;

int command_set_up(void **state) {
    (void)state;
    char prefix[PATH_MAX];
    TEXT_SET(prefix, "%s", release_library(&releases[RELEASE_6_3]));
    *strrchr(prefix, '/') = '\0';
    setenv("ROCM_PATH", prefix, 1);
    TEXT_SET(scratch, "%s/tests/cli/scratch-XXXXXX", TEST_BUILD_DIR);
    return mkdtemp(scratch) ? chdir(scratch) : -1;
}

static void forget_result(void) {
    text_free(&result.out);
    text_free(&result.err);
    json_decref(result.summary);
    result.summary = NULL;
}

int command_tear_down(void **state) {
    (void)state;
    forget_result();
    text_free(&file_text);
    file_remove_tree(scratch);
    return 0;
}

static pid_t start(const char *words, const char *word) {
    char line[1000];
    char *arguments[64] = {"unshare", "-Urpf", "--mount-proc", TEST_BUILD_DIR "/hipshake"};
    size_t count = 4;
    TEXT_SET(line, "%s", words);
    for (char *at = strtok(line, " "); at; at = strtok(NULL, " "))
        arguments[count++] = strcmp(at, "%s") == 0 ? (char *)word : at;
    pid_t pid = fork();
    if (pid == 0) {
        dup2(open("stdout", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), STDOUT_FILENO);
        dup2(open("stderr", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), STDERR_FILENO);
        if (command_descriptor_limit)
            setrlimit(RLIMIT_NOFILE, &(struct rlimit){command_descriptor_limit, command_descriptor_limit});
        char **command = command_in_namespace ? arguments : arguments + 3;
        setpgid(0, 0);
        execvp(*command, command);
        _exit(127);
    }
    return pid;
}

pid_t command_start(const char *words, const char *word) {
    file_remove_tree("run");
    return start(words, word);
}

int command_wait(pid_t pid) {
    int status;
    assert_int_equal(waitpid(pid, &status, 0), pid);
    forget_result();
    result.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    assert_true(file_read("stdout", SIZE_MAX, &result.out, &error) &&
                file_read("stderr", SIZE_MAX, &result.err, &error));
    result.summary = json_load_file("run/summary.json", 0, NULL);
    /* ctest shows this only if a test fails. */
    print_message("status %d\n%.700s\n%.200s\n", result.status, text_string(&result.out), text_string(&result.err));
    return result.status;
}

int command_run(const char *words, const char *word) {
    return command_wait(command_start(words, word));
}

int command_run_again(const char *words, const char *word) {
    return command_wait(start(words, word));
}

void write_file(const char *path, const char *text) {
    assert_true(file_write(path, text, strlen(text), &error));
}

void command_edit_summary(const char *folder, const char *from, const char *to) {
    char path[PATH_MAX];
    struct text before = {0}, after = {0};
    TEXT_SET(path, "%s/summary.json", folder);
    assert_true(file_read(path, SIZE_MAX, &before, &error));
    const char *text = text_string(&before), *at = strstr(text, from);
    assert_non_null(at);
    text_print(&after, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from));
    write_file(path, text_string(&after));
    text_free(&before);
    text_free(&after);
}

int command_replay(const char *options, const char *lines) {
    char text[2000];
    TEXT_SET(text, "hipshake 1\n%s\n", lines);
    for (char *at = text; (at = strchr(at, ';'));)
        *at = '\n';
    write_file("a.prog", text);
    TEXT_SET(text, "replay --backend soft --out run a.prog %s", options);
    return command_run(text, NULL);
}

long long summary_count(const char *key, const char *inner_key) {
    const json_t *value = json_object_get(result.summary, key);
    assert_non_null(value);
    return json_integer_value(inner_key ? json_object_get(value, inner_key) : value);
}

size_t finding_count(void) {
    assert_true(json_is_array(json_object_get(result.summary, "findings")));
    return json_array_size(json_object_get(result.summary, "findings"));
}

const json_t *finding_at(size_t index) {
    assert_true(index < finding_count());
    return json_array_get(json_object_get(result.summary, "findings"), index);
}

const char *finding_text(size_t index, const char *key) {
    const char *text = json_string_value(json_object_get(finding_at(index), key));
    return text ? text : "";
}

const char *finding_file(size_t index, const char *key) {
    char path[PATH_MAX];
    TEXT_SET(path, "run/%s", finding_text(index, key));
    text_clear(&file_text);
    assert_true(file_read(path, SIZE_MAX, &file_text, &error));
    return text_string(&file_text);
}

void assert_passed_with_no_gpu(int status) {
    assert_int_equal(status, 3);
    assert_contains(json_string_value(json_object_get(result.summary, "could_not_test")), "never used the GPU");
    assert_int_equal(finding_count(), 0);
}
