#include "api/formats/number_cell.h"

#include "api/formats/decimal.h"

#define LONGEST_GROUPED 64

static bool is_word(Cell cell, const char *word)
{
    return cell.length == strlen(word) && g_ascii_strncasecmp(cell.text, word, cell.length) == 0;
}

/* The length of the thousands separator at `at`, or 0. */
static size_t separator_length(const char *at, const char *end, char decimal_sign)
{
    static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; *at != decimal_sign && i < G_N_ELEMENTS(separators); i++) {
        size_t length = strlen(separators[i]);
        if ((size_t)(end - at) >= length && memcmp(at, separators[i], length) == 0)
            return length;
    }
    return 0;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && g_ascii_isdigit(*at))
        at++;
    return at;
}

static bool parse_grouped(Cell cell, char decimal_sign, double *value)
{
    static const char minus_sign[] = "\u2212";
    char plain[LONGEST_GROUPED], *to = plain;
    const char *at = cell.text, *end = at + cell.length;
    if (cell.length > strlen(minus_sign) && memcmp(at, minus_sign, strlen(minus_sign)) == 0) {
        *to++ = '-';
        at += strlen(minus_sign);
    } else if (*at == '-' || *at == '+') {
        *to++ = *at++;
    }
    const char *stop = skip_digits(at, end);
    bool may_group = stop > at && stop - at <= 3 && *at != '0';
    to = mempcpy(to, at, (size_t)(stop - at));
    for (size_t length; may_group && stop < end && (length = separator_length(stop, end, decimal_sign));) {
        at = stop + length;
        stop = skip_digits(at, end);
        if (stop - at != 3)
            return false;
        to = mempcpy(to, at, 3);
    }
    if (stop < end && *stop == decimal_sign) {
        *to++ = '.';
        stop++;
    } else if (stop < end && *stop != 'e' && *stop != 'E') {
        return false;
    }
    to = mempcpy(to, stop, (size_t)(end - stop));
    return decimal_parse(plain, (size_t)(to - plain), value);
}

bool number_cell_parse(Cell cell, char decimal_sign, double *value)
{
    if (cell.type == CELL_VECTOR || cell.length == 0)
        return false;
    if ((cell.type == CELL_NUMBER || decimal_sign == '.') && decimal_parse(cell.text, cell.length, value))
        return true;
    *value = is_word(cell, "true");
    return *value || is_word(cell, "false") ||
           (cell.length < LONGEST_GROUPED && parse_grouped(cell, decimal_sign, value));
}

bool number_cell_resembles(Cell cell)
{
    static const char *const words[] = {"inf", "-inf", "+inf", "infinity", "-infinity", "+infinity"};
    if (cell.type != CELL_TEXT)
        return true;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (is_word(cell, words[i]))
            return true;
    const char *at = cell.text, *end = at + cell.length;
    size_t letters = 0, capitals = 0, dots = 0;
    for (; at < end && !g_ascii_isdigit(*at); at = g_utf8_next_char(at)) {
        letters += g_unichar_isalpha(g_utf8_get_char(at));
        capitals += g_ascii_isupper(*at);
    }
    size_t before = (size_t)(at - cell.text);
    bool is_currency = letters == capitals &&
                       ((letters == 3 && before == 4 && at[-1] == ' ') || memchr(cell.text, '$', before));
    if (at == end || before > 6 || (letters && !is_currency))
        return false;
    for (size_t length; at < end && (length = g_ascii_isdigit(*at) ? 1 : separator_length(at, end, 0));
         at += length)
        dots += *at == '.';
    /* Dates, times, ranges and addresses go on with more digits. */
    for (const char *rest = at; rest < end; rest++)
        if (g_ascii_isdigit(*rest))
            return false;
    return end - at <= 7 && dots < 2;
}
