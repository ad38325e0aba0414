/* Serialising requests and states for another process that runs the same build of Taut.
 *
 * A wire writes, reads or copies, and the same calls do all three. So each type has one `transfer`
 * function, and they cannot drift apart. After a failure reads give zeros and NULL:
 * test `failed` before following a pointer that was read. */
#pragma once

#include "base/buffer.h"

typedef struct {
    bool reading, copying;
    bool failed;
    Arena *arena; /* holds what is written, or what is read */
    Buffer written;
    Text unread;
} Wire;

Wire wire_writing(Arena *arena);
Wire wire_reading(Arena *arena, const void *bytes, size_t length);

/* Transferring a struct then points it at copies, in `arena`, of all that it pointed to. */
Wire wire_copying(Arena *arena);

/* A variable, or a struct without pointers. */
#define WIRE(wire, value) wire_bytes(wire, &(value), sizeof(value))

/* `count` objects without pointers, which reading allocates. NULL stays NULL. */
#define WIRE_ARRAY(wire, items, count) wire_array(wire, &(items), count, sizeof *(items))

/* Allocates `count` zeroed objects when reading, for the caller to transfer one by one. Yields
 * false if the wire has failed. */
#define WIRE_NEW(wire, items, count) wire_new(wire, &(items), count, sizeof *(items))

void wire_bytes(Wire *wire, void *bytes, size_t length);
void wire_array(Wire *wire, void *items_pointer, size_t count, size_t size);
bool wire_new(Wire *wire, void *items_pointer, size_t count, size_t size);
void wire_string(Wire *wire, const char **string);

taut_status wire_check(const Wire *wire, taut_error *error);
