/* The calls that the library makes to iconv and utf8proc, answered from the browser's own tables.
 */
#include "host.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>
#include <wchar.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* ---- iconv, to UTF-8. A converter is its encoding's name. ----------------------------------- */

iconv_t iconv_open(const char *to, const char *from) {
    bool known = strcmp(to, "UTF-8") == 0 && host_knows_encoding(from);
    char *name = known ? strdup(from) : NULL;
    errno = known ? ENOMEM : EINVAL;
    return name ? name : (iconv_t)-1;
}

size_t iconv(iconv_t converter, char **in, size_t *unread, char **out, size_t *room) {
    if (!in)
        return 0;
    size_t taken = *unread;
    size_t given = *room;
    host_decode(converter, *in, &taken, *out, &given);
    *in += taken;
    *unread -= taken;
    *out += given;
    *room -= given;
    return *unread ? (size_t)-1 : 0;
}

int iconv_close(iconv_t converter) {
    free(converter);
    return 0;
}

/* ---- utf8proc ------------------------------------------------------------------------------- */

/* The length of the character that a byte starts. */
const utf8proc_int8_t utf8proc_utf8class[256] = {
    [0 ... 0x7F] = 1, [0xC0 ... 0xDF] = 2, [0xE0 ... 0xEF] = 3, [0xF0 ... 0xF7] = 4};

/* The C library then reads and writes UTF-8, as strictly as utf8proc does. */
__attribute__((constructor)) static void choose_utf8(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
}

utf8proc_ssize_t utf8proc_iterate(const uint8_t *text, utf8proc_ssize_t length,
                                  int32_t *character) {
    *character = -1;
    if (length == 0)
        return 0;
    wchar_t wide = 0;
    int size = mbtowc(&wide, (const char *)text, length < 0 ? 4 : (size_t)length);
    if (size < 0)
        return UTF8PROC_ERROR_INVALIDUTF8;
    *character = wide;
    return size ? size : 1;
}

/* Every cell of a column of prices asks about the same sign. */
utf8proc_category_t utf8proc_category(int32_t character) {
    static uint8_t known[1 << 16];
    if ((uint32_t)character >= sizeof known)
        return (utf8proc_category_t)host_category(character);
    if (!known[character])
        known[character] = (uint8_t)host_category(character);
    return known[character];
}

int utf8proc_charwidth(int32_t character) {
    int width = wcwidth(character);
    return width < 0 ? 0 : width;
}

/* The library always asks for composed text. */
utf8proc_ssize_t utf8proc_map(const uint8_t *text, utf8proc_ssize_t length, uint8_t **mapped,
                              utf8proc_option_t options) {
    size_t size = options & UTF8PROC_NULLTERM ? strlen((const char *)text) : (size_t)length;
    for (size_t room = size;;) {
        *mapped = calloc(room + 1, 1);
        if (!*mapped)
            return UTF8PROC_ERROR_NOMEM;
        size_t needed = host_normalise(text, size, options & UTF8PROC_COMPAT,
                                       options & UTF8PROC_CASEFOLD, *mapped, room);
        if (needed <= room)
            return (utf8proc_ssize_t)needed;
        free(*mapped);
        room = needed;
    }
}

utf8proc_ssize_t utf8proc_map_custom(const uint8_t *text, utf8proc_ssize_t length, uint8_t **mapped,
                                     utf8proc_option_t options, utf8proc_custom_func change,
                                     void *context) {
    enum { LONGEST_CHARACTER = 4 };
    *mapped = NULL;
    char *changed = calloc((size_t)length + 1, LONGEST_CHARACTER);
    if (!changed)
        return UTF8PROC_ERROR_NOMEM;
    utf8proc_ssize_t size = 0;
    utf8proc_ssize_t step = 0;
    for (int32_t character; (step = utf8proc_iterate(text, length, &character)) > 0;) {
        size += wctomb(changed + size, change(character, context));
        text += step;
        length -= step;
    }
    size = step < 0 ? step : utf8proc_map((const uint8_t *)changed, size, mapped, options);
    free(changed);
    return size;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
