#include "model/kept.h"

#include "csv/write.h"

taut_status kept_start(const Job *job, const taut_source *source, Kept *kept) {
    *kept = (Kept){.source = source,
                   .items = NEW(job->scratch, ColumnRequest, source->schema.count),
                   .has = NEW(job->scratch, bool, source->schema.count)};
    return arena_check(job->scratch, job->error);
}

static void add_column(Kept *kept, size_t column) {
    const ColumnInfo *info = &kept->source->schema.columns[column];
    if (!kept->has[column])
        kept->items[kept->count++] = (ColumnRequest){
            .name = info->name, .column = column, .type = info->type, .form = FORM_CELLS};
    kept->has[column] = true;
}

taut_status kept_add(const Job *job, Kept *kept, const char *name) {
    size_t column = 0;
    if (!name)
        return TAUT_OK;
    if (schema_find(&kept->source->schema, name, &column, job->error) != TAUT_OK)
        return source_locate(kept->source, 0, 0, job->error);
    add_column(kept, column);
    return TAUT_OK;
}

taut_status kept_add_list(const Job *job, Kept *kept, const char *names) {
    if (!names)
        return TAUT_OK;
    for (Text rest = text_of(names), name; text_split(&rest, ',', &name);)
        TRY(kept_add(job, kept, arena_text(job->scratch, name)));
    return arena_check(job->scratch, job->error);
}

taut_status kept_add_asked(const Job *job, Kept *kept) {
    const char *names = job->options.keep;
    if (!names || strcmp(names, "all") != 0)
        return kept_add_list(job, kept, names);
    for (size_t column = 0; column < kept->source->schema.count; column++)
        add_column(kept, column);
    return TAUT_OK;
}

void kept_write_names(const Job *job, const Kept *kept, const char *const *taken, Buffer *header) {
    for (size_t k = 0; k < kept->count; k++) {
        const char *name = kept->items[k].name;
        const char *const *same = taken;
        while (*same && strcmp(*same, name) != 0)
            same++;
        if (*same)
            buffer_print(header, "%s_kept,", name);
        else
            csv_add_name(header, name, job->options.verbatim);
    }
}
