/* on_kernel_set PROGRAM...: runs a test, or skips it if this CPU lacks the set in TAUT_KERNEL. */
#include "kernels/kernels.h"

#include <stdio.h>
#include <unistd.h>

int main(int count, char **arguments) {
    enum { SKIPPED = 77 };
    taut_error error;
    if (count < 2)
        return 2;
    if (kernels_check(&error) != TAUT_OK) {
        puts(error.message);
        return SKIPPED;
    }
    execvp(arguments[1], arguments + 1);
    perror(arguments[1]);
    return 1;
}
