/* Decides what kind of source a path or a file is: CSV, a workbook, or many files. */
#include "csv/joined.h"
#include "xlsx/xlsx.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const taut_options defaults = {0};

/* It takes the input over. The caller frees the source even on failure. */
static taut_status open_input(Input input, const char *name, const taut_options *options,
                              taut_source **source, taut_error *error) {
    if (xlsx_is(&input)) {
        taut_status status = xlsx_open(&input, name, options, source, error);
        input_close(&input);
        return status;
    }
    *source = source_new(&csv_kind, sizeof(CsvSource));
    if (!*source) {
        input_close(&input);
        return FAIL_MEMORY(error);
    }
    (*source)->name = arena_string(&(*source)->arena, name);
    return csv_open((CsvSource *)*source, input, options, error);
}

static taut_status keep_if_open(taut_status status, taut_source **source) {
    if (status != TAUT_OK) {
        taut_source_free(*source);
        *source = NULL;
    }
    return status;
}

taut_status taut_source_open_fd(int fd, const char *name, const taut_options *options,
                                taut_source **source, taut_error *error) {
    *source = NULL;
    name = name ? name : "input";
    Input input;
    if (input_open(&input, fd, error) != TAUT_OK) {
        input_close(&input);
        error_prefix(error, "%s: ", name);
        return error->status;
    }
    return keep_if_open(open_input(input, name, options ? options : &defaults, source, error),
                        source);
}

static taut_status open_file(const char *path, const taut_options *options, taut_source **source,
                             taut_error *error) {
    *source = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return FAIL_SYSTEM(error, path, errno);
    taut_status status = taut_source_open_fd(fd, path, options, source, error);
    close(fd);
    return status;
}

taut_status taut_source_open(const char *path, const taut_options *options, taut_source **source,
                             taut_error *error) {
    *source = NULL;
    Arena arena = {0};
    Paths files;
    Paths passed_over;
    taut_status status = paths_expand(path, &arena, &files, &passed_over, error);
    if (status == TAUT_OK && files.count == 1 && passed_over.count == 0)
        status = open_file(files.items[0], options, source, error);
    else if (status == TAUT_OK)
        status = joined_open(path, &files, &passed_over, open_file, options ? options : &defaults,
                             source, error);
    arena_free(&arena);
    return keep_if_open(status, source);
}

taut_status taut_source_files(const char *path, taut_writer writer, taut_error *error) {
    Arena arena = {0};
    Paths files;
    taut_status status = paths_expand(path, &arena, &files, &(Paths){0}, error);
    for (size_t i = 0; status == TAUT_OK && i < files.count; i++)
        status = writer_write(writer, files.items[i], strlen(files.items[i]) + 1, error);
    arena_free(&arena);
    return status;
}
