#include "scan/plan.h"

/* So that a thread can start another task while its last waits to be merged. */
enum { TASKS_PER_THREAD = 2 };

enum { CURSORS_BUDGET = 192 << 20 };

static size_t clamp(size_t value, size_t least, size_t most) {
    return size_max(size_min(value, most), least);
}

/* Of the widest view. */
static size_t count_columns(const CombinedScan *scan, bool with_blocks) {
    size_t most = 0;
    for (size_t v = 0; v < scan->view_count; v++) {
        const Design *design = scan->views[v].view.design;
        if (design)
            most = size_max(most, design->value_count + (with_blocks ? design->block_count : 0));
    }
    return most;
}

/* How many sets of states could be cleared and merged in the time that the rows take. */
static double work_in_states(const CombinedScan *scan) {
    /* Nanoseconds, roughly. Only their ratios matter. */
    const double a_unit = 500e3;
    const double a_product = 0.02;
    const double a_state_byte = 0.2;
    double width = (double)count_columns(scan, false);
    double work = (double)scan->source->unit_count * a_unit +
                  (double)scan->source->row_estimate * width * width * a_product;
    return work / ((double)(scan->needs.state_bytes + 1) * a_state_byte);
}

/* Short tasks keep every thread busy to the end, but each must clear and merge a set of states. A
 * long scan has as many tasks as keep that to a small share of its time. A short scan with t tasks,
 * and threads for all, takes work / t for the rows and t for the merges, which come one at a time.
 * That is least when t is the square root of the work. */
static size_t count_tasks(const CombinedScan *scan) {
    enum { PLENTY = 96, USUAL_UNITS = 8, WORK_FOR_EACH_STATE = 64, ROUND = 16 };
    size_t units = scan->source->unit_count;
    if (scan->needs.state_grows)
        return units;
    size_t usual = units / clamp(units / PLENTY, 1, USUAL_UNITS);
    double work = work_in_states(scan);
    double affordable = fmax(fmax(work / WORK_FOR_EACH_STATE, sqrt(work)), 1);
    if (affordable >= (double)usual)
        return usual;
    /* A few long tasks should come out even among the usual numbers of threads. */
    return affordable < ROUND ? (size_t)1 << ilogb(affordable) : (size_t)affordable / ROUND * ROUND;
}

/* A model of up to a hundred columns is promised 64 MiB in all, even if that leaves threads idle.
 * Two to four tasks are allowed beyond it, since many folds or levels should not cost all
 * parallelism. */
static size_t tasks_that_fit(const CombinedScan *scan) {
    enum { NARROW_COLUMNS = 104, NARROW_BUDGET = 28 << 20, WIDE_BUDGET = 1 << 30 };
    enum { READING_BYTES = 320 << 10 }; /* the rest of what the thread that fills a task takes */
    size_t columns = count_columns(scan, true);
    size_t batch_bytes = columns * BATCH_ROWS * sizeof(double) * (scan->needs.precise ? 2 : 1);
    size_t bytes = scan->needs.state_bytes + batch_bytes + READING_BYTES;
    size_t most = WIDE_BUDGET / bytes;
    size_t least = clamp(2 * (size_t)NARROW_BUDGET / bytes, 2, 4);
    return columns <= NARROW_COLUMNS ? size_min(size_max(NARROW_BUDGET / bytes, least), most)
                                     : most;
}

TaskPlan plan_tasks(const CombinedScan *scan, const Team *team) {
    TaskPlan plan = {.tasks = count_tasks(scan), .most_in_flight = 1, .threads = 1};
    size_t wanted = plan.tasks > 1 ? team_size(team) : 1;
    if (wanted > 1) {
        plan.most_in_flight =
            clamp(tasks_that_fit(scan), 1, size_min(TASKS_PER_THREAD * wanted, plan.tasks));
        size_t columns = size_max(scan->requests.count, scan->source->cursor_columns);
        size_t cursor_bytes = columns * scan->source->cursor_column_bytes;
        plan.threads =
            clamp(CURSORS_BUDGET / (cursor_bytes + 1), 1, size_min(wanted, plan.most_in_flight));
    }
    return plan;
}
