/* taut_file: output that appears whole or not at all.
 *
 * A regular file is drafted beside its final place and renamed over it. Where the system allows,
 * the draft has no name until then, so even a killed process leaves nothing behind. What cannot be
 * replaced (a pipe, a terminal, a descriptor) is held back until the commit, unless writing to it
 * can be undone. */
#include "base/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SMALL_OUTPUT = 4 << 20, MOST_LINKS = 40, MOST_DRAFT_NAMES = 1000 };

struct taut_file {
    Arena arena;
    const char *path; /* as the caller gave it */
    int fd;           /* of the draft or the stream */
    int failure;      /* the errno value of a write that failed, after which there is no commit */
    bool committed;

    /* A file that is replaced */
    const char *target; /* the path with its links followed; NULL for a stream */
    const char *draft;  /* NULL while the draft has no name */
    bool existed;

    /* A stream */
    off_t undo_to; /* the length that it had, if it can be cut back; otherwise -1 */
    bool holding;
    Buffer held; /* the first bytes */
    int spool;   /* a temporary file with the rest, or -1 */
};

/* The functions that return an int give 0 or an errno value. */

/* ---- Streams -------------------------------------------------------------------------------- */

/* Opening such a path anew would lose the descriptor's position, and fails for a socket. */
static int descriptor_named(const char *path) {
    static const char folder[] = "/dev/fd/";
    if (strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    if (strncmp(path, folder, strlen(folder)) != 0)
        return -1;
    char *end = NULL;
    long number = strtol(path + strlen(folder), &end, 10);
    return *end == '\0' && number > 0 && number <= INT_MAX ? (int)number : -1;
}

static int begin_stream(taut_file *file, int fd) {
    struct stat status;
    file->fd = fd;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno;
    /* A file opened for appending may have other writers, whose lines a cut would lose. */
    if (S_ISREG(status.st_mode) && !(fcntl(fd, F_GETFL) & O_APPEND) &&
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
    enum { PIECE = 128 << 10 };
    int number = write_all(file->fd, file->held.bytes, file->held.length);
    if (number || file->spool < 0)
        return number;
    char *piece = NEW_RAW(&file->arena, char, PIECE);
    if (!piece)
        return ENOMEM;
    for (off_t at = 0; !number;) {
        ssize_t length = pread(file->spool, piece, PIECE, at);
        if (length <= 0)
            return length < 0 ? errno : 0;
        number = write_all(file->fd, piece, (size_t)length);
        at += length;
    }
    return number;
}

/* ---- Files that are replaced ---------------------------------------------------------------- */

/* The path of `name` in the folder that holds `path`. */
static const char *beside(Arena *arena, const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    return arena_print(arena, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static int follow_links(taut_file *file) {
    file->target = file->path;
    for (int links = 0; links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(file->target, next, sizeof next - 1);
        if (length < 0)
            return 0;
        next[length] = '\0';
        file->target = beside(&file->arena, next[0] == '/' ? "" : file->target, next);
        if (!file->target)
            return ENOMEM;
    }
    return ELOOP;
}

/* Gives the open draft a name that is free or, if there is no draft yet, creates one under it. */
static int name_draft(taut_file *file) {
    char link[32];
    print_to(link, sizeof link, "/proc/self/fd/%d", file->fd);
    for (int attempt = 0; attempt < MOST_DRAFT_NAMES; attempt++) {
        char name[48];
        print_to(name, sizeof name, ".taut-%ld-%d", (long)getpid(), attempt);
        const char *draft = beside(&file->arena, file->target, name);
        if (!draft)
            return ENOMEM;
        int outcome = 0;
        if (file->fd >= 0)
            outcome = linkat(AT_FDCWD, link, AT_FDCWD, draft, AT_SYMLINK_FOLLOW);
        else
            outcome = file->fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (outcome >= 0) {
            file->draft = draft;
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    return errno;
}

static int open_draft(taut_file *file) {
#ifdef O_TMPFILE
    const char *folder = beside(&file->arena, file->target, ".");
    if (folder && access("/proc/self/fd", X_OK) == 0)
        file->fd = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
#endif
    return file->fd >= 0 ? 0 : name_draft(file);
}

static int begin_replacement(taut_file *file, const struct stat *old) {
    /* Renaming needs no leave from the file, but a read-only one is meant to be kept. */
    if (old && access(file->path, W_OK) != 0)
        return errno;
    int number = follow_links(file);
    if (!number)
        number = open_draft(file);
    if (number || !old)
        return number;
    file->existed = true;
    /* Rights meant for the old group must not pass to another. */
    mode_t mode = old->st_mode & 0777;
    if (fchown(file->fd, old->st_uid, old->st_gid) != 0 &&
        fchown(file->fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* Some file systems have no modes to set. */
    return fchmod(file->fd, mode) == 0 || errno == EPERM || errno == ENOTSUP ? 0 : errno;
}

static int rename_draft(taut_file *file) {
    int number = file->draft ? 0 : name_draft(file);
    if (number)
        return number;
    /* A network file system may report a full disk only on closing. */
    int fd = file->fd;
    file->fd = -1;
    if (close(fd) != 0 || rename(file->draft, file->target) != 0) {
        number = errno;
        unlink(file->draft);
    }
    file->draft = NULL;
    return number;
}

static int replace(taut_file *file) {
    /* A model or a report should outlast a power cut. Flushing bulk predictions would take longer
     * than making them again. */
    if (file->existed && lseek(file->fd, 0, SEEK_CUR) <= SMALL_OUTPUT && fsync(file->fd) != 0 &&
        errno != EINVAL)
        return errno;
    /* Ctrl-C waits for the moment in which the draft has a name. */
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    int number = rename_draft(file);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return number;
}

/* ---- The interface -------------------------------------------------------------------------- */

static int begin(taut_file *file) {
    int descriptor = descriptor_named(file->path);
    if (descriptor >= 0)
        return begin_stream(file, fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    struct stat old;
    if (stat(file->path, &old) != 0)
        return errno == ENOENT && *file->path ? begin_replacement(file, NULL) : errno;
    if (S_ISREG(old.st_mode))
        return begin_replacement(file, &old);
    return begin_stream(file, open(file->path, O_WRONLY | O_NOCTTY | O_CLOEXEC));
}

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
    *begun = (taut_file){.fd = -1, .undo_to = -1, .held.arena = &begun->arena, .spool = -1};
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
    if (!file->failure)
        file->failure =
            file->holding ? hold(file, bytes, length) : write_all(file->fd, bytes, length);
    return file->failure;
}

taut_writer taut_file_writer(taut_file *file) {
    return (taut_writer){write_to_file, file};
}

taut_status taut_file_commit(taut_file *file, taut_error *error) {
    if (file->failure && file->failure != ENOMEM && file->holding)
        return FAIL(error, TAUT_IO_ERROR,
                    "cannot hold the output for %s in %s: %s\nwrite it to a file, or set TMPDIR to "
                    "a folder with room",
                    file->path, temporary_folder(), strerror(file->failure));
    file->holding = false;
    if (!file->failure && !file->committed)
        file->failure = file->target ? replace(file) : release_held(file);
    if (file->failure)
        return fail_writing(file->path, file->failure, error);
    file->committed = true;
    return TAUT_OK;
}

void taut_file_free(taut_file *file) {
    if (!file)
        return;
    if (!file->committed && file->undo_to >= 0 && ftruncate(file->fd, file->undo_to) == 0)
        lseek(file->fd, file->undo_to, SEEK_SET);
    if (file->draft)
        unlink(file->draft);
    if (file->fd >= 0)
        close(file->fd);
    if (file->spool >= 0)
        close(file->spool);
    arena_free(&file->arena);
    free(file);
}
