/* Debian has no WebAssembly build of utf8proc. The only text that the playground gives the library
 * is the names x and y, so these take its place: they are right for such a formula, and they trap
 * on anything that would need Unicode's tables. */
#include <ctype.h>
#include <stdlib.h>
#include <utf8proc.h>

/* The declarations are utf8proc's, whatever becomes of their parameters here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter) */

utf8proc_ssize_t utf8proc_iterate(const utf8proc_uint8_t *str, utf8proc_ssize_t strlen,
                                  utf8proc_int32_t *codepoint_ref) {
    if (strlen != 0 && !isascii(*str))
        abort();
    *codepoint_ref = strlen != 0 ? *str : -1;
    return strlen != 0;
}

/* The length of the character that a byte starts. */
const utf8proc_int8_t utf8proc_utf8class[256] = {[0 ... 127] = 1};

/* The library asks only whether a character is a letter, a digit or a space. */
utf8proc_category_t utf8proc_category(utf8proc_int32_t codepoint) {
    if (isalpha(codepoint))
        return isupper(codepoint) ? UTF8PROC_CATEGORY_LU : UTF8PROC_CATEGORY_LL;
    if (isdigit(codepoint))
        return UTF8PROC_CATEGORY_ND;
    return codepoint == ' ' ? UTF8PROC_CATEGORY_ZS : UTF8PROC_CATEGORY_PO;
}

/* These serve the levels of text columns and misspelt names, of which the page has neither. */
utf8proc_ssize_t utf8proc_map(const utf8proc_uint8_t *str, utf8proc_ssize_t strlen,
                              utf8proc_uint8_t **dstptr, utf8proc_option_t options) {
    abort();
}

utf8proc_ssize_t utf8proc_map_custom(const utf8proc_uint8_t *str, utf8proc_ssize_t strlen,
                                     utf8proc_uint8_t **dstptr, utf8proc_option_t options,
                                     utf8proc_custom_func custom_func, void *custom_data) {
    abort();
}

/* NOLINTEND(misc-unused-parameters, readability-non-const-parameter) */
