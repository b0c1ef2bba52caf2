/* Files as PowerShell's > saves them: in UTF-16, with a byte-order mark and CRLF. */
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/test.h"

static void save_as_powershell_does(const char *path) {
    struct text text = {0}, wide = {0};
    assert_true(file_read(path, SIZE_MAX, &text, &(struct error){0}));
    text_add(&wide, "\xff\xfe", 2);
    for (const char *at = text_string(&text); *at; at++) {
        if (*at == '\n')
            text_add(&wide, "\r", 2);
        text_add(&wide, (char[]){*at, 0}, 2);
    }
    assert_true(file_write(path, wide.bytes, wide.length, &(struct error){0}));
    text_free(&text);
    text_free(&wide);
}

TEST(a_kernel_log_and_a_summary_in_utf16_read_like_clean_ones) {
    command_replay("", "device_sync");
    write_file("kernel.log", "amdgpu 0000:01:00.0: amdgpu: [gfxhub] page fault (src_id:0 ring:24 vmid:8 pasid:32770, "
                             "for process python3 pid 8 thread python3 pid 8)\n");
    save_as_powershell_does("kernel.log");
    save_as_powershell_does("run/summary.json");
    assert_int_equal(command_run_again("report --kernel-log kernel.log run", NULL), 0);
    assert_contains(text_string(&result.out), "Kernel log, from kernel.log: 1 event");
}

TEST(a_minimised_program_in_utf16_keeps_the_options_in_its_header) {
    write_file("small.prog",
               "hipshake 1\n# 5bed277afb42 crash: SIGSEGV in free\n# On HIP 6.3.42134, in 2 of 2 runs, with:\n"
               "# --backend soft --inject fault,at=queue-create\ns = stream_create\n");
    save_as_powershell_does("small.prog");
    assert_int_equal(command_run_again("replay --backend soft small.prog", NULL), 1);
    assert_contains(text_string(&result.out), "gpu-fault: injected");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_log_and_a_summary_in_utf16_read_like_clean_ones),
        cmocka_unit_test(a_minimised_program_in_utf16_keeps_the_options_in_its_header),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
