#include "base/replacement.h"

#include "base/file.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* ---- The draft ------------------------------------------------------------------------------ */

/* Gives the open draft a name that is free or, if there is no draft yet, creates one under it. */
static int name_draft(Replacement *file) {
    enum { MOST_NAMES = 1000 };
    for (int attempt = 0; attempt < MOST_NAMES; attempt++) {
        char name[48];
        print_to(name, sizeof name, ".taut-%ld-%d", (long)getpid(), attempt);
        const char *draft = path_beside(file->arena, file->target, name);
        if (!draft)
            return ENOMEM;
        int outcome = 0;
        if (file->fd >= 0)
            outcome = name_file(file->fd, draft);
        else
            outcome = file->fd = open(draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (outcome >= 0) {
            file->draft = draft;
            return 0;
        }
        if (errno != EEXIST)
            break;
    }
    return errno;
}

static int open_draft(Replacement *file, const char *folder) {
    file->fd = open_unnamed_file(folder);
    return file->fd >= 0 ? 0 : name_draft(file);
}

static int inherit_rights(int fd, const struct stat *old) {
    /* Rights meant for the old group must not pass to another. */
    mode_t mode = old->st_mode & 0777;
    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
    /* Some file systems have no modes to set. */
    return fchmod(fd, mode) == 0 || errno == EPERM || errno == ENOTSUP ? 0 : errno;
}

/* In a sticky folder, such as /tmp, only a file's owner may. */
static bool may_rename_over(const char *folder, const struct stat *old) {
    struct stat status;
    return access(folder, W_OK) == 0 && stat(folder, &status) == 0 &&
           (!(status.st_mode & S_ISVTX) || old->st_uid == geteuid());
}

int replacement_begin(Replacement *file, Arena *arena, const char *target, const struct stat *old) {
    *file = (Replacement){
        .arena = arena, .target = target, .existed = old != NULL, .fd = -1, .old_copy = -1};
    const char *folder = path_beside(arena, target, ".");
    if (!folder)
        return ENOMEM;
    if (!old)
        return open_draft(file, folder);
    /* Renaming needs no leave from the file, but a read-only one is meant to be kept. */
    if (access(target, W_OK) != 0)
        return errno;
    file->in_place = !may_rename_over(folder, old);
    if (file->in_place)
        return open_temporary_file(&file->fd);
    int number = open_draft(file, folder);
    return number ? number : inherit_rights(file->fd, old);
}

int replacement_flush(Replacement *file) {
    /* A model or a report should outlast a power cut. Flushing bulk predictions would take longer
     * than making them again. */
    bool precious = file->existed && lseek(file->fd, 0, SEEK_CUR) <= SMALL_OUTPUT;
    if (precious && fsync(file->fd) != 0 && errno != EINVAL)
        return errno;
    /* A network file system may report a full disk only on closing. */
    int copy = copy_descriptor(file->fd);
    return copy >= 0 && close(copy) == 0 ? 0 : errno;
}

/* ---- Installing ----------------------------------------------------------------------------- */

/* The file is cut only afterwards, so that a full disk leaves room to put its contents back. */
static int overwrite(const char *path, int contents) {
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return errno;
    int number = copy_file(contents, fd);
    if (!number && ftruncate(fd, lseek(fd, 0, SEEK_CUR)) != 0)
        number = errno;
    return close(fd) != 0 && !number ? errno : number;
}

static int install_in_place(Replacement *file) {
    int old = open(file->target, O_RDONLY | O_CLOEXEC);
    if (old < 0)
        return errno;
    int number = open_temporary_file(&file->old_copy);
    if (!number)
        number = copy_file(old, file->old_copy);
    close(old);
    file->installed = !number;
    return number ? number : overwrite(file->target, file->fd);
}

/* A second link leaves the target in its place meanwhile. Not every file system has them. */
static int keep_old_file(Replacement *file) {
    struct stat old;
    if (lstat(file->target, &old) != 0)
        return errno == ENOENT ? 0 : errno;
    if (S_ISDIR(old.st_mode))
        return EISDIR;
    const char *name =
        arena_print(file->arena, "%s-old-%llx", file->draft, (unsigned long long)old.st_ino);
    if (!name)
        return ENOMEM;
    if (link(file->target, name) != 0 && rename(file->target, name) != 0)
        return errno;
    file->old_name = name;
    return 0;
}

static int install_by_name(Replacement *file, bool undoable) {
    int number = file->draft ? 0 : name_draft(file);
    if (!number && undoable)
        number = keep_old_file(file);
    if (number)
        return number;
    if (rename(file->draft, file->target) != 0)
        return errno;
    file->draft = NULL;
    file->installed = true;
    return 0;
}

int replacement_install(Replacement *file, bool undoable) {
    int number = file->in_place ? EBUSY : install_by_name(file, undoable);
    /* A mount point is known only by this refusal. */
    file->in_place = number == EBUSY;
    return file->in_place ? install_in_place(file) : number;
}

void replacement_undo(Replacement *file) {
    if (file->in_place && file->installed)
        overwrite(file->target, file->old_copy);
    else if (file->old_name && rename(file->old_name, file->target) != 0)
        file->old_name = NULL; /* so that the only copy is not deleted */
    else if (!file->old_name && file->installed)
        unlink(file->target);
}

void replacement_end(Replacement *file) {
    if (file->draft)
        unlink(file->draft);
    if (file->old_name)
        unlink(file->old_name);
    if (file->fd >= 0)
        close(file->fd);
    if (file->old_copy >= 0)
        close(file->old_copy);
    *file = (Replacement){.fd = -1, .old_copy = -1};
}
