#include "stress/preload/peek.h"

#include <sys/uio.h>
#include <unistd.h>

enum { KNOWN_PAGES = 16 };

_Thread_local uint64_t peek_last_page;
static _Thread_local uint64_t known_pages[KNOWN_PAGES];

bool peek(void *to, uint64_t from, size_t size) {
    struct iovec local = {to, size}, remote = {(void *)from, size};
    return process_vm_readv(gettid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool peek_other_page(uint64_t from) {
    uint64_t word, page = from - from % PEEK_PAGE, *known = &known_pages[from / PEEK_PAGE % KNOWN_PAGES];
    bool is_known = page && *known == page && from - page <= PEEK_PAGE - sizeof word;
    if (!is_known && !peek(&word, from, sizeof word))
        return false;
    peek_last_page = *known = page;
    return true;
}
