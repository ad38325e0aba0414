#include "outputs.h"

#include "terminal.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard_stream(const char *path) {
    return strcmp(path, "-") == 0;
}

/* False for a pipe or a device, where writing overwrites nothing. */
static bool find_place(const char *path, int standard_fd, Place *place) {
    struct stat status;
    if (is_standard_stream(path) ? fstat(standard_fd, &status) == 0 : stat(path, &status) == 0) {
        *place = (Place){.device = status.st_dev, .inode = status.st_ino};
        return S_ISREG(status.st_mode);
    }
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    if (stat(dirname(folder), &status) != 0)
        return false;
    *place = (Place){.device = status.st_dev, .inode = status.st_ino};
    const char *slash = strrchr(path, '/');
    snprintf(place->free_name, sizeof place->free_name, "%s", slash ? slash + 1 : path);
    return true;
}

static bool same_place(const Place *a, const Place *b) {
    return a->device == b->device && a->inode == b->inode &&
           strcmp(a->free_name, b->free_name) == 0;
}

static bool is_among(const Place *place, const Place *places, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (same_place(place, &places[i]))
            return true;
    return false;
}

static int add_input(void *context, const char *path, size_t length) {
    (void)length;
    Outputs *outputs = context;
    Place *inputs = realloc(outputs->inputs, (outputs->input_count + 1) * sizeof *inputs);
    if (!inputs)
        return ENOMEM;
    outputs->inputs = inputs;
    outputs->input_count += find_place(path, STDIN_FILENO, &inputs[outputs->input_count]);
    return 0;
}

taut_status outputs_protect(Outputs *outputs, const char *input, bool *overlaps,
                            taut_error *error) {
    size_t earlier = outputs->input_count;
    if (!is_standard_stream(input))
        CHECK(taut_source_files(input, (taut_writer){add_input, outputs}, error));
    else if (add_input(outputs, input, 0) != 0)
        return REFUSE(error, TAUT_NO_MEMORY, "", "out of memory");
    *overlaps = false;
    for (size_t i = earlier; i < outputs->input_count; i++)
        *overlaps |= is_among(&outputs->inputs[i], outputs->inputs, earlier);
    return TAUT_OK;
}

static taut_status claim_place(Outputs *outputs, const char *path, taut_error *error) {
    const char *name = is_standard_stream(path) ? "standard output" : path;
    const char *hint = "write to another file";
    Place place;
    if (!find_place(path, STDOUT_FILENO, &place))
        return TAUT_OK;
    if (is_among(&place, outputs->inputs, outputs->input_count))
        return REFUSE(error, TAUT_BAD_USAGE, hint,
                      "%s is also an input, which writing would destroy", name);
    if (is_among(&place, outputs->places, outputs->place_count))
        return REFUSE(error, TAUT_BAD_USAGE, hint, "%s is named for two outputs", name);
    outputs->places[outputs->place_count++] = place;
    return TAUT_OK;
}

taut_status outputs_add(Outputs *outputs, const char *path, taut_writer *writer,
                        taut_error *error) {
    if (outputs->file_count == MOST_FILES)
        return REFUSE(error, TAUT_IO_ERROR, "", "cannot write %s: too many outputs", path);
    taut_file **file = &outputs->files[outputs->file_count];
    CHECK(taut_file_begin(is_standard_stream(path) ? "/dev/stdout" : path, file, error));
    outputs->file_count++;
    *writer = taut_file_writer(*file);
    if (taut_file_descriptor(*file) != STDOUT_FILENO)
        return claim_place(outputs, path, error);
    if (outputs->standard_output)
        return REFUSE(error, TAUT_BAD_USAGE, "write one of them to a file",
                      "two outputs would be mixed on standard output");
    outputs->standard_output = *file;
    return claim_place(outputs, "-", error);
}

taut_status outputs_add_folder(Outputs *outputs, const char *path, taut_error *error) {
    if (mkdir(path, 0777) == 0) {
        outputs->new_folder = path;
        return TAUT_OK;
    }
    int number = errno == EEXIST ? ENOTDIR : errno;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return TAUT_OK;
    return REFUSE(error, TAUT_IO_ERROR, "", "cannot write into %s: %s", path, strerror(number));
}

/* After one failed write a file refuses all others, and its commit reports why. */
void outputs_explain(const Outputs *outputs, taut_error *error) {
    for (size_t i = 0; i < outputs->file_count; i++) {
        taut_writer writer = taut_file_writer(outputs->files[i]);
        if (writer.write(writer.context, "", 0) != 0)
            taut_file_commit(outputs->files[i], error);
    }
}

taut_status outputs_commit(Outputs *outputs, taut_error *error) {
    CHECK(taut_files_commit(outputs->files, outputs->file_count, error));
    outputs->new_folder = NULL;
    return TAUT_OK;
}

void outputs_free(Outputs *outputs) {
    for (size_t i = 0; i < outputs->file_count; i++)
        taut_file_free(outputs->files[i]);
    free(outputs->inputs);
    if (outputs->new_folder)
        rmdir(outputs->new_folder);
}
