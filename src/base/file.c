#include "base/file.h"

#include "base/system.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

int open_temporary_file(int *fd) {
    *fd = open_scratch_file();
    return *fd < 0 ? errno : 0;
}

int write_all(int fd, const char *bytes, size_t length) {
    while (length > 0) {
        ssize_t written = write(fd, bytes, length);
        if (written >= 0) {
            bytes += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int copy_file(int from, int to) {
    char piece[64 << 10];
    for (off_t at = 0;;) {
        ssize_t length = pread(from, piece, sizeof piece, at);
        if (length <= 0)
            return length < 0 ? errno : 0;
        int number = write_all(to, piece, (size_t)length);
        if (number)
            return number;
        at += length;
    }
}

const char *path_beside(Arena *arena, const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    return arena_print(arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}
