#include "report/json_tree.h"

#include "base/decimal.h"
#include "report/escape.h"

Node tree_new(Arena *arena) {
    return (Node){json_object(), arena};
}

static Node put(Node parent, const char *key, json_t *value) {
    bool failed = key ? json_object_set_new(parent.json, key, value)
                      : json_array_append_new(parent.json, value);
    parent.arena->failed |= failed;
    return (Node){failed ? NULL : value, parent.arena};
}

Node put_object(Node parent, const char *key) {
    return put(parent, key, json_object());
}

Node put_array(Node parent, const char *key) {
    return put(parent, key, json_array());
}

void put_null(Node parent, const char *key) {
    put(parent, key, json_null());
}

void put_number(Node parent, const char *key, double value) {
    put(parent, key, isfinite(value) ? json_real(value) : json_null());
}

void put_count(Node parent, const char *key, int64_t count) {
    put(parent, key, json_integer(count));
}

void put_flag(Node parent, const char *key, bool flag) {
    put(parent, key, json_boolean(flag));
}

void put_text(Node parent, const char *key, const char *text) {
    if (!text)
        return;
    Buffer valid = {.arena = parent.arena};
    add_escaped(&valid, text, FOR_JSON);
    put(parent, key, json_string(buffer_string(&valid)));
}

static int append_json(const char *bytes, size_t length, void *out) {
    buffer_append(out, bytes, length);
    return 0;
}

/* A whole string, a whole number without its sign, or a run of what lies between them. */
static Text next_token(const char *json) {
    if (*json >= '0' && *json <= '9')
        return (Text){json, strspn(json, "0123456789.e+-")};
    if (*json != '"')
        return (Text){json, strcspn(json, "0123456789\"")};
    size_t end = 1;
    while (json[end] != '"')
        end += json[end] == '\\' ? 2 : 1;
    return (Text){json, end + 1};
}

/* Jansson gives a real 17 digits, so that 0.95 comes out as 0.94999999999999996. */
static void add_with_shortest_reals(Buffer *out, const char *json) {
    while (*json) {
        Text token = next_token(json);
        json += token.length;
        Dd real;
        if (memchr(token.bytes, '.', token.length) && decimal_read(token, &real)) {
            char digits[DECIMAL_CAPACITY];
            decimal_write(real.high, digits);
            buffer_add(out, digits);
            buffer_add(out, strpbrk(digits, ".e") ? "" : ".0");
        } else {
            buffer_append(out, token.bytes, token.length);
        }
    }
}

void tree_finish(Node root, Buffer *out) {
    Buffer dump = {.arena = out->arena};
    if (json_dump_callback(root.json, append_json, &dump, JSON_INDENT(2)) != 0)
        out->arena->failed = true;
    if (!out->arena->failed)
        add_with_shortest_reals(out, buffer_string(&dump));
    buffer_add(out, "\n");
    json_decref(root.json);
}
