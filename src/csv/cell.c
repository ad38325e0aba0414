#include "csv/cell.h"

Cell cell_of(Text field) {
    const Cell plain = {.text = field};
    const char *start = field.bytes;
    const char *end = start + field.length;
    while (start < end && *start == ' ')
        start++;
    if (start == end || *start++ != '"')
        return plain;
    while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    if (end == start || *--end != '"')
        return plain;

    Cell cell = {.text = {start, (size_t)(end - start)}, .quoted = true};
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))); at += 2) {
        if (at + 1 == end || at[1] != '"')
            return plain;
        cell.escaped = true;
    }
    return cell;
}

taut_status cell_text(Cell cell, Arena *arena, Text *text, taut_error *error) {
    *text = cell.text;
    if (!cell.escaped)
        return TAUT_OK;
    char *copy = NEW_RAW(arena, char, cell.text.length);
    if (!copy)
        return FAIL_MEMORY(error);
    size_t length = 0;
    for (size_t at = 0; at < cell.text.length; at += cell.text.bytes[at] == '"' ? 2 : 1)
        copy[length++] = cell.text.bytes[at];
    *text = (Text){copy, length};
    return TAUT_OK;
}
