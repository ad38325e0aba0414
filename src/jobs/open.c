#include "csv/csv.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

taut_status taut_source_open_fd(int fd, const char *name, const taut_options *options,
                                taut_source **source, taut_error *error) {
    *source = NULL;
    CsvSource *csv = (CsvSource *)source_new(&csv_kind, sizeof *csv);
    if (!csv)
        return FAIL_MEMORY(error);
    csv->source.name = arena_string(&csv->source.arena, name ? name : "input");
    Input input;
    taut_status status = input_open(&input, fd, error);
    if (status == TAUT_OK) {
        status = csv_open(csv, input, options, error);
    } else {
        input_close(&input);
        source_locate(&csv->source, 0, 0, error);
    }
    if (status == TAUT_OK)
        *source = &csv->source;
    else
        taut_source_free(&csv->source);
    return status;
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
