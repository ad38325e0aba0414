#include "scan/plan.h"

#include "base/threads.h"

/* So that a thread can start another task while its last waits to be merged. */
enum { TASKS_PER_THREAD = 2 };

static size_t clamp(size_t value, size_t least, size_t most) {
    return size_max(size_min(value, most), least);
}

/* How many sets of states could be cleared and merged in the time that the rows take. */
static double work_in_states(const Scan *scan, const taut_source *source) {
    /* Nanoseconds, roughly. Only their ratios matter. */
    const double a_unit = 500e3;
    const double a_product = 0.02;
    const double a_state_byte = 0.2;
    double width = scan->design ? (double)scan->design->value_count : 0;
    double work = (double)source->unit_count * a_unit +
                  (double)source->row_estimate * width * width * a_product;
    return work / ((double)(scan->state_bytes + 1) * a_state_byte);
}

/* Short tasks keep every thread busy to the end, but each costs a set of states. They may take a
 * small share of a long scan. In a short one, merging is serial, so that even with threads to
 * spare the best number is the square root of the work. */
static size_t count_tasks(const Scan *scan, const taut_source *source) {
    enum { PLENTY = 96, USUAL_UNITS = 8, WORK_FOR_EACH_STATE = 64, ROUND = 16 };
    size_t units = source->unit_count;
    if (scan->short_tasks)
        return units;
    size_t usual = units / clamp(units / PLENTY, 1, USUAL_UNITS);
    double work = work_in_states(scan, source);
    double affordable = fmax(fmax(work / WORK_FOR_EACH_STATE, sqrt(work)), 1);
    if (affordable >= (double)usual)
        return usual;
    /* A few long tasks should come out even among the usual numbers of threads. */
    return affordable < ROUND ? (size_t)1 << ilogb(affordable) : (size_t)affordable / ROUND * ROUND;
}

/* A model of up to a hundred columns is promised 64 MiB in all, even if that leaves threads idle.
 * Four tasks are allowed beyond it, since many folds or levels should not cost all parallelism. */
static size_t tasks_that_fit(const Scan *scan) {
    enum { NARROW_COLUMNS = 104, NARROW_BUDGET = 28 << 20, WIDE_BUDGET = 1 << 30 };
    enum { READING_BYTES = 320 << 10 }; /* the rest of what the thread that fills a task takes */
    const Design *design = scan->design;
    size_t columns = design ? design->value_count + design->block_count : 0;
    size_t batch_bytes = columns * BATCH_ROWS * sizeof(double) * (scan->precise ? 2 : 1);
    size_t bytes = scan->state_bytes + batch_bytes + READING_BYTES;
    size_t most = WIDE_BUDGET / bytes;
    return columns <= NARROW_COLUMNS ? clamp(NARROW_BUDGET / bytes, clamp(most, 1, 4), most) : most;
}

TaskPlan plan_tasks(const Scan *scan, const taut_source *source, int threads) {
    TaskPlan plan = {.tasks = count_tasks(scan, source), .most_in_flight = 1, .threads = 1};
    size_t wanted = plan.tasks > 1 ? threads_to_use(threads) : 1;
    if (wanted > 1) {
        plan.most_in_flight =
            clamp(tasks_that_fit(scan), 1, size_min(TASKS_PER_THREAD * wanted, plan.tasks));
        plan.threads = size_min(wanted, plan.most_in_flight);
    }
    return plan;
}
