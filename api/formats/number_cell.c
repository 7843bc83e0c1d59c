#include "api/formats/number_cell.h"

#include "api/formats/decimal.h"
#include "api/formats/number_unit.h"

#define LONGEST_GROUPED 64
#define FULL_WIDTH 0xfee0 /* from an ASCII character to its wide form */

static bool is_word(Cell cell, const char *word)
{
    return cell.length == strlen(word) && g_ascii_strncasecmp(cell.text, word, cell.length) == 0;
}

/* The length of the thousands separator at `at`, or 0. */
static size_t separator_length(const char *at, const char *end, char decimal_sign)
{
    static const char *const separators[] = {",",      ".",      " ",      "'",      "\u00a0",
                                             "\u202f", "\u2019", "\u2009", "\u2007", "\u02bc"};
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

/* Copies the digits before the decimal sign, and moves past them. NULL if their groups are of odd sizes. */
static char *copy_whole_part(const char **from, const char *end, char decimal_sign, char *to)
{
    const char *at = *from, *stop = skip_digits(at, end), *separator = stop;
    size_t leading = (size_t)(stop - at), size = 3, inner = 0;
    bool may_group = leading && leading <= 3 && *at != '0' && stop < end;
    size_t length = may_group ? separator_length(stop, end, decimal_sign) : 0;
    to = mempcpy(to, at, leading);
    while (length && (size_t)(end - stop) >= length && memcmp(stop, separator, length) == 0) {
        /* All groups but the last have one size: three, or two as in 12,34,567. */
        if (stop > separator && !inner)
            inner = size;
        if (inner && (size != inner || inner < MAX(leading, 2) || inner > 3))
            return NULL;
        at = stop + length;
        stop = skip_digits(at, end);
        size = (size_t)(stop - at);
        to = mempcpy(to, at, size);
    }
    *from = stop;
    return size == 3 ? to : NULL;
}

static bool parse_grouped(Cell cell, char decimal_sign, double *value)
{
    char plain[LONGEST_GROUPED];
    const char *at = cell.text, *end = at + cell.length;
    char *to = cell.length < LONGEST_GROUPED ? copy_whole_part(&at, end, decimal_sign, plain) : NULL;
    if (!to)
        return false;
    if (at < end && *at == decimal_sign) {
        *to++ = '.';
        at++;
    } else if (at < end && *at != 'e' && *at != 'E') {
        return false;
    }
    to = mempcpy(to, at, (size_t)(end - at));
    return decimal_parse(plain, (size_t)(to - plain), value);
}

/* Digits of another script, such as the full-width ones of Japanese. One with a leading zero stays a code. */
static bool parse_other_digits(Cell cell, char decimal_sign, double *value)
{
    char plain[LONGEST_GROUPED] = "";
    size_t length = 0;
    for (const char *at = cell.text; at < cell.text + cell.length; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isdigit(character))
            character = '0' + (gunichar)g_unichar_digit_value(character);
        else if (character >= FULL_WIDTH + ',' && character <= FULL_WIDTH + '.')
            character -= FULL_WIDTH;
        if (character > 127)
            return false;
        plain[length++] = (char)character;
    }
    size_t minus = length && plain[0] == '-';
    if ((length > 1 && plain[0] == '0' && g_ascii_isdigit(plain[1])) ||
        !parse_grouped((Cell){.text = plain + minus, .length = length - minus}, decimal_sign, value))
        return false;
    *value = minus ? -*value : *value;
    return true;
}

bool number_cell_read(Cell cell, char decimal_sign, double *value, Cell *unit)
{
    *unit = (Cell){.text = "", .type = CELL_TEXT};
    if (cell.type == CELL_VECTOR || cell.length == 0)
        return false;
    if ((cell.type == CELL_NUMBER || decimal_sign == '.') && decimal_parse(cell.text, cell.length, value))
        return true;
    if (g_ascii_isdigit(cell.text[0]) && parse_grouped(cell, decimal_sign, value))
        return true;
    *value = is_word(cell, "true");
    if (*value || is_word(cell, "false"))
        return true;
    Amount amount;
    if (cell.length >= LONGEST_GROUPED)
        return false;
    if (!amount_split(cell, &amount))
        return !g_ascii_isalpha(cell.text[0]) && parse_other_digits(cell, decimal_sign, value);
    if (amount.digits.length && !parse_grouped(amount.digits, decimal_sign, value))
        return false;
    *value = amount.is_negative ? -*value : *value;
    *unit = amount.unit;
    return true;
}

bool number_cell_parse(Cell cell, char decimal_sign, double *value)
{
    Cell unit;
    return number_cell_read(cell, decimal_sign, value, &unit);
}

bool number_cell_reads(Cell cell)
{
    double value;
    return number_cell_parse(cell, '.', &value) || number_cell_parse(cell, ',', &value);
}

bool number_cell_resembles(Cell cell)
{
    static const char *const words[] = {"inf", "-inf", "+inf", "infinity", "-infinity", "+infinity"};
    if (cell.type != CELL_TEXT ||
        (!is_word(cell, "true") && !is_word(cell, "false") && number_cell_reads(cell)))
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
