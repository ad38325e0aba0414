#include "faults/failing.h"

#include <errno.h>
#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

static Shortage current;
static bool active;
static atomic_int_fast64_t requests;

void shortage_begin(Shortage shortage) {
    json_set_alloc_funcs(malloc, free); /* our malloc, which is the wrapped one */
    current = shortage;
    requests = 0;
    active = true;
}

bool shortage_end(void) {
    active = false;
    return requests > current.first;
}

static bool refuses(Resource resource) {
    if (!active || resource != current.resource)
        return false;
    int64_t number = requests++;
    if (number < current.first || (number > current.first && !current.lasting))
        return false;
    errno = ENOMEM;
    return true;
}

typedef void *Allocate(size_t size);
typedef void *AllocateZeroed(size_t count, size_t size);
typedef void *Reallocate(void *memory, size_t size);
typedef int StartThread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                        void *argument);

Allocate __real_malloc, __wrap_malloc;
AllocateZeroed __real_calloc, __wrap_calloc;
Reallocate __real_realloc, __wrap_realloc;
StartThread __real_pthread_create, __wrap_pthread_create;

void *__wrap_malloc(size_t size) {
    return refuses(ALLOCATION) ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return refuses(ALLOCATION) ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    return refuses(ALLOCATION) ? NULL : __real_realloc(memory, size);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
    return refuses(THREAD_START) ? EAGAIN
                                 : __real_pthread_create(thread, attributes, run, argument);
}
