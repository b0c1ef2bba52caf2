#include "repro/bundle/names.h"

#include "lib/base/text.h"
#include "lib/program/operation.h"
#include "lib/program/rule.h"

#include <ctype.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Besides the words of operations and rules: those of GPU logs and paths, and accounts that name nobody. */
static const char common_words[] =
    "abort aborted admin agent all amd amdgpu and any api app arg array async barrier base bin block buffer bug build "
    "bundle bus cache call check client clock clr code comgr command compute conda config context core cpu cuda data "
    "debug default dev device direct dispatch docker done driver drm dump end engine error exception exit fail failed "
    "failure false fatal fault file finding for frame free from fuzz generic gpu guest hang heap hip hipshake home "
    "host hsa idle image include info init injected jenkins job kernel kfd last launch level lib library line linux "
    "list llama load local localhost lock log machine main marker mask master max memory min mode model module new "
    "nobody node none not null numa nvidia one only opt packet page pci permission phase pid present privilege process "
    "program python pytorch queue radeon range rank read reason replay reset return ring rocclr rocm rocr root run "
    "runner runtime scratch sdma server signal soak soft softgpu src stack start startup state status success "
    "supervisor sys system task test tests the thread tid time timeout tmp torch trace true type ubuntu unknown user "
    "usr value vendor version vram wait warning was with work worker write";

struct key {
    char text[NAMES_LONGEST + 1];
};

static struct key key_of(const char *name, size_t length) {
    struct key key;
    length = length < NAMES_LONGEST ? length : NAMES_LONGEST;
    for (size_t i = 0; i < length; i++)
        key.text[i] = (char)tolower((unsigned char)name[i]);
    key.text[length] = '\0';
    return key;
}

bool names_is_word_character(char character) {
    return isalnum((unsigned char)character) || (unsigned char)character >= 0x80;
}

void names_add_words(struct names *names, const char *text) {
    while (text && *text) {
        size_t length = 0;
        while (names_is_word_character(text[length]))
            length++;
        if (length)
            json_object_set_new(names->ordinary, key_of(text, length).text, json_true());
        text += length ?: 1;
    }
}

static void add_operation(struct names *names, const struct operation *operation) {
    names_add_words(names, operation->name);
    for (const enum parameter_id *id = operation->parameters; *id; id++) {
        names_add_words(names, parameter_get(*id)->name);
        for (const struct keyword *keyword = parameter_get(*id)->keywords; keyword && keyword->name; keyword++)
            names_add_words(names, keyword->name);
    }
}

void names_init(struct names *names) {
    *names = (struct names){json_object(), json_object()};
    names_add_words(names, common_words);
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        add_operation(names, operation_get(op));
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        names_add_words(names, rule_get(rule)->id);
        names_add_words(names, rule_get(rule)->situation);
    }
}

void names_free(struct names *names) {
    json_decref(names->kinds);
    json_decref(names->ordinary);
    ARRAY_EACH (home, names->homes)
        free(*home);
    ARRAY_FREE(names->homes);
}

void names_add(struct names *names, enum name_kind kind, const char *name, size_t length) {
    const char *dot = kind == NAME_HOST ? memchr(name, '.', length) : NULL;
    names->longest = length > names->longest ? length : names->longest;
    if (length)
        json_object_set_new(names->kinds, key_of(name, length).text, json_integer(kind));
    if (dot && dot > name)
        json_object_set_new(names->kinds, key_of(name, (size_t)(dot - name)).text, json_integer(kind));
}

void names_add_home(struct names *names, const char *home) {
    size_t length = home && *home == '/' ? strlen(home) : 0;
    while (length && home[length - 1] == '/')
        length--;
    if (length)
        (*ARRAY_PUSH(names->homes) = memory_copy_string(home))[length] = '\0';
}

static void add_account(struct names *names, uid_t uid) {
    const struct passwd *account = getpwuid(uid);
    if (!account)
        return;
    names_add(names, NAME_USER, account->pw_name, strlen(account->pw_name));
    names_add_home(names, account->pw_dir);
}

void names_add_local(struct names *names, const char *path) {
    static const struct {
        const char *name;
        enum name_kind kind;
    } variables[] = {{"USER", NAME_USER},     {"LOGNAME", NAME_USER},         {"SUDO_USER", NAME_USER},
                     {"HOSTNAME", NAME_HOST}, {"SLURMD_NODENAME", NAME_HOST}, {"RUNNER_NAME", NAME_HOST}};
    char host[NAMES_LONGEST + 1] = "";
    struct stat status;
    gethostname(host, sizeof host - 1);
    names_add(names, NAME_HOST, host, strlen(host));
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i].name) ?: "";
        names_add(names, variables[i].kind, value, strlen(value));
    }
    names_add_home(names, getenv("HOME"));
    add_account(names, getuid());
    if (stat(path, &status) == 0)
        add_account(names, status.st_uid);
}

enum name_kind names_kind(const struct names *names, const char *name, size_t length) {
    return (enum name_kind)json_integer_value(json_object_get(names->kinds, key_of(name, length).text));
}

bool names_is_ordinary(const struct names *names, const char *name, size_t length) {
    struct key key = key_of(name, length);
    bool is_number = !key.text[strspn(key.text, "0123456789.-")] || text_starts_with(key.text, "0x");
    bool is_target = text_starts_with(key.text, "gfx") && !key.text[3 + strspn(key.text + 3, "0123456789abcdef")];
    return length <= 2 || is_number || is_target || json_object_get(names->ordinary, key.text);
}

const char *names_placeholder(enum name_kind kind) {
    return kind == NAME_USER ? "<user>" : kind == NAME_HOST ? "<host>" : "<id>";
}

static bool is_name_character(char character) {
    return character == '.' || character == '_' || character == '-' || names_is_word_character(character);
}

size_t names_length_at(const char *at) {
    size_t length = 0;
    while (length < NAMES_LONGEST && is_name_character(at[length]))
        length++;
    while (length && strchr(".-", at[length - 1]))
        length--;
    return length;
}
