#include "formula/lexer.h"

#include "base/ascii.h"
#include "base/decimal.h"
#include "formula/spellings.h"

#include <utf8proc.h>

static const char DIGITS[] = "0123456789";

typedef struct {
    size_t length; /* 0 if the bytes are not UTF-8 */
    utf8proc_category_t category;
} Character;

static Character character_at(const char *at) {
    utf8proc_int32_t code = 0;
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)at, (utf8proc_ssize_t)strnlen(at, 4), &code);
    if (length <= 0)
        return (Character){0, UTF8PROC_CATEGORY_CN};
    return (Character){(size_t)length, utf8proc_category(code)};
}

/* Text pasted from a document brings no-break spaces with it. */
static const char *skip_spaces(const char *at) {
    for (;;) {
        at += strspn(at, " \t\r\n");
        if ((unsigned char)*at < 0x80 || character_at(at).category != UTF8PROC_CATEGORY_ZS)
            return at;
        at += character_at(at).length;
    }
}

/* Names hold the letters, accents and digits of any script, dots and underscores. */
static const char *skip_name(const char *at) {
    for (;;) {
        Character next = character_at(at);
        bool alphanumeric =
            next.category >= UTF8PROC_CATEGORY_LU && next.category <= UTF8PROC_CATEGORY_NL;
        if (!alphanumeric && *at != '.' && *at != '_')
            return at;
        at += next.length;
    }
}

static bool starts_number(const char *at) {
    return is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]));
}

static const char *skip_number(const char *at) {
    at += strspn(at, DIGITS);
    if (*at == '.')
        at += 1 + strspn(at + 1, DIGITS);
    if (*at == 'e' || *at == 'E') {
        const char *exponent = at + 1 + (at[1] == '+' || at[1] == '-');
        if (is_digit(*exponent))
            at = exponent + strspn(exponent, DIGITS);
    }
    return at;
}

/* The length of a date such as 2025-06-02 or 2/6/2025, which must not pass for arithmetic. */
static size_t date_length(const char *at) {
    size_t first = strspn(at, DIGITS);
    char separator = at[first];
    if (separator != '-' && separator != '/')
        return 0;
    size_t second = strspn(at + first + 1, DIGITS);
    size_t length = first + 1 + second;
    if (second < 1 || second > 2 || at[length] != separator)
        return 0;
    size_t third = strspn(at + length + 1, DIGITS);
    bool is_date = (first == 4 && third >= 1 && third <= 2) || (first <= 2 && third == 4);
    return is_date ? length + 1 + third : 0;
}

bool name_is_plain(const char *name) {
    return *name && !starts_number(name) && !*skip_name(name) && strcmp(name, ".") != 0;
}

static taut_status read_number(Lexer *lexer, const char *at) {
    Text date = {at, date_length(at)};
    if (date.length)
        return FAIL_AT(lexer, at,
                       "%.*s looks like a date but would be computed as a number\n"
                       "write a date in quotes, year first, as in Date >= \"2025-06-02\"",
                       EXCERPT(date));
    const char *end = skip_number(at);
    Token *token = &lexer->token;
    *token = (Token){.kind = TOKEN_NUMBER, .source = source_between(at, skip_name(end))};
    TimeSpan span;
    if (source_end(token->source) != end && lexer->previous.kind == TOKEN_COMMA &&
        span_read(token->source, &span)) {
        token->kind = TOKEN_SPAN;
        return TAUT_OK;
    }
    if (source_end(token->source) != end)
        return FAIL_AT(lexer, at,
                       "%.*s is neither a number nor a name\n"
                       "a column whose name starts with a digit needs backticks: `%.*s`",
                       EXCERPT(token->source), EXCERPT(token->source));
    if (!decimal_read(token->source, &token->number) || !isfinite(token->number.high))
        return FAIL_AT(lexer, at, "the number %.*s is too large", EXCERPT(token->source));
    return TAUT_OK;
}

/* R's commonest escapes. Any other backslash stands for itself. */
static char *unescape(Arena *arena, Text quoted) {
    static const char ESCAPED[] = "\\\"'`nt";
    static const char MEANT[] = "\\\"'`\n\t";
    char *text = NEW(arena, char, quoted.length + 1);
    for (size_t from = 0, to = 0; text && from < quoted.length; from++, to++) {
        const char *escape =
            quoted.bytes[from] == '\\' ? strchr(ESCAPED, quoted.bytes[from + 1]) : NULL;
        text[to] = (char)(escape ? MEANT[escape - ESCAPED] : quoted.bytes[from]);
        from += escape != NULL;
    }
    return text;
}

static taut_status read_quoted(Lexer *lexer, const char *at) {
    const char *close = at + 1;
    while (*close && *close != *at)
        close += close[0] == '\\' && close[1] ? 2 : 1;
    if (!*close)
        return FAIL_AT(lexer, at, "this %c is never closed\nadd another %c after the %s", *at, *at,
                       *at == '`' ? "name" : "text");
    lexer->token = (Token){.kind = *at == '`' ? TOKEN_NAME : TOKEN_STRING,
                           .source = source_between(at, close + 1),
                           .text = unescape(lexer->arena, source_between(at + 1, close))};
    return arena_check(lexer->arena, lexer->error);
}

static taut_status read_name(Lexer *lexer, Text name) {
    lexer->token = (Token){.kind = text_equal(name, text_of(".")) ? TOKEN_DOT : TOKEN_NAME,
                           .source = name,
                           .text = arena_text(lexer->arena, name)};
    return arena_check(lexer->arena, lexer->error);
}

static taut_status refuse_character(const Lexer *lexer, const char *at) {
    Character stray = character_at(at);
    const char *hint = hint_for_symbol(at);
    if (stray.category == UTF8PROC_CATEGORY_PI || stray.category == UTF8PROC_CATEGORY_PF)
        hint = "type straight quotes (\") around text, and backticks (`) around a column's name";
    return FAIL_AT(lexer, at, "%.*s has no meaning here\n%s", (int)stray.length, at, hint);
}

static taut_status read_symbol(Lexer *lexer, const char *at) {
    static const char PUNCTUATION[] = "!(),~=";
    static const TokenKind KINDS[] = {TOKEN_NOT,   TOKEN_OPEN,  TOKEN_CLOSE,
                                      TOKEN_COMMA, TOKEN_TILDE, TOKEN_ASSIGN};
    const Operator *binary = operator_starting(at);
    const char *punctuation = strchr(PUNCTUATION, *at);
    if (binary)
        lexer->token = (Token){
            .kind = TOKEN_OPERATOR, .source = {at, strlen(binary->symbol)}, .binary = binary};
    else if (punctuation)
        lexer->token = (Token){.kind = KINDS[punctuation - PUNCTUATION], .source = {at, 1}};
    else
        return refuse_character(lexer, at);
    return TAUT_OK;
}

taut_status lexer_advance(Lexer *lexer) {
    lexer->previous = lexer->token;
    const char *at = skip_spaces(source_end(lexer->token.source));
    if (!*at) {
        lexer->token = (Token){.kind = TOKEN_END, .source = {at, 0}};
        return TAUT_OK;
    }
    if (starts_number(at))
        return read_number(lexer, at);
    if (*at == '"' || *at == '\'' || *at == '`')
        return read_quoted(lexer, at);
    Text name = source_between(at, skip_name(at));
    return name.length ? read_name(lexer, name) : read_symbol(lexer, at);
}

taut_status lexer_start(Lexer *lexer, Arena *arena, const char *subject, const char *text,
                        taut_error *error) {
    const char *copy = arena_string(arena, text ? text : "");
    if (!copy)
        return FAIL_MEMORY(error);
    for (const char *at = copy; *at; at += character_at(at).length)
        if (!character_at(at).length)
            return FAIL(error, TAUT_BAD_FORMULA, "%s is not UTF-8 text", subject);
    *lexer = (Lexer){.arena = arena,
                     .error = error,
                     .subject = subject,
                     .text = copy,
                     .token.source = {copy, 0}};
    return lexer_advance(lexer);
}

void lexer_locate(const Lexer *lexer, const char *at) {
    enum { BYTES_BEFORE = 50, BYTES_SHOWN = 80 };
    size_t position = 1;
    for (const char *byte = lexer->text; byte < at; byte++)
        position += !continues_character(*byte);

    const char *start = lexer->text;
    if (strlen(start) > BYTES_SHOWN && at - start > BYTES_BEFORE)
        start = at - BYTES_BEFORE;
    while (continues_character(*start))
        start++;
    Text shown = text_clip(text_of(start), BYTES_SHOWN);
    error_prefix(lexer->error, "%s '%s%.*s%s', character %zu: ", lexer->subject,
                 start > lexer->text ? "..." : "", TEXT_ARGS(shown),
                 *source_end(shown) ? "..." : "", position);
}
