#include "base/team.h"
#include "csv/joined_columns.h"

#include <limits.h>
#include <unistd.h>

enum {
    MOST_WORKERS = 32, /* each needs a few descriptors */
    MOST_LIKE_NOTES = 2,
};

/* A file in hand. */
typedef struct {
    taut_source *file; /* NULL if it is empty */
    Arena scratch;
    taut_status status;
    taut_error error;
} Slot;

typedef struct {
    JoinedSource *joined;
    const Paths *files;
    FileOpener *open_file;
    Team team;
    size_t workers;
    Slot *slots;   /* a ring, of two for each worker */
    Input *spools; /* one for each worker, in this step */
    RowLayout layout;
    char mark; /* of the table, or 0 */

    /* Belong to the thread that is finishing a file */
    JoinedColumns columns;
    bool quoted_header;
    size_t notes_left_out;
    Listing empty_files;
    taut_status status;
    taut_error *error;
} Joining;

static Slot *slot_of(const Joining *joining, size_t index) {
    return &joining->slots[index % (2 * joining->workers)];
}

/* Runs one step on every member, each worker with a new spool. The earliest failure counts. */
static taut_status run_step(Joining *joining, TaskFunction *run,
                            bool (*finish)(const void *, size_t, size_t)) {
    Arena *arena = &joining->joined->derived.csv.source.arena;
    joining->spools = NEW(arena, Input, joining->workers);
    for (size_t i = 0; joining->spools && i < joining->workers; i++) {
        joining->spools[i] = EMPTY_INPUT;
        input_close_later(&joining->spools[i], arena);
    }
    TRY(arena_check(arena, joining->error));
    team_run_in_order(&joining->team,
                      (Tasks){run, joining, joining->joined->count, joining->workers},
                      (InOrder){finish, 2 * joining->workers});
    TRY(joining->status);
    /* Only this thread hears of a cancellation, and the others may have left it no task. */
    team_carry_on(&joining->team, 0, 1);
    return team_check(&joining->team, joining->error);
}

static bool finish_slot(const void *context, size_t index, size_t worker) {
    (void)worker;
    Joining *joining = (Joining *)context;
    Slot *slot = slot_of(joining, index);
    joining->status = slot->status;
    if (slot->status != TAUT_OK)
        *joining->error = slot->error;
    arena_reset(&slot->scratch);
    return slot->status == TAUT_OK;
}

/* ---- Opening each file ---------------------------------------------------------------------- */

/* Lets the whole team cancel the opening of one file. */
typedef struct {
    Team *team;
    size_t worker;
} Relay;

static bool relay_progress(void *context, int pass, double share) {
    (void)pass, (void)share;
    const Relay *relay = context;
    return team_carry_on(relay->team, relay->worker, 0);
}

static void free_file(void *file) {
    taut_source_free(file);
}

/* Rows of one file all end alike, which the scanner reads fastest. */
static taut_status choose_last_break(Member *member, const Grid *grid, taut_error *error) {
    char before[2] = {0};
    char last = 0;
    if (grid->end == grid->start.offset)
        return TAUT_OK;
    if (grid->start.offset >= sizeof before)
        TRY(input_read(&grid->input, grid->start.offset - sizeof before, before, sizeof before,
                       error));
    TRY(input_read(&grid->input, grid->end - 1, &last, 1, error));
    if (last != '\n')
        member->last_break = *before == '\r' && last != '\r' ? "\r\n" : "\n";
    return TAUT_OK;
}

static taut_status open_member(Joining *joining, Member *member, Slot *slot, size_t worker) {
    struct stat status;
    slot->file = NULL;
    if (stat(member->name, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0)
        return TAUT_OK;
    taut_error *error = &slot->error;
    taut_options options = *joining->team.options;
    options.threads = (int)(team_size(&joining->team) / joining->workers);
    options.progress = relay_progress;
    options.progress_context = &(Relay){&joining->team, worker};
    TRY(joining->open_file(member->name, &options, &slot->file, error));
    if (!arena_defer(&slot->scratch, free_file, slot->file))
        return FAIL_MEMORY(error);

    const CsvSource *csv = (const CsvSource *)slot->file;
    const Grid *grid = &csv->grid;
    member->grid = *grid;
    member->mark = csv->mark;
    TRY(choose_last_break(member, grid, error));
    if (grid->gap_count) {
        RowReader reader = row_reader(slot->file, grid, &slot->scratch);
        member->grid.gap_count = 0;
        return member_rewrite(member, &reader, (RowLayout){grid->delimiter, grid->columns, false},
                              &joining->spools[worker], error);
    }
    if (!grid->input.watched)
        return member_copy(member, &grid->input, &joining->spools[worker], &slot->scratch, error);
    return TAUT_OK;
}

static void run_opening(const void *context, size_t index, size_t worker) {
    Joining *joining = (Joining *)context;
    Slot *slot = slot_of(joining, index);
    slot->status = open_member(joining, &joining->joined->members[index], slot, worker);
}

/* Only a few of each kind, since a thousand files may each have a title. */
static void keep_notes(Joining *joining, Slot *slot) {
    Notes *kept = &joining->joined->derived.notes;
    Notes own = {.arena = &slot->scratch};
    slot->file->kind->add_notes(slot->file, &own);
    for (size_t i = 0; i < own.count; i++) {
        size_t like = 0;
        for (size_t k = 0; k < kept->count; k++)
            like += kept->items[k].code == own.items[i].code;
        if (like < MOST_LIKE_NOTES)
            notes_add_copy(kept, own.items[i]);
        else
            joining->notes_left_out++;
    }
}

static bool finish_opening(const void *context, size_t index, size_t worker) {
    Joining *joining = (Joining *)context;
    Member *member = &joining->joined->members[index];
    Slot *slot = slot_of(joining, index);
    if (slot->status == TAUT_OK && slot->file) {
        if (joining->columns.count == 0)
            joining->quoted_header = ((const CsvSource *)slot->file)->quoted_header;
        joined_columns_add(&joining->columns, member, slot->file);
        keep_notes(joining, slot);
        if (slot->scratch.failed || joining->columns.arena->failed)
            slot->status = FAIL_MEMORY(&slot->error);
    } else if (slot->status == TAUT_OK) {
        listing_add(&joining->empty_files, "%s", member->name);
    }
    return finish_slot(context, index, worker);
}

/* ---- Laying all the rows out alike ---------------------------------------------------------- */

/* The table has decimal commas if any file has: those were seen, while a point may only have been
 * presumed. What is presumed depends on the delimiter, so the table takes that of the first file
 * that shows no mark, or else of the first file. */
static void choose_layout(Joining *joining) {
    const JoinedSource *joined = joining->joined;
    const char *given = joining->team.options->decimal;
    joining->layout.columns = joining->columns.count;
    joining->mark = given ? *given : '\0';
    bool settled = false;
    for (size_t i = 0; i < joined->count; i++) {
        const Member *member = &joined->members[i];
        if (!member->columns)
            continue;
        if (!joining->layout.delimiter || (!settled && !member->mark))
            joining->layout.delimiter = member->grid.delimiter;
        settled |= !member->mark;
        if (member->mark == ',')
            joining->mark = ',';
    }
}

static bool is_laid_out(const Member *member, RowLayout layout) {
    const Grid *grid = &member->grid;
    size_t in_place = 0;
    while (in_place < grid->columns && member->columns[in_place] == in_place)
        in_place++;
    return in_place == layout.columns && grid->fields == layout.columns &&
           grid->delimiter == layout.delimiter && !layout.swap_marks;
}

static void run_laying_out(const void *context, size_t index, size_t worker) {
    const Joining *joining = context;
    Member *member = &joining->joined->members[index];
    Slot *slot = slot_of(joining, index);
    RowLayout layout = joining->layout;
    layout.swap_marks = joining->mark == ',' && member->mark == '.';
    if (!member->columns || is_laid_out(member, layout))
        return;
    Grid grid = member->grid;
    grid.input = member_input(member);
    taut_source named = {.kind = &csv_kind, .name = member->name};
    RowReader reader = row_reader(&named, &grid, &slot->scratch);
    slot->status = member_rewrite(member, &reader, layout, &joining->spools[worker], &slot->error);
}

/* ---- The table ------------------------------------------------------------------------------ */

static taut_status start_joining(Joining *joining, Arena *scratch) {
    JoinedSource *joined = joining->joined;
    Arena *arena = &joined->derived.csv.source.arena;
    char folder[PATH_MAX];
    bool has_folder = getcwd(folder, sizeof folder);
    joined->count = joining->files->count;
    joined->members = NEW(arena, Member, joined->count);
    for (size_t i = 0; joined->members && i < joined->count; i++) {
        const char *name = joining->files->items[i];
        Member *member = &joined->members[i];
        *member = (Member){.name = arena_string(arena, name), .last_break = ""};
        member->path =
            has_folder && *name != '/' ? arena_print(arena, "%s/%s", folder, name) : member->name;
    }
    joining->workers = size_min(size_min(team_size(&joining->team), MOST_WORKERS), joined->count);
    joining->slots = NEW(scratch, Slot, 2 * joining->workers);
    for (size_t i = 0; joining->slots && i < 2 * joining->workers; i++)
        arena_adopt(scratch, &joining->slots[i].scratch);
    TRY(arena_check(scratch, joining->error));
    return arena_check(arena, joining->error);
}

static taut_status open_text(Joining *joining) {
    JoinedSource *joined = joining->joined;
    CsvSource *csv = &joined->derived.csv;
    Arena *arena = &csv->source.arena;
    char delimiter[] = {joining->layout.delimiter, '\0'};
    joined->header =
        joined_columns_header(&joining->columns, *delimiter, joining->quoted_header, arena);
    joined->derived.origin = (SourceFact){
        "files", arena_print(arena, "%s, from %s to %s", grouped((int64_t)joined->count).text,
                             joined->members[0].name, joined->members[joined->count - 1].name)};
    TRY(arena_check(arena, joining->error));
    taut_options options = *joining->team.options;
    options.delimiter = delimiter;
    options.decimal = joining->mark == ',' ? "," : options.decimal;
    options.skip = "0";
    options.no_header = false;
    csv->tidy = true;
    TRY(derived_open(&joined->derived, joined_text(joined), &options, joining->error));
    for (size_t i = 0; i < joined->count; i++)
        csv->grid.multiline |= joined->members[i].grid.multiline;
    return TAUT_OK;
}

static void add_notes(Joining *joining, const Paths *passed_over, Arena *scratch) {
    DerivedSource *derived = &joining->joined->derived;
    if (joining->notes_left_out)
        notes_add(&derived->notes, NOTE_FILES, "There %s %s more such %s on other files.",
                  plural((int64_t)joining->notes_left_out, "is", "are"),
                  grouped((int64_t)joining->notes_left_out).text,
                  plural((int64_t)joining->notes_left_out, "note", "notes"));
    if (joining->empty_files.count)
        notes_add(&derived->notes, NOTE_FILES, "Empty, and so skipped: %s.",
                  listing_end(&joining->empty_files, "more"));
    Listing others = {.text.arena = scratch, .separator = ", ", .most = 3};
    for (size_t i = 0; i < passed_over->count; i++)
        listing_add(&others, "%s", passed_over->items[i]);
    if (others.count)
        notes_add(&derived->notes, NOTE_FILES,
                  "Of a folder, only the .csv, .tsv and .xlsx files are read, and so not %s; a "
                  "pattern takes any files.",
                  listing_end(&others, "more"));
}

static taut_status join(Joining *joining, const Paths *passed_over, Arena *scratch) {
    DerivedSource *derived = &joining->joined->derived;
    taut_error *error = joining->error;
    TRY(start_joining(joining, scratch));
    TRY(run_step(joining, run_opening, finish_opening));
    if (joining->columns.count == 0)
        return FAIL(error, TAUT_BAD_DATA, "%s: all the files are empty", derived->csv.source.name);
    choose_layout(joining);
    TRY(run_step(joining, run_laying_out, finish_slot));
    TRY(open_text(joining));
    add_notes(joining, passed_over, scratch);
    joined_columns_refuse(&joining->columns, derived);
    TRY(arena_check(scratch, error));
    return arena_check(&derived->csv.source.arena, error);
}

static void destroy_monitor(void *monitor) {
    monitor_destroy(monitor);
}

taut_status joined_open(const char *name, const Paths *files, const Paths *passed_over,
                        FileOpener *open_file, const taut_options *options, taut_source **source,
                        taut_error *error) {
    JoinedSource *joined = (JoinedSource *)derived_new(name, sizeof *joined);
    *source = (taut_source *)joined;
    if (!joined)
        return FAIL_MEMORY(error);
    joined->derived.kind.place = joined_place;
    monitor_init(&joined->monitor);
    arena_defer(&(*source)->arena, destroy_monitor, &joined->monitor);

    Arena scratch = {0};
    Joining joining = {joined,
                       files,
                       open_file,
                       .team.options = options,
                       .columns.arena = &scratch,
                       .empty_files = {.text.arena = &scratch, .separator = ", ", .most = 3},
                       .error = error};
    taut_status status = join(&joining, passed_over, &scratch);
    arena_free(&scratch);
    return status;
}
