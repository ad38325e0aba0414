/* taut_file: output that appears whole or not at all.
 *
 * A regular file is replaced by a draft. What cannot be replaced (a pipe, a terminal, a descriptor)
 * is a stream, whose output is held back until the commit, unless writing to it can be undone. */
#include "base/buffer.h"
#include "base/file.h"
#include "base/replacement.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct taut_file {
    Arena arena;
    const char *path; /* as the caller gave it */
    int failure;      /* the errno value of a write that failed, after which there is no commit */
    bool committed;

    bool replaces;
    Replacement replacement;

    /* A stream */
    int fd;
    int descriptor; /* the process's own, of which `fd` is a copy; or -1 */
    bool regular;   /* it leads to a regular file, so writing never waits for a reader */
    off_t undo_to;  /* the length that it had, if it can be cut back; otherwise -1 */
    bool holding;
    Buffer held; /* the first bytes */
    int spool;   /* a temporary file with the rest, or -1 */
};

/* The functions that return an int give 0 or an errno value. */

/* ---- Streams -------------------------------------------------------------------------------- */

static int begin_stream(taut_file *file, int fd) {
    struct stat status;
    file->fd = fd;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno;
    file->regular = S_ISREG(status.st_mode);
    /* A file opened for appending may have other writers, whose lines a cut would lose. */
    if (file->regular && !(fcntl(fd, F_GETFL) & O_APPEND) &&
        lseek(fd, 0, SEEK_CUR) == status.st_size)
        file->undo_to = status.st_size;
    bool keeps_nothing = S_ISCHR(status.st_mode) && !isatty(fd);
    file->holding = file->undo_to < 0 && !keeps_nothing;
    return 0;
}

static int hold(taut_file *file, const char *bytes, size_t length) {
    if (file->spool < 0 && file->held.length + length <= SMALL_OUTPUT) {
        buffer_append(&file->held, bytes, length);
        return file->arena.failed ? ENOMEM : 0;
    }
    int number = file->spool < 0 ? open_temporary_file(&file->spool) : 0;
    return number ? number : write_all(file->spool, bytes, length);
}

static int release_held(taut_file *file) {
    int number = write_all(file->fd, file->held.bytes, file->held.length);
    return number || file->spool < 0 ? number : copy_file(file->spool, file->fd);
}

/* ---- What a path leads to ------------------------------------------------------------------- */

typedef enum { NO_DESCRIPTOR, OWN_DESCRIPTOR, OTHER_DESCRIPTOR } PathKind;

/* Whether the path is an entry in a process's folder of descriptors, however that is spelt. */
static PathKind kind_of(taut_file *file, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (!*name || name[strspn(name, "0123456789")])
        return NO_DESCRIPTOR;
    const char *folder = path_beside(&file->arena, path, ".");
    char real[PATH_MAX];
    char own[PATH_MAX];
    if (!folder)
        return NO_DESCRIPTOR;
    /* These two are known by name, as /proc may not be mounted. */
    if (strcmp(folder, "/dev/fd/.") != 0 && strcmp(folder, "/proc/self/fd/.") != 0) {
        if (!realpath(folder, real) || fnmatch("/proc/*/fd", real, 0) != 0)
            return NO_DESCRIPTOR;
        if (!realpath("/proc/self/fd", own) || strcmp(real, own) != 0)
            return OTHER_DESCRIPTOR;
    }
    long number = strtol(name, NULL, 10);
    file->descriptor = number < INT_MAX ? (int)number : INT_MAX;
    return OWN_DESCRIPTOR;
}

static int begin_at(taut_file *file, const char *target) {
    struct stat old;
    bool exists = stat(target, &old) == 0;
    if (!exists && (errno != ENOENT || !*target))
        return errno;
    if (exists && !S_ISREG(old.st_mode))
        return begin_stream(file, open(target, O_WRONLY | O_NOCTTY | O_CLOEXEC));
    file->replaces = true;
    return replacement_begin(&file->replacement, &file->arena, target, exists ? &old : NULL);
}

/* Links are followed one by one. Unlike realpath, that reaches a file that does not exist yet, and
 * stops at a descriptor, whose file is someone's log and is not to be replaced. */
static int begin(taut_file *file) {
    enum { MOST_LINKS = 40 };
    const char *target = file->path;
    for (int links = 0; links < MOST_LINKS; links++) {
        PathKind kind = target ? kind_of(file, target) : NO_DESCRIPTOR;
        if (!target || file->arena.failed)
            return ENOMEM;
        /* Opening it anew would lose its position, and fails for a socket. */
        if (kind == OWN_DESCRIPTOR)
            return begin_stream(file, copy_descriptor(file->descriptor));
        if (kind == OTHER_DESCRIPTOR)
            return begin_stream(file, open(target, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
        char next[PATH_MAX];
        ssize_t length = readlink(target, next, sizeof next - 1);
        if (length < 0)
            return begin_at(file, target);
        next[length] = '\0';
        target = path_beside(&file->arena, next[0] == '/' ? "" : target, next);
    }
    return ELOOP;
}

/* ---- Writing -------------------------------------------------------------------------------- */

static taut_status fail_writing(const char *path, int number, taut_error *error) {
    if (number == ENOMEM)
        return FAIL_MEMORY(error);
    error_set_system(error, path, number);
    error_prefix(error, "cannot write ");
    return TAUT_IO_ERROR;
}

taut_status taut_file_begin(const char *path, taut_file **file, taut_error *error) {
    *file = NULL;
    taut_file *begun = malloc(sizeof *begun);
    if (!begun)
        return FAIL_MEMORY(error);
    *begun = (taut_file){
        .fd = -1, .descriptor = -1, .undo_to = -1, .held.arena = &begun->arena, .spool = -1};
    begun->path = arena_string(&begun->arena, path);
    int number = begun->path ? begin(begun) : ENOMEM;
    if (number) {
        taut_file_free(begun);
        return fail_writing(path, number, error);
    }
    *file = begun;
    return TAUT_OK;
}

static int write_to_file(void *context, const char *bytes, size_t length) {
    taut_file *file = context;
    int fd = file->replaces ? file->replacement.fd : file->fd;
    if (!file->failure)
        file->failure = file->holding ? hold(file, bytes, length) : write_all(fd, bytes, length);
    return file->failure;
}

taut_writer taut_file_writer(taut_file *file) {
    return (taut_writer){write_to_file, file};
}

int taut_file_descriptor(const taut_file *file) {
    return file->descriptor;
}

/* ---- Committing ----------------------------------------------------------------------------- */

/* Each step can be taken back less easily than the one before. */
typedef enum { FLUSH, INSTALL, APPEND, SEND } Step;

static int take_step(taut_file *file, Step step, bool alone) {
    if (file->replaces)
        return step == FLUSH     ? replacement_flush(&file->replacement)
               : step == INSTALL ? replacement_install(&file->replacement, !alone)
                                 : 0;
    if (step != (file->regular ? APPEND : SEND))
        return 0;
    file->holding = false;
    return release_held(file);
}

static taut_status report_failure(const taut_file *file, taut_error *error) {
    if (file->failure != ENOMEM && file->holding)
        return FAIL(error, TAUT_IO_ERROR,
                    "cannot hold the output for %s in %s: %s\nwrite it to a file, or set TMPDIR to "
                    "a folder with room",
                    file->path, temporary_folder(), strerror(file->failure));
    return fail_writing(file->path, file->failure, error);
}

static taut_status step_all(taut_file *const *files, size_t count, Step step, taut_error *error) {
    for (size_t i = 0; i < count; i++) {
        taut_file *file = files[i];
        if (!file->failure && !file->committed)
            file->failure = take_step(file, step, count == 1);
        if (file->failure)
            return report_failure(file, error);
    }
    return TAUT_OK;
}

static taut_status change_files(taut_file *const *files, size_t count, taut_error *error) {
    taut_status status = step_all(files, count, INSTALL, error);
    if (status == TAUT_OK)
        status = step_all(files, count, APPEND, error);
    for (size_t i = count; i-- > 0;) {
        taut_file *file = files[i];
        if (file->replaces && status != TAUT_OK)
            replacement_undo(&file->replacement);
        if (file->replaces)
            replacement_end(&file->replacement);
        file->committed |= status == TAUT_OK && (file->replaces || file->regular);
    }
    return status;
}

taut_status taut_files_commit(taut_file *const *files, size_t count, taut_error *error) {
    TRY(step_all(files, count, FLUSH, error));
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    taut_status status = change_files(files, count, error);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    TRY(status);
    TRY(step_all(files, count, SEND, error));
    for (size_t i = 0; i < count; i++)
        files[i]->committed = true;
    return TAUT_OK;
}

taut_status taut_file_commit(taut_file *file, taut_error *error) {
    return taut_files_commit(&file, 1, error);
}

void taut_file_free(taut_file *file) {
    if (!file)
        return;
    if (!file->committed && file->undo_to >= 0 && ftruncate(file->fd, file->undo_to) == 0)
        lseek(file->fd, file->undo_to, SEEK_SET);
    if (file->replaces)
        replacement_end(&file->replacement);
    if (file->fd >= 0)
        close(file->fd);
    if (file->spool >= 0)
        close(file->spool);
    arena_free(&file->arena);
    free(file);
}
