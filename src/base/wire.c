#include "base/wire.h"

Wire wire_writing(Arena *arena) {
    return (Wire){.arena = arena, .written = {.arena = arena}};
}

Wire wire_reading(Arena *arena, const void *bytes, size_t length) {
    return (Wire){.reading = true, .arena = arena, .unread = {bytes, length}};
}

Wire wire_copying(Arena *arena) {
    return (Wire){.copying = true, .arena = arena};
}

void wire_bytes(Wire *wire, void *bytes, size_t length) {
    if (length == 0 || wire->copying)
        return;
    if (!wire->reading) {
        buffer_append(&wire->written, bytes, length);
        wire->failed |= wire->arena->failed;
    } else if (wire->failed || length > wire->unread.length) {
        memset(bytes, 0, length);
        wire->failed = true;
    } else {
        memcpy(bytes, wire->unread.bytes, length);
        wire->unread = (Text){wire->unread.bytes + length, wire->unread.length - length};
    }
}

bool wire_new(Wire *wire, void *items_pointer, size_t count, size_t size) {
    if (!wire->reading && !wire->copying)
        return !wire->failed;
    void *items = NULL;
    if (wire->copying) {
        memcpy(&items, items_pointer, sizeof items);
        items = arena_copy(wire->arena, items, count, size);
    } else if (!wire->failed) {
        items = arena_zeroed(wire->arena, count, size);
    }
    memcpy(items_pointer, &items, sizeof items);
    wire->failed |= !items;
    return !wire->failed;
}

void wire_array(Wire *wire, void *items_pointer, size_t count, size_t size) {
    void *items = NULL;
    if (!wire->reading)
        memcpy(&items, items_pointer, sizeof items);
    bool present = items != NULL;
    WIRE(wire, present);
    if (present && wire_new(wire, &items, count, size))
        wire_bytes(wire, items, count * size);
    if (wire->reading || wire->copying)
        memcpy(items_pointer, &items, sizeof items);
}

void wire_string(Wire *wire, const char **string) {
    uint64_t size = !wire->reading && *string ? strlen(*string) + 1 : 0;
    WIRE(wire, size);
    wire_array(wire, (void *)string, (size_t)size, 1);
}

taut_status wire_check(const Wire *wire, taut_error *error) {
    TRY(arena_check(wire->arena, error));
    if (wire->failed)
        return FAIL(error, TAUT_IO_ERROR,
                    "a message between the driver and a worker is damaged\n"
                    "check that every worker has the same version of Taut");
    return TAUT_OK;
}
