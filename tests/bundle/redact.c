#include "repro/bundle/redact.h"
#include "tests/test.h"

static struct names names;
static struct text out;

static int set_up(void **state) {
    (void)state;
    names_init(&names);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    names_free(&names);
    text_free(&out);
    return 0;
}

static void know(const char *user, const char *host) {
    names_add(&names, NAME_USER, user, strlen(user));
    names_add(&names, NAME_HOST, host, strlen(host));
}

static const char *redacted(const char *text) {
    text_clear(&out);
    redact_learn(&names, text);
    redact_add(&names, text, &out);
    return text_string(&out);
}

static const char *redacted_program(const char *bytes, size_t length) {
    struct error error;
    struct program program;
    text_clear(&out);
    assert_true(redact_program(&names, &(struct text){(char *)bytes, length}, &out, &error));
    assert_true(program_parse(&program, "out", out.bytes, out.length, &error));
    program_free(&program);
    return out.bytes;
}

TEST(unknown_user_and_host_names_are_redacted_where_their_context_shows_them) {
    static const char *const cases[][2] = {
        {"/home/alice/rocm/lib/x.so", "~/rocm/lib/x.so"},
        {"at /mnt/nfs/home2/a.b-c/t.cpp:3 in /home/bob.", "at ~/t.cpp:3 in ~."},
        {"-L/root/lib:/Users/Zoë/lib", "-L~/lib:~/lib"},
        {"C:\\Users\\bob\\a.exe \"\\/home\\/bob\\/a\"", "C:~\\a.exe \"~\\/a\""},
        {"/gpfs/x/carol/.cache/hipshake/a by carol", "~/.cache/hipshake/a by <user>"},
        {"/home/dave/a /scratch/dave/b dave_test", "~/a ~/b <user>_test"},
        {"erin@box7:~$ ls; [root@stream tmp]#", "<user>@<host>:~$ ls; [<user>@<host> tmp]#"},
        {"mail f.g@corp.example.", "mail <user>@<host>."},
        {"Dec  3 10:11:12 stream kernel: amdgpu: stream", "Dec  3 10:11:12 <host> kernel: amdgpu: stream"},
        {"2026-03-04T05:06:07+0000 n17 kernel: on n17.lab.example",
         "2026-03-04T05:06:07+0000 <host> kernel: on <host>"},
        {"[gpu-07:4211] x gpu-07.log", "[<host>:4211] x <host>.log"},
        {"tux3:11:12 [0] NCCL WARN", "<host>:11:12 [0] NCCL WARN"},
        {"srun: error: box: task 0", "srun: error: <host>: task 0"},
        {"  host      : tux4\nHOSTNAME=a USER=zed", "  host      : <host>\nHOSTNAME=<host> USER=<user>"},
        {"hip is not member of \"video\"", "<user> is not member of \"video\""},
        {"peer 10.1.2.3:29500", "peer <host>:29500"},
        {"Uuid:  GPU-0123456789abcdef  Uuid: CPU-XX", "Uuid:  GPU-<id>  Uuid: CPU-XX"},
        {"boot 6af8d561-c3e7-4fa2-8f46-9dae4fcf0994.", "boot <id>."},
        {"unique_id 1234567\nSerial Number: PCB0123-45", "unique_id <id>\nSerial Number: <id>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(redacted(cases[i][0]), cases[i][1]);
        tear_down(NULL);
        set_up(NULL);
    }
}

TEST(names_that_are_ordinary_words_damage_nothing) {
    static const char *const pairs[][2] = {{"root", "stream"}, {"hip", "node-1"},    {"a", "gfx942"},
                                           {"max", "memory"},  {"ubuntu", "mi300x"}, {"1000", "gpu"}};
    static const char text[] =
        "Memory access fault by GPU node-1 (Agent handle: 0x1) on a stream: the root cause, 1000 times on gfx942\n"
        ":3:hip_stream.cpp :56 : 0494608356d us: [pid:12 tid: 0x7f] hipStreamCreate ( stream:<null> ) host=0x7f00\n"
        "/opt/rocm/include/hip/hip_runtime.h /proc/1/root/a [hip_vm.cpp:56] memcpy@GLIBC_2.14 puts@plt\n"
        "SIGSEGV at libamdhip64@5780ff28+0x3697d0, GPU_MAX_HW_QUEUES=1 AMD_SERIALIZE_KERNEL=3 on Ubuntu, MI300X\n"
        "Allocate hsa host memory. Linux version 6.8.0, driver 6.10.5.1, 0000:03:00.0, --inject fault,at=copy\n";
    names_add_words(&names, "AMD Instinct MI300X");
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        know(pairs[i][0], pairs[i][1]);
    assert_string_equal(redacted(text), text);
    assert_string_equal(redacted("hip@stream /home/a/x /tmp/hip/y user: root node-1"),
                        "<user>@<host> ~/x ~/y user: <user> <host>");
}

TEST(a_known_name_is_redacted_as_a_whole_word_in_any_case) {
    know("ann", "rack9.corp.example");
    names_add_home(&names, "/srv/people/x/");
    assert_string_equal(redacted("Ann cannot, on RACK9, rack9.corp.example or rack90: /srv/people/x/a /srv/people/xy"),
                        "<user> cannot, on <host>, <host> or rack90: ~/a /srv/people/xy");
}

TEST(a_program_loses_names_in_its_comments_and_keeps_its_lines) {
    static const char text[] = "hipshake 1\r\n# by alice, in /home/alice/t\r\n\r\n"
                               "a = stream_create # on host stream\r\nstream_sync stream=a\r\n";
    know("a", "stream");
    assert_string_equal(redacted_program(text, sizeof text - 1),
                        "hipshake 1\r\n# by <user>, in ~/t\r\n\r\n"
                        "a = stream_create # on host <host>\r\nstream_sync stream=a\r\n");
}

TEST(a_name_in_a_program_that_reveals_a_user_is_replaced_by_an_unused_one) {
    static const char text[] =
        "hipshake 1\nname1 = malloc size=8\nalice_buffer = malloc size=9\nfree addr=alice_buffer\n";
    know("alice", "box");
    assert_string_equal(redacted_program(text, sizeof text - 1),
                        "hipshake 1\nprocess 0\nname1 = malloc size=8\nname2 = malloc size=9\nfree addr=name2\n");
}

TEST(a_program_in_utf16_hides_no_comment) {
    struct text wide = {0};
    text_add(&wide, "\xff\xfe", 2);
    for (const char *at = "hipshake 1\ndevice_count # /home/alice\n"; *at; at++)
        text_add(&wide, (char[]){*at, 0}, 2);
    assert_string_equal(redacted_program(wide.bytes, wide.length), "hipshake 1\ndevice_count # ~\n");
    text_free(&wide);
}

#define FRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        FRESH(unknown_user_and_host_names_are_redacted_where_their_context_shows_them),
        FRESH(names_that_are_ordinary_words_damage_nothing),
        FRESH(a_known_name_is_redacted_as_a_whole_word_in_any_case),
        FRESH(a_program_loses_names_in_its_comments_and_keeps_its_lines),
        FRESH(a_name_in_a_program_that_reveals_a_user_is_replaced_by_an_unused_one),
        FRESH(a_program_in_utf16_hides_no_comment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
