#include "base/buffer.h"

char *buffer_room(Buffer *buffer, size_t more) {
    enum { LEAST_CAPACITY = 48 };
    /* One byte is kept spare for buffer_string's terminator. */
    size_t needed = buffer->length + more + 1;
    if (needed > buffer->capacity) {
        size_t capacity = buffer->capacity ? 2 * buffer->capacity : LEAST_CAPACITY;
        capacity = size_max(capacity, needed);
        char *bytes = NEW_RAW(buffer->arena, char, capacity);
        if (!bytes)
            return NULL;
        buffer->bytes = buffer->length ? memcpy(bytes, buffer->bytes, buffer->length) : bytes;
        buffer->capacity = capacity;
    }
    return buffer->bytes + buffer->length;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t length) {
    char *room = length ? buffer_room(buffer, length) : NULL;
    if (room) {
        memcpy(room, bytes, length);
        buffer->length += length;
    }
}

void buffer_add(Buffer *buffer, const char *string) {
    buffer_append(buffer, string, strlen(string));
}

void buffer_print(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)vprint_to(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = buffer_room(buffer, length);
    if (!room)
        return;
    va_start(arguments, format);
    vprint_to(room, length + 1, format, arguments);
    va_end(arguments);
    buffer->length += length;
}

const char *buffer_string(Buffer *buffer) {
    if (!buffer->bytes)
        return "";
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes;
}

void listing_add(Listing *listing, const char *format, ...) {
    if (listing->count++ >= listing->most)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *item = arena_vprint(listing->text.arena, format, arguments);
    va_end(arguments);
    buffer_print(&listing->text, "%s%s", listing->count > 1 ? listing->separator : "",
                 item ? item : "");
}

const char *listing_end(Listing *listing, const char *more) {
    if (listing->count > listing->most)
        buffer_print(&listing->text, "%sand %zu %s",
                     listing->separator[0] == ',' ? " " : listing->separator,
                     listing->count - listing->most, more);
    return buffer_string(&listing->text);
}
