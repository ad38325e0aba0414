#include "csv/input.h"

#include "base/file.h"
#include "base/system.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum { MEMORY_BYTES = 1 << 20, CHUNK_BYTES = 64 << 10 };

static taut_status fail_to_spool(int number, taut_error *error) {
    return FAIL(error, TAUT_IO_ERROR,
                "cannot keep a temporary copy in %s: %s\n"
                "set TMPDIR to a folder with room for the uncompressed table",
                temporary_folder(), strerror(number));
}

static taut_status add_to_file(Input *input, const char *bytes, size_t length, taut_error *error) {
    int number = write_all(input->fd, bytes, length);
    return number ? fail_to_spool(number, error) : TAUT_OK;
}

static taut_status move_to_file(Input *input, taut_error *error) {
    int number = open_temporary_file(&input->fd);
    if (number)
        return fail_to_spool(number, error);
    TRY(add_to_file(input, input->memory, (size_t)input->size, error));
    free(input->memory);
    input->memory = NULL;
    return TAUT_OK;
}

static size_t capacity_for(size_t size) {
    size_t capacity = CHUNK_BYTES;
    while (capacity < size)
        capacity *= 2;
    return capacity;
}

static taut_status add_to_memory(Input *input, const char *bytes, size_t length,
                                 taut_error *error) {
    size_t size = (size_t)input->size;
    if (!input->memory || size + length > capacity_for(size)) {
        char *grown = realloc(input->memory, capacity_for(size + length));
        if (!grown)
            return FAIL_MEMORY(error);
        input->memory = grown;
    }
    memcpy(input->memory + size, bytes, length);
    return TAUT_OK;
}

taut_status input_append(Input *input, const char *bytes, size_t length, taut_error *error) {
    /* An endless line would fill the disk before any row was looked at. */
    if (memchr(bytes, '\n', length) || memchr(bytes, '\r', length))
        input->line_start = input->size + length;
    if (input->size - (input->line_start < input->size ? input->line_start : input->size) >
        MOST_ROW_BYTES)
        return FAIL(error, TAUT_BAD_DATA,
                    "a line is longer than %d MiB, the limit for a row\n"
                    "check that this is a CSV file",
                    MOST_ROW_BYTES >> 20);

    if (input->fd < 0 && input->size + length > MEMORY_BYTES)
        TRY(move_to_file(input, error));
    TRY(input->fd < 0 ? add_to_memory(input, bytes, length, error)
                      : add_to_file(input, bytes, length, error));
    input->size += length;
    return TAUT_OK;
}

static taut_status spool(Input *input, int fd, taut_error *error) {
    char *chunk = malloc(CHUNK_BYTES);
    taut_status status = chunk ? TAUT_OK : FAIL_MEMORY(error);
    for (ssize_t count = -1; count != 0 && status == TAUT_OK;) {
        count = read(fd, chunk, CHUNK_BYTES);
        if (count > 0)
            status = input_append(input, chunk, (size_t)count, error);
        else if (count < 0 && errno == EAGAIN) /* whoever shares it has made it non-blocking */
            poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
        else if (count < 0 && errno != EINTR)
            status = FAIL_SYSTEM(error, "cannot be read", errno);
    }
    free(chunk);
    return status;
}

taut_status input_open(Input *input, int fd, taut_error *error) {
    *input = EMPTY_INPUT;
    if (fstat(fd, &input->identity) != 0)
        return FAIL_SYSTEM(error, "cannot be read", errno);
    /* Files that are made up as they are read, as in /proc, claim to be empty. */
    off_t base = S_ISREG(input->identity.st_mode) ? lseek(fd, 0, SEEK_CUR) : -1;
    if (base >= 0 && base < input->identity.st_size) {
        input->base = (uint64_t)base;
        input->size = (uint64_t)(input->identity.st_size - base);
        input->watched = true;
        input->fd = copy_descriptor(fd);
        return input->fd < 0 ? FAIL_SYSTEM(error, "cannot be read", errno) : TAUT_OK;
    }
    return spool(input, fd, error);
}

static taut_status fail_changed(taut_error *error) {
    return FAIL(error, TAUT_IO_ERROR,
                "the file changed while it was being read\n"
                "wait until it is complete, or work on a copy");
}

taut_status input_read(const Input *input, uint64_t offset, void *bytes, size_t length,
                       taut_error *error) {
    if (input->read)
        return input->read(input->parts, offset, bytes, length, error);
    if (input->memory) {
        memcpy(bytes, input->memory + offset, length);
        return TAUT_OK;
    }
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(input->fd, (char *)bytes + done, length - done,
                              (off_t)(input->base + offset + done));
        if (count == 0)
            return fail_changed(error);
        if (count < 0 && errno != EINTR)
            return FAIL_SYSTEM(error, "cannot be read", errno);
        done += count > 0 ? (size_t)count : 0;
    }
    return TAUT_OK;
}

taut_status input_check_unchanged(const Input *input, taut_error *error) {
    struct stat now;
    if (!input->watched)
        return TAUT_OK;
    if (fstat(input->fd, &now) != 0)
        return FAIL_SYSTEM(error, "cannot be read", errno);
    const struct stat *then = &input->identity;
    bool same = now.st_size == then->st_size &&
                time_modified(&now).tv_sec == time_modified(then).tv_sec &&
                time_modified(&now).tv_nsec == time_modified(then).tv_nsec;
    return same ? TAUT_OK : fail_changed(error);
}

void input_close(Input *input) {
    if (input->fd >= 0)
        close(input->fd);
    free(input->memory);
    *input = EMPTY_INPUT;
}

static void close_input(void *input) {
    input_close(input);
}

bool input_close_later(Input *input, Arena *arena) {
    return arena_defer(arena, close_input, input);
}
