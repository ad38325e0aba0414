#include "csv/paths.h"

#include "base/ascii.h"
#include "base/buffer.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

static void add_path(Paths *paths, const char *path, Arena *arena) {
    path = arena_string(arena, path);
    if (path && RESERVE(arena, paths->items, paths->capacity, paths->count + 1))
        paths->items[paths->count++] = path;
}

static int compare_naturally(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_folder(const char *path) {
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool ends_in_slash(const char *path) {
    return !*base_name(path);
}

/* A folder that exists is meant literally, even if its name has brackets. */
static const char *escape_folder(const char *pattern, Arena *arena) {
    size_t literal = strlen(pattern);
    while (literal > 0 &&
           !(pattern[literal - 1] == '/' && is_folder(arena_text(arena, (Text){pattern, literal}))))
        literal--;
    Buffer escaped = {.arena = arena};
    for (size_t i = 0; pattern[i]; i++) {
        buffer_append(&escaped, "\\", i < literal && is_one_of(pattern[i], "*?[\\"));
        buffer_append(&escaped, &pattern[i], 1);
    }
    return buffer_string(&escaped);
}

static int is_fatal(const char *path, int number) {
    (void)path;
    return number != ENOENT && number != ENOTDIR;
}

/* Folders end in a slash. Excel's ~$ files, which mark a workbook as open, are left out. */
static taut_status match(const char *pattern, Arena *arena, Paths *matches, taut_error *error) {
    const char *escaped = escape_folder(pattern, arena);
    TRY(arena_check(arena, error));
    glob_t found = {0};
    int outcome = glob(escaped, GLOB_MARK | GLOB_NOSORT, is_fatal, &found);
    for (size_t i = 0; outcome == 0 && i < found.gl_pathc; i++)
        if (strncmp(base_name(found.gl_pathv[i]), "~$", 2) != 0)
            add_path(matches, found.gl_pathv[i], arena);
    globfree(&found);
    if (outcome == GLOB_ABORTED)
        return FAIL(error, TAUT_IO_ERROR, "%s: a folder cannot be listed\ncheck its permissions",
                    pattern);
    if (matches->count)
        qsort(matches->items, matches->count, sizeof *matches->items, compare_naturally);
    return outcome == GLOB_NOSPACE ? FAIL_MEMORY(error) : arena_check(arena, error);
}

static bool take_ending(Text *text, const char *ending) {
    size_t length = strlen(ending);
    bool ends = text->length > length && is_word(text_after(*text, text->length - length), ending);
    text->length -= ends ? length : 0;
    return ends;
}

/* The path less an ending such as .csv.gz; or nothing, if it has none that tables have. */
static Text stem_of_table(const char *path) {
    static const char *const endings[] = {".csv", ".tsv", ".xlsx", ".xlsm", ".parquet"};
    Text stem = text_of(path);
    take_ending(&stem, ".gz");
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (take_ending(&stem, endings[i]))
            return stem;
    return (Text){0};
}

static int compare_stems(const void *a, const void *b) {
    const char *first = *(const char *const *)a;
    const char *second = *(const char *const *)b;
    int order = text_compare(stem_of_table(first), stem_of_table(second));
    return order ? order : strcmp(first, second);
}

/* A workbook and the CSV that was saved from it would give each row twice. */
static taut_status refuse_copies(const char *folder, const Paths *files, Arena *arena,
                                 taut_error *error) {
    const char **sorted = NEW_COPY(arena, const char *, files->items, files->count);
    TRY(arena_check(arena, error));
    qsort(sorted, files->count, sizeof *sorted, compare_stems);
    for (size_t i = 1; i < files->count; i++)
        if (text_equal(stem_of_table(sorted[i - 1]), stem_of_table(sorted[i])))
            return FAIL(error, TAUT_BAD_DATA,
                        "%s and %s may be the same table in two forms\n"
                        "choose the files with a pattern, such as '%s*%s'",
                        sorted[i - 1], sorted[i], folder,
                        sorted[i] + stem_of_table(sorted[i]).length);
    return TAUT_OK;
}

/* Spark and its kin write a table's partitions as folders with names such as year=2025. */
static bool is_partition(const char *path) {
    const char *equals = strrchr(path, '=');
    return equals && strchr(equals, '/') == path + strlen(path) - 1;
}

static taut_status add_tables(const char *folder, Arena *arena, Paths *files, Paths *passed_over,
                              taut_error *error) {
    const char *pattern = folder ? arena_print(arena, "%s*", folder) : NULL;
    Paths all = {0};
    TRY(pattern ? match(pattern, arena, &all, error) : FAIL_MEMORY(error));
    for (size_t i = 0; i < all.count; i++)
        if (is_partition(all.items[i]))
            TRY(add_tables(all.items[i], arena, files, passed_over, error));
        else
            add_path(stem_of_table(all.items[i]).length ? files : passed_over, all.items[i], arena);
    return arena_check(arena, error);
}

static taut_status list_folder(const char *path, Arena *arena, Paths *files, Paths *passed_over,
                               taut_error *error) {
    const char *folder = arena_print(arena, "%s%s", path, ends_in_slash(path) ? "" : "/");
    TRY(add_tables(folder, arena, files, passed_over, error));
    if (files->count)
        return refuse_copies(folder, files, arena, error);
    return FAIL(error, TAUT_IO_ERROR,
                "%s: this folder has no .csv, .tsv or .xlsx files\n"
                "a pattern takes any files, such as '%s*.txt', or '%s*/*.csv' from folders within",
                path, folder, folder);
}

static taut_status list_pattern(const char *pattern, Arena *arena, Paths *files,
                                taut_error *error) {
    if (strstr(pattern, "**"))
        return FAIL(error, TAUT_BAD_USAGE,
                    "%s: a pattern does not search folders to any depth, as ** would\n"
                    "write */ for each level of folders",
                    pattern);
    Paths all = {0};
    TRY(match(pattern, arena, &all, error));
    for (size_t i = 0; i < all.count; i++)
        if (!ends_in_slash(all.items[i]))
            add_path(files, all.items[i], arena);
    if (files->count == 0 && !arena->failed)
        return FAIL(error, TAUT_IO_ERROR, "%s: no file has that name, or matches it as a pattern",
                    pattern);
    return arena_check(arena, error);
}

taut_status paths_expand(const char *path, Arena *arena, Paths *files, Paths *passed_over,
                         taut_error *error) {
    *files = *passed_over = (Paths){0};
    struct stat status;
    if (is_folder(path))
        return list_folder(path, arena, files, passed_over, error);
    if (strpbrk(path, "*?[") && lstat(path, &status) != 0)
        return list_pattern(path, arena, files, error);
    add_path(files, path, arena);
    return arena_check(arena, error);
}
