#include "model/job.h"

#include "base/ascii.h"
#include "base/system.h"
#include "kernels/kernels.h"
#include "model/penalty.h"
#include "table/store.h"

/* Other tools write HC3 and LOO. What follows a colon is a column's name, which keeps its case. */
static taut_status lower_words(Job *job) {
    taut_options *options = &job->options;
    const char **words[] = {&options->loss, &options->solver, &options->penalty, &options->lambda,
                            &options->se,   &options->folds,  &options->metric};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        char *word = *words[i] ? arena_string(job->arena, *words[i]) : NULL;
        for (char *at = word; at && *at && *at != ':'; at++)
            *at = (char)(is_letter(*at) ? *at | ' ' : *at);
        *words[i] = word;
    }
    return arena_check(job->arena, job->error);
}

taut_status job_init(Job *job, taut_source *source, const taut_options *options) {
    job->options = options ? *options : (taut_options){0};
    TRY(lower_words(job));
    job->executor = (Executor){
        .source = source, .options = &job->options, .arena = job->scratch, .error = job->error};
    TRY(kernels_check(job->error));
    if (job->options.threads < 0)
        return FAIL(job->error, TAUT_BAD_USAGE, "--threads must be 1 or more");
    return settings_parse(job->scratch, &job->options, &job->settings, job->error);
}

taut_status job_build_design(Job *job, DesignSpec spec, const Design *sibling,
                             const Design **design) {
    spec.schema = job->executor.source->schema;
    spec.where = job->options.where;
    spec.series = job->options.series;
    spec.time = job->options.time ? job->options.time : first_date_column(&spec.schema);
    spec.weights = job->options.weights;
    spec.clusters_are_times = job->settings.by_time;
    spec.cluster = spec.clusters_are_times ? spec.time : job->settings.cluster;
    if (spec.clusters_are_times && !spec.time)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "--se hac goes by time, and no column holds dates\n"
                    "name the time with --time COLUMN: a year, or a column that numbers the rows");
    spec.impute = job->options.impute;
    spec.each = job->settings.each;
    if (spec.key.kind == KEY_NONE && settings_tune(&job->settings))
        spec.key = tuning_key(job);
    DesignSite site = {job->arena, sibling, job->notes};
    taut_status status = design_build(site, &spec, design, job->error);
    /* A missing column may be on another sheet, or in another of the files. */
    bool has_place = status == TAUT_BAD_DATA ||
                     (status == TAUT_BAD_FORMULA && job->executor.source->kind->place);
    return has_place ? source_locate(job->executor.source, 0, 0, job->error) : status;
}

static void free_source(void *source) {
    taut_source_free(source);
}

taut_status job_adopt_source(const Job *job, taut_source *source) {
    return arena_defer(job->scratch, free_source, source) ? TAUT_OK : FAIL_MEMORY(job->error);
}

taut_status job_fetch_rows(const Job *job, taut_source **source, const char *what) {
    const SourceKind *kind = (*source)->kind;
    if (!kind->run_scan)
        return TAUT_OK;
    if (!kind->fetch)
        return FAIL(job->error, TAUT_BAD_USAGE,
                    "%s needs the rows in one place, and this cluster cannot send them\n"
                    "set taut_cluster.read, or open the table with taut_source_from_parts",
                    what);
    taut_source *fetched = NULL;
    TRY(kind->fetch(*source, &fetched, job->error));
    TRY(job_adopt_source(job, fetched));
    *source = fetched;
    return TAUT_OK;
}

taut_status job_store_columns(Job *job, const Design *design, const char *dates) {
    taut_source *source = job->executor.source;
    size_t most = 1 + job->also_stored.count;
    for (const Design *each = design; each; each = each->sibling)
        most += each->program.request_count;
    ColumnRequest *kept = NEW_RAW(job->scratch, ColumnRequest, most);
    TRY(arena_check(job->scratch, job->error));
    size_t count = 0;
    for (const Design *each = design; each; each = each->sibling)
        for (size_t r = 0; r < each->program.request_count; r++)
            if (!each->program.requests[r].looks_back)
                kept[count++] = each->program.requests[r];
    for (size_t r = 0; r < job->also_stored.count; r++)
        kept[count++] = job->also_stored.items[r];
    if (dates) {
        size_t column = 0;
        TRY(schema_find(&source->schema, dates, &column, job->error));
        kept[count++] = (ColumnRequest){.name = dates,
                                        .column = column,
                                        .type = source->schema.columns[column].type,
                                        .form = FORM_NUMBERS};
    }
    taut_source *store = NULL;
    /* Reading a file again costs less than paging, so long arrays get the greater share. */
    size_t budget = size_min(STORE_BUDGET, memory_to_spare() / 2);
    TRY(store_new(source, &(ColumnRequests){.items = kept, .count = count}, budget, &store,
                  job->error));
    if (store)
        TRY(job_adopt_source(job, store));
    job->executor.source = store ? store : source;
    return TAUT_OK;
}
