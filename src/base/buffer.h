/* Bytes that grow at the end, inside an arena: `Buffer out = {.arena = arena};`. When memory runs
 * out, appending does nothing and the arena remembers, so one arena_check at the end is enough. */
#pragma once

#include "base/arena.h"

typedef struct {
    Arena *arena;
    char *bytes;
    size_t length, capacity;
} Buffer;

/* Room for `more` bytes at the end, or NULL. The caller adds what it used to `length`. */
char *buffer_room(Buffer *buffer, size_t more);

void buffer_append(Buffer *buffer, const void *bytes, size_t length);
void buffer_add(Buffer *buffer, const char *string);
void buffer_print(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* The contents so far, terminated. Never NULL. */
const char *buffer_string(Buffer *buffer);

/* "a, b, c and 4 more", for messages. Set the first three fields. */
typedef struct {
    Buffer text;
    const char *separator; /* ", " or, between items that hold commas, "; " */
    size_t most;           /* items to show */
    size_t count;
} Listing;

void listing_add(Listing *listing, const char *format, ...) PRINTF_LIKE(2);

/* Call it once. `more` is what follows the count of those not shown: "more", "more pairs". */
const char *listing_end(Listing *listing, const char *more);
