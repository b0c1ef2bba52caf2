#include "stress/preload/peek.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096, KNOWN_PAGES = 16 };

static _Thread_local uint64_t known_pages[KNOWN_PAGES];

bool peek(void *to, uint64_t from, size_t size) {
    struct iovec local = {to, size}, remote = {(void *)from, size};
    return process_vm_readv(gettid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

static bool is_known(uint64_t page) {
    return page && known_pages[page % KNOWN_PAGES] == page;
}

bool peek_again(void *to, uint64_t from, size_t size) {
    uint64_t first = from / PAGE, last = (from + size - 1) / PAGE;
    if (last - first <= 1 && is_known(first) && is_known(last)) {
        memcpy(to, (const void *)from, size);
        return true;
    }
    if (!size || !peek(to, from, size))
        return false;
    known_pages[first % KNOWN_PAGES] = first;
    known_pages[last % KNOWN_PAGES] = last;
    return true;
}
