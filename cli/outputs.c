#include "outputs.h"

#include "terminal.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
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

bool inputs_are_same(const char *a, const char *b) {
    Place first;
    Place second;
    return find_place(a, STDIN_FILENO, &first) && find_place(b, STDIN_FILENO, &second) &&
           same_place(&first, &second);
}

void outputs_protect(Outputs *outputs, const char *input) {
    Place *place = &outputs->places[outputs->place_count];
    if (input && find_place(input, STDIN_FILENO, place)) {
        place->is_input = true;
        outputs->place_count++;
    }
}

static taut_status claim_place(Outputs *outputs, const char *path, taut_error *error) {
    const char *name = is_standard_stream(path) ? "standard output" : path;
    if (outputs->place_count == MOST_FILES || outputs->file_count == MOST_FILES)
        return REFUSE(error, TAUT_IO_ERROR, "", "cannot write %s: too many outputs", name);
    Place *place = &outputs->places[outputs->place_count];
    if (!find_place(path, STDOUT_FILENO, place))
        return TAUT_OK;
    for (const Place *other = outputs->places; other < place; other++)
        if (same_place(place, other))
            return REFUSE(error, TAUT_BAD_USAGE, "write to another file",
                          other->is_input ? "%s is also an input, which writing would destroy"
                                          : "%s is named for two outputs",
                          name);
    outputs->place_count++;
    return TAUT_OK;
}

taut_status outputs_add(Outputs *outputs, const char *path, taut_writer *writer,
                        taut_error *error) {
    static const char standard_output[] = "/dev/stdout";
    if (is_standard_stream(path) || strcmp(path, standard_output) == 0) {
        if (outputs->standard_output)
            return REFUSE(error, TAUT_BAD_USAGE, "write one of them to a file",
                          "two outputs would be mixed on standard output");
        CHECK(claim_place(outputs, "-", error));
        CHECK(taut_file_begin(standard_output, &outputs->standard_output, error));
        *writer = taut_file_writer(outputs->standard_output);
        return TAUT_OK;
    }
    CHECK(claim_place(outputs, path, error));
    CHECK(taut_file_begin(path, &outputs->files[outputs->file_count], error));
    *writer = taut_file_writer(outputs->files[outputs->file_count++]);
    return TAUT_OK;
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
static void explain_file(taut_file *file, taut_error *error) {
    taut_writer writer = taut_file_writer(file);
    if (file && writer.write(writer.context, "", 0) != 0)
        taut_file_commit(file, error);
}

void outputs_explain(const Outputs *outputs, taut_error *error) {
    for (size_t i = 0; i < outputs->file_count; i++)
        explain_file(outputs->files[i], error);
    explain_file(outputs->standard_output, error);
}

/* Standard output comes last: if its reader has gone, SIGPIPE ends the run with the files safe. */
taut_status outputs_commit(Outputs *outputs, taut_error *error) {
    for (size_t i = 0; i < outputs->file_count; i++)
        CHECK(taut_file_commit(outputs->files[i], error));
    outputs->new_folder = NULL;
    return outputs->standard_output ? taut_file_commit(outputs->standard_output, error) : TAUT_OK;
}

void outputs_free(Outputs *outputs) {
    for (size_t i = 0; i < outputs->file_count; i++)
        taut_file_free(outputs->files[i]);
    taut_file_free(outputs->standard_output);
    if (outputs->new_folder)
        rmdir(outputs->new_folder);
}
