#include "csv/derived.h"

static taut_status prepare(taut_source *source, const ColumnRequests *requests, taut_error *error) {
    const DerivedSource *derived = (DerivedSource *)source;
    for (size_t i = 0; i < requests->count; i++) {
        const taut_error *fault = derived->faults[requests->items[i].column];
        if (fault && !requests->items[i].tolerant) {
            *error = *fault;
            return fault->status;
        }
    }
    return csv_kind.prepare(source, requests, error);
}

static taut_status state_origin(DerivedSource *derived, taut_error *error) {
    taut_source *source = &derived->csv.source;
    if (source->fact_count && source->facts[0].name == derived->origin.name)
        return TAUT_OK;
    SourceFact *facts = NEW(&source->arena, SourceFact, source->fact_count + 1);
    TRY(arena_check(&source->arena, error));
    size_t count = 0;
    facts[count++] = derived->origin;
    for (size_t i = 0; i < source->fact_count; i++) {
        const char *name = source->facts[i].name;
        if (strcmp(name, "encoding") != 0 &&
            strcmp(name, derived->csv.tidy ? "header" : "decimal mark") != 0)
            facts[count++] = source->facts[i];
    }
    source->facts = facts;
    source->fact_count = count;
    return TAUT_OK;
}

static taut_status conclude(taut_source *source, const ColumnRequests *requests,
                            taut_error *error) {
    TRY(csv_kind.conclude(source, requests, error));
    return state_origin((DerivedSource *)source, error);
}

void notes_add_copy(Notes *notes, taut_note note) {
    note.message = arena_string(notes->arena, note.message);
    if (note.message && RESERVE(notes->arena, notes->items, notes->capacity, notes->count + 1))
        notes->items[notes->count++] = note;
}

static void add_notes(const taut_source *source, Notes *notes) {
    const Notes *own = &((const DerivedSource *)source)->notes;
    for (size_t i = 0; i < own->count; i++)
        notes_add_copy(notes, own->items[i]);
    csv_kind.add_notes(source, notes);
}

DerivedSource *derived_new(const char *name, size_t size) {
    DerivedSource *derived = (DerivedSource *)source_new(NULL, size);
    if (!derived)
        return NULL;
    taut_source *source = &derived->csv.source;
    derived->kind = csv_kind;
    derived->kind.prepare = prepare;
    derived->kind.conclude = conclude;
    derived->kind.add_notes = add_notes;
    derived->notes.arena = &source->arena;
    source->kind = &derived->kind;
    source->name = arena_string(&source->arena, name);
    return derived;
}

taut_status derived_open(DerivedSource *derived, Input text, const taut_options *options,
                         taut_error *error) {
    taut_source *source = &derived->csv.source;
    TRY(csv_open(&derived->csv, text, options, error));
    derived->faults = NEW(&source->arena, const taut_error *, source->schema.count);
    return state_origin(derived, error);
}

void derived_refuse_column(DerivedSource *derived, size_t column, const taut_error *fault) {
    if (!derived->faults[column])
        derived->faults[column] = NEW_COPY(&derived->csv.source.arena, taut_error, fault, 1);
}

const taut_error *derived_fault(const taut_source *source, size_t column) {
    return source->kind->prepare == prepare ? ((const DerivedSource *)source)->faults[column]
                                            : NULL;
}

void swap_decimal_marks(Buffer *text, size_t start) {
    for (size_t i = start; i < text->length; i++)
        if (text->bytes[i] == '.' || text->bytes[i] == ',')
            text->bytes[i] ^= '.' ^ ',';
}
