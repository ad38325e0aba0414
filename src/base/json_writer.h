/* Writing JSON as it is made, with no checks along the way: the first failure is remembered.
 * Numbers get the fewest digits that read back the same, which Jansson cannot give them. */
#pragma once

#include "base/buffer.h"

/* Set the first three fields and leave the rest zeroed. */
typedef struct {
    Buffer pending;
    taut_writer writer;
    taut_error *error;

    taut_status status;
    int depth;
    int inline_from; /* the depth from which items share a line, or 0 */
    bool after_item;
} JsonWriter;

typedef enum { ON_ONE_LINE, LINE_BY_LINE } JsonLayout;

/* `key` is NULL within an array, and is written as it is. `bracket` is one of { [ or } ]. */
void write_open(JsonWriter *json, const char *key, char bracket, JsonLayout layout);
void write_close(JsonWriter *json, char bracket);

/* The statement that follows writes the members of an object, or of each of `count` objects in an
 * array. It must not return or break out. */
#define JSON_OBJECT(json, key) JSON_WITHIN(json, key, '{', '}', JSON_FLAG(object, __LINE__))
#define JSON_OBJECTS(json, key, i, count)                                                          \
    JSON_WITHIN(json, key, '[', ']', JSON_FLAG(array, __LINE__))                                   \
    for (size_t i = 0; (i) < (count); (i)++)                                                       \
        JSON_OBJECT (json, NULL)

#define JSON_WITHIN(json, key, opening, closing, open)                                             \
    for (bool open = (write_open(json, key, opening, LINE_BY_LINE), true); open;                   \
         write_close(json, closing), (open) = false)
#define JSON_FLAG(kind, line) JSON_JOINED(kind, line)
#define JSON_JOINED(kind, line) in_##kind##_##line

void write_null(JsonWriter *json, const char *key);
void write_number(JsonWriter *json, const char *key, double value); /* null unless it is finite */
void write_count(JsonWriter *json, const char *key, int64_t count);
void write_flag(JsonWriter *json, const char *key, bool flag);
void write_text(JsonWriter *json, const char *key, Text text); /* which is UTF-8 */

taut_status write_finish(JsonWriter *json);
