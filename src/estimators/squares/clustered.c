/* With s a cluster's total score, the meat is the sum of s s' (Liang and Zeger 1986).
 *
 * With two columns, it is the meat of each less that of both at once, whose rows would otherwise
 * count twice (Cameron, Gelbach and Miller 2011).
 *
 * Over time, the scores of two times that are j apart count with the weight 1 - j / (L + 1) (Newey
 * and West 1987; with repeated times, Driscoll and Kraay 1998). That is the share of the windows of
 * L + 1 times around one that hold the other too. So each position of a sliding window is a
 * cluster, and the sum is divided by L + 1. */
#include "estimators/squares/clustered.h"

enum { FEW_CLUSTERS = 30 };

/* The scores add up to 0, so a window that holds a share of the times loses about that share of the
 * variance. The default lags are far from this limit. */
enum { FEW_WINDOWS = 5 };

/* The sum of the scores in a window, with an entry for just the columns that they have. */
typedef struct {
    SparseRow sum;
    uint32_t *entries; /* for each column, its place in `sum` */
    uint32_t *scores;  /* for each column, how many have it */
} Window;

static void add_to_entry(const SparseRow *row, size_t entry, Dd value) {
    Dd sum = dd_add(sparse_value(row, entry), value);
    row->values.high[entry] = sum.high;
    row->values.low[entry] = sum.low;
}

static void window_admit(Window *window, const SparseRow *score) {
    for (size_t e = 0; e < score->count; e++) {
        size_t column = (size_t)score->columns[e];
        if (window->scores[column]++ == 0) {
            window->entries[column] = (uint32_t)window->sum.count;
            sparse_row_append(&window->sum, column, dd(0));
        }
        add_to_entry(&window->sum, window->entries[column], sparse_value(score, e));
    }
}

static void window_release(Window *window, const SparseRow *score) {
    SparseRow *sum = &window->sum;
    for (size_t e = 0; e < score->count; e++) {
        size_t entry = window->entries[score->columns[e]];
        if (--window->scores[score->columns[e]] > 0) {
            add_to_entry(sum, entry, dd_negate(sparse_value(score, e)));
            continue;
        }
        size_t last = --sum->count;
        sum->columns[entry] = sum->columns[last];
        sum->values.high[entry] = sum->values.high[last];
        sum->values.low[entry] = sum->values.low[last];
        window->entries[sum->columns[entry]] = (uint32_t)entry;
    }
}

static taut_status add_windows(ClusterReader *times, size_t lags, Sandwich *sandwich) {
    Arena *arena = sandwich->arena;
    size_t count = sandwich->bread.count;
    Window window = {sparse_row_new(arena, count), NEW(arena, uint32_t, count),
                     NEW(arena, uint32_t, count)};
    const size_t *order = rows_by_time(arena, &times->sums->dense);
    TRY(arena_check(arena, sandwich->error));
    for (size_t last = 0; last < times->count + lags; last++) {
        if (last < times->count)
            window_admit(&window, cluster_read(times, order[last]));
        TRY(sandwich_add_score(sandwich, &window.sum));
        if (last >= lags)
            window_release(&window, cluster_read(times, order[last - lags]));
    }
    return TAUT_OK;
}

static taut_status meat_of_times(const Job *job, const char *column, ClusterReader *times,
                                 Sandwich *sandwich, Inference *inference, double *correction) {
    int64_t count = (int64_t)times->count;
    int64_t lags =
        job->settings.lags >= 0 ? job->settings.lags : (int64_t)sqrt(sqrt((double)count));
    if (lags >= count)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "--se hac:%lld needs more times than lags, and the fitted rows have %s values "
                    "of %s\nplain --se hac chooses the lags",
                    (long long)lags, grouped(count).text, column);
    inference->remark = arena_print(
        job->scratch,
        "The standard errors (hac:%lld) allow for related errors up to %s %s apart, in the "
        "order of the %s values of %s.",
        (long long)lags, grouped(lags).text, plural(lags, "step", "steps"), grouped(count).text,
        column);
    if (count >= FEW_CLUSTERS && count < FEW_WINDOWS * lags)
        notes_add(job->notes, NOTE_FEW_CLUSTERS,
                  "hac:%lld spans much of the %s values of %s. With lags above a fifth of the "
                  "times, standard errors tend to be too small, and their p-values too.",
                  (long long)lags, grouped(count).text, column);
    inference->lags = lags;
    *correction /= (double)(lags + 1);
    return add_windows(times, (size_t)lags, sandwich);
}

static taut_status meat_of_clusters(const Job *job, const Design *design, ClusterReader *ways,
                                    Sandwich *sandwich, Inference *inference) {
    Buffer within = {.arena = job->scratch};
    for (size_t way = 0; way < design->cluster_count; way++)
        buffer_print(&within, "%s %s (%s clusters)", way ? " and each" : "each",
                     cluster_column(design, way), grouped((int64_t)ways[way].count).text);
    inference->remark =
        arena_print(job->scratch, "The standard errors allow for related rows within %s.",
                    buffer_string(&within));
    for (size_t way = 0; way < clustering_count(design); way++) {
        if (way == BY_BOTH)
            TRY(sandwich_turn_to_subtracting(sandwich));
        for (size_t cluster = 0; cluster < ways[way].count; cluster++)
            TRY(sandwich_add_score(sandwich, cluster_read(&ways[way], cluster)));
    }
    return TAUT_OK;
}

static void note_few(const Job *job, const char *column, size_t count, bool timed) {
    const char *noun = timed ? "times" : "clusters";
    const char *kind = timed ? "hac" : "clustered";
    if (count < 2)
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "There are no standard errors: every fitted row has the same %s, and %s "
                  "errors come from the differences between %s.",
                  column, kind, noun);
    else if (count < FEW_CLUSTERS)
        notes_add(job->notes, NOTE_FEW_CLUSTERS,
                  "%s has only %zu %s. With fewer than about %d, %s standard errors "
                  "tend to be too small, and their p-values too.",
                  column, count, noun, FEW_CLUSTERS, kind);
}

taut_status clustered_meat(const Job *job, const ClusteredScores *scores, Sandwich *sandwich,
                           Inference *inference, double *correction) {
    const Design *design = scores->design;
    bool timed = design->spec.clusters_are_times;
    ClusterReader ways[MOST_CLUSTERINGS] = {{0}};
    for (size_t way = 0; way < clustering_count(design); way++)
        TRY(cluster_reader_init(&ways[way], &scores->sums[way], scores->layout, sandwich->arena,
                                job->error));
    size_t fewest = design->cluster_count == 2 && ways[1].count < ways[0].count;
    const char *column = cluster_column(design, fewest);
    double count = (double)ways[fewest].count;
    note_few(job, column, ways[fewest].count, timed);
    inference->degrees = count - 1;
    *correction = 0;
    if (count < 2)
        return TAUT_OK;
    *correction =
        count / (count - 1) * (double)(scores->rows - 1) / (double)(scores->rows - scores->columns);
    return timed ? meat_of_times(job, column, ways, sandwich, inference, correction)
                 : meat_of_clusters(job, design, ways, sandwich, inference);
}

void withdraw_negative_variances(const Job *job, const Design *design, const Layout *layout,
                                 Inference *inference) {
    int64_t count = 0;
    const char *example = NULL;
    for (size_t j = 0; design->cluster_count == 2 && j < layout->count; j++) {
        if (inference->variances[j] < 0) {
            inference->variances[j] = NAN;
            example = layout->names[j];
            count++;
        }
    }
    if (count)
        notes_add(job->notes, NOTE_NO_STD_ERRORS,
                  "%s of the coefficients, such as %s, cannot have a standard error: clustering in "
                  "two ways gives a negative variance, as it can when clusters are few or their "
                  "rows are unrelated. Cluster by %s or by %s alone.",
                  grouped(count).text, example, cluster_column(design, 0),
                  cluster_column(design, 1));
}

static taut_status infer_with(const Job *job, const ClusteredScores *scores, const Layout *layout,
                              Sandwich *sandwich, Inference *inference) {
    TRY(sandwich_start(sandwich));
    TRY(clustered_meat(job, scores, sandwich, inference, &inference->variance));
    if (inference->variance == 0)
        return TAUT_OK;
    TRY(sandwich_finish(sandwich));
    inference->variances = NEW_COPY(job->scratch, double, sandwich->variances, layout->count);
    TRY(arena_check(job->scratch, job->error));
    withdraw_negative_variances(job, scores->design, layout, inference);
    return sandwich_covariance(sandwich, job->scratch, &inference->covariance);
}

taut_status clustered_covariance(const Job *job, const ClusteredScores *scores,
                                 const Layout *layout, Matrix bread, Inference *inference) {
    Arena scratch = {0};
    Team team = job_team(job);
    Sandwich sandwich = {.arena = &scratch,
                         .bread = inverse_of_matrix(bread),
                         .precise = bread.low != NULL,
                         .team = &team,
                         .error = job->error};
    taut_status status = infer_with(job, scores, layout, &sandwich, inference);
    arena_free(&scratch);
    return status;
}
