#include "workbook.h"

#include "workbook_sheet.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool workbook_is(const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    char magic[4];
    bool zip =
        fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "PK\3\4", sizeof magic) == 0;
    fclose(file);
    return zip;
}

static taut_status find_named_sheet(const Workbook *workbook, const char *name,
                                    const Sheet **sheet) {
    const Archive *archive = &workbook->archive;
    char *end = NULL;
    size_t number = strtoul(name, &end, 10);
    *sheet = !*end && number - 1 < workbook->sheet_count ? &workbook->sheets[number - 1] : NULL;
    char hint[sizeof archive->error->hint] = "its sheets are";
    for (size_t i = 0; i < workbook->sheet_count; i++) {
        const char *own = workbook->sheets[i].name;
        if (strcasecmp(own, name) == 0)
            *sheet = &workbook->sheets[i];
        size_t length = strlen(hint);
        if (length + strlen(own) + sizeof ", \"\"" <= sizeof hint)
            snprintf(hint + length, sizeof hint - length, "%s \"%s\"", i ? "," : "", own);
    }
    if (!*sheet)
        return REFUSE(archive->error, TAUT_BAD_DATA, hint, "%s: there is no sheet \"%s\"",
                      archive->path, name);
    SheetContent content;
    CHECK(sheet_glance(workbook, *sheet, &content));
    return content != HOLDS_NOTHING
               ? TAUT_OK
               : REFUSE(archive->error, TAUT_BAD_DATA, hint, "%s: the sheet \"%s\" is empty",
                        archive->path, (*sheet)->name);
}

/* Says which sheet it chose, if there was a choice. */
static taut_status find_first_sheet(const Workbook *workbook, const Sheet **sheet) {
    const Archive *archive = &workbook->archive;
    const Sheet *other = NULL;
    SheetContent best = HOLDS_NOTHING;
    *sheet = NULL;
    for (size_t i = 0; i < workbook->sheet_count && !(other && best == HOLDS_TABLE); i++) {
        const Sheet *next = &workbook->sheets[i];
        SheetContent content = HOLDS_NOTHING;
        if (!next->hidden)
            CHECK(sheet_glance(workbook, next, &content));
        if (content > best) {
            other = *sheet;
            *sheet = next;
            best = content;
        } else if (content != HOLDS_NOTHING) {
            other = next;
        }
    }
    if (!*sheet)
        return REFUSE(archive->error, TAUT_BAD_DATA, "", "%s: the workbook is empty",
                      archive->path);
    if (other) {
        char note[sizeof archive->error->message];
        snprintf(note, sizeof note,
                 "Reading the sheet \"%s\" of %s; --sheet chooses another, such as \"%s\".",
                 (*sheet)->name, archive->path, other->name);
        print_note(note);
    }
    return TAUT_OK;
}

static taut_status open_nameless_file(const Archive *archive, FILE **file) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/taut-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkstemp(path);
    if (fd < 0)
        return archive_fail_to_copy(archive, errno);
    unlink(path);
    *file = fdopen(fd, "w+b");
    if (!*file)
        close(fd);
    return *file ? TAUT_OK : archive_fail_memory(archive);
}

static taut_status write_sheet(const Workbook *workbook, const Sheet *sheet,
                               const taut_options *options, FILE *csv) {
    const Archive *archive = &workbook->archive;
    const Draft blank = {.mark = *options->decimal == ',' ? ',' : '.'};
    Draft draft = blank;
    taut_status status = open_nameless_file(archive, &draft.file);
    if (status == TAUT_OK && !sheet_draft_in_pieces(workbook, sheet, options->threads, &draft)) {
        fclose(draft.file);
        draft = blank;
        CHECK(open_nameless_file(archive, &draft.file));
        status = sheet_draft(workbook, sheet, &draft);
    }
    if (status == TAUT_OK)
        status = draft_copy_padded(archive, &draft, csv);
    if (draft.file)
        fclose(draft.file);
    return status;
}

static taut_status open_sheet(const Workbook *workbook, const Sheet *sheet, taut_options options,
                              taut_source **source) {
    const Archive *archive = &workbook->archive;
    options.delimiter = ",";
    options.encoding = NULL;
    /* The option is for numbers that were typed as text. The others are written to match. */
    options.decimal = options.decimal ? options.decimal : ".";

    FILE *csv = NULL;
    CHECK(open_nameless_file(archive, &csv));
    taut_status status = write_sheet(workbook, sheet, &options, csv);
    if (status == TAUT_OK)
        status = taut_source_open_fd(fileno(csv), archive->path, &options, source, archive->error);
    fclose(csv);
    return status;
}

taut_status workbook_open(const char *path, const char *sheet, const taut_options *options,
                          taut_source **source, taut_error *error) {
    *source = NULL;
    Workbook workbook = {.archive = {.path = path, .error = error}};
    const Sheet *chosen = NULL;
    taut_status status = workbook_read_parts(&workbook);
    if (status == TAUT_OK)
        status = sheet ? find_named_sheet(&workbook, sheet, &chosen)
                       : find_first_sheet(&workbook, &chosen);
    if (status == TAUT_OK)
        status = open_sheet(&workbook, chosen, options ? *options : (taut_options){0}, source);
    workbook_free(&workbook);
    return status;
}
