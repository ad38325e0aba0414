/* Building JSON with no checks along the way. Jansson refuses additions to NULL, so after a failure
 * all goes on harmlessly, and the arena remembers. */
#pragma once

#include "base/buffer.h"

#include <jansson.h>

/* An object or array being filled. */
typedef struct {
    json_t *json;
    Arena *arena;
} Node;

/* An empty object, for tree_finish to write out and free. */
Node tree_new(Arena *arena);
void tree_finish(Node root, Buffer *out);

/* With no key, each appends to an array. */
Node put_object(Node parent, const char *key);
Node put_array(Node parent, const char *key);
void put_null(Node parent, const char *key);
void put_number(Node parent, const char *key, double value); /* null unless it is finite */
void put_count(Node parent, const char *key, int64_t count);
void put_flag(Node parent, const char *key, bool flag);
void put_text(Node parent, const char *key, const char *text); /* nothing if it is NULL */
