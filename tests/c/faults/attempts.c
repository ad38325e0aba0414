#include "faults/attempts.h"

#include "csv/reading.h"
#include "faults/failing.h"

#include <stdlib.h>
#include <unistd.h>

static int lowest_free_descriptor(void) {
    int fd = dup(STDERR_FILENO);
    close(fd);
    return fd;
}

/* Returns whether the action got as far as the shortage. */
static bool attempt(Action action, Shortage shortage, Digest usual) {
    if (action.reset)
        action.reset(action.context);
    int descriptor = lowest_free_descriptor();
    Digest digest = 0;
    taut_error error = {0};
    shortage_begin(shortage);
    taut_status status = action.run(action.context, &digest, &error);
    bool reached = shortage_end();
    bool refused = reached && status == TAUT_NO_MEMORY && error.status == status;
    if (status ? !refused : digest != usual)
        fail_msg("without allocation %lld: %s", (long long)shortage.first,
                 status ? error.message : "the answer differs");
    assert_int_equal(lowest_free_descriptor(), descriptor);
    return reached;
}

/* A bootstrap makes the same allocations for each of its samples, so late ones are thinned out. */
static int64_t allocation_after(int64_t number) {
    enum { ALL_TRIED = 4000 };
    return number + (number < ALL_TRIED ? 1 : number / 16);
}

void fail_each_allocation(Action action) {
    Digest usual = 0;
    taut_error error;
    assert_ok(action.run(action.context, &usual, &error), error);
    int skip = getenv("TAUT_EVERY_ALLOCATION") ? 0 : action.skip;
    Shortage shortage = {ALLOCATION, 0, action.lasting};
    while (attempt(action, shortage, usual))
        shortage.first = allocation_after(shortage.first) + skip;
    assert_true(shortage.first > 0);
}
