#include "csv/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

taut_status taut_source_open_fd(int fd, const char *name, const taut_options *options,
                                taut_source **source, taut_error *error) {
    return csv_open(fd, name, options, source, error);
}

taut_status taut_source_open(const char *path, const taut_options *options, taut_source **source,
                             taut_error *error) {
    *source = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL_SYSTEM(error, path, errno);
    taut_status status = taut_source_open_fd(fd, path, options, source, error);
    close(fd);
    return status;
}
