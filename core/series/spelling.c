#include "core/series/spelling.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "core/series/date_words.h"

#define MOST_PARTS 5
#define POSIX_FIRST_YEAR 1969
#define DIGITS "0123456789"

/* A text taken apart. */
typedef struct {
    /* A letter for each part of the date: a DateWord, Y for four digits, n for one or two. */
    char shape[MOST_PARTS + 1];
    int values[MOST_PARTS], digits[MOST_PARTS];
    size_t count, numbers;            /* `numbers` counts the names of months too */
    bool is_spaced;                   /* only spaces or commas stand between two numbers */
    char clock[SPELLING_LONGEST + 8]; /* the time of day and the offset in ISO 8601, or empty */
} Parts;

/* With plain spaces for those that do not break. */
static bool copy_terminated(const char *text, size_t length, char copy[SPELLING_LONGEST])
{
    if (length >= SPELLING_LONGEST || memchr(text, '\0', length))
        return false;
    *(char *)mempcpy(copy, text, length) = '\0';
    for (char *at; (at = strstr(copy, "\u00a0"));)
        memset(at, ' ', strlen("\u00a0"));
    for (char *at; (at = strstr(copy, "\u202f"));)
        memset(at, ' ', strlen("\u202f"));
    return true;
}

static size_t word_length(const char *at)
{
    size_t length = 0;
    while (g_ascii_isalpha(at[length]) || (unsigned char)at[length] >= 128)
        length++;
    return length;
}

static void copy_digits(const char **at, char **to)
{
    while (g_ascii_isdigit(**at))
        *(*to)++ = *(*at)++;
}

/* AM, p.m., p. m. or Uhr. */
static void copy_half_day(const char **at, char **to)
{
    const char *word = *at + strspn(*at, " "), *second = *word ? word + 1 + strspn(word + 1, ". ") : word;
    if (*word && strchr("AaPp", *word) && g_ascii_tolower(*second) == 'm' && word_length(second) == 1) {
        *(*to)++ = *word;
        *(*to)++ = 'M';
        *at = second + 1 + (second[1] == '.');
    } else if (g_str_has_prefix(word, "Uhr")) {
        *at = word + strlen("Uhr");
    }
}

/* A name after an offset adds nothing: +0200 CEST, GMT+0200 (Central European Summer Time). */
static void copy_zone(const char **at, char **to, Spelling *spelling)
{
    const char *name = *at + strspn(*at, " ");
    size_t length = word_length(name);
    const char *known = date_word_offset(name, length), *sign = name + length + strspn(name + length, " ");
    if ((!length || (known && *known == 'Z')) && (*sign == '+' || *sign == '-') && g_ascii_isdigit(sign[1])) {
        *(*to)++ = *sign;
        *at = sign + 1;
        if (!g_ascii_isdigit(sign[2]) && (length || sign[2] == ':'))
            *(*to)++ = '0';
        while (g_ascii_isdigit(**at) || **at == ':')
            *(*to)++ = *(*at)++;
        *at += strspn(*at, " ");
        *at += **at && strchr("([", **at) && strchr(")]", (*at)[strlen(*at) - 1]) ? strlen(*at)
                                                                                  : word_length(*at);
    } else if (known) {
        *to = stpcpy(*to, known);
        *at = name + length;
    } else if (length >= 3 && length < sizeof spelling->zone_name && name[length - 1] == 'T') {
        memcpy(spelling->zone_name, name, length);
        *at = name + length;
    }
}

static void take_clock(const char **at, char *to, Spelling *spelling)
{
    *to++ = 'T';
    copy_digits(at, &to);
    char separator = **at;
    int fields = 1;
    for (; fields < 3 && separator && strchr(":.h", separator) && **at == separator; fields++) {
        ++*at;
        *to++ = ':';
        copy_digits(at, &to);
    }
    if (fields == 3 && (**at == '.' || **at == ',') && g_ascii_isdigit((*at)[1])) {
        *to++ = *(*at)++;
        copy_digits(at, &to);
    }
    copy_half_day(at, &to);
    copy_zone(at, &to, spelling);
    *to = '\0';
}

/* A time of day follows a whole date, or shows its colon, as in Jul 1 18:00 2024. After a hyphen it could be
 * an offset, unless it has dots. */
static bool begins_clock(const char *text, const char *at, const Parts *parts)
{
    size_t digits = strspn(at, DIGITS);
    char before = at > text ? at[-1] : ' ';
    if (*parts->clock || !digits)
        return false;
    if (parts->numbers < 3)
        return digits <= 2 && at[digits] == ':' && before == ' ';
    if (digits == 4 && !strchr(parts->shape, 'Y') && strcmp(parts->shape, "bnb") == 0)
        return false;
    return (digits <= 2 || digits == 4 || digits == 6) &&
           (strchr(" T_:", before) || (before == '-' && at[digits] == '.'));
}

static bool add_part(Parts *parts, char letter, int value, int digits)
{
    if (parts->count == MOST_PARTS)
        return false;
    parts->values[parts->count] = value;
    parts->digits[parts->count] = digits;
    parts->shape[parts->count++] = letter;
    parts->numbers += digits || letter == DATE_WORD_MONTH_NAME;
    return true;
}

static bool take_number(const char **at, Parts *parts)
{
    int digits = (int)strspn(*at, DIGITS), value = digits <= 8 ? (int)strtol(*at, NULL, 10) : 0;
    *at += digits;
    if (digits == 8)
        return **at && add_part(parts, 'Y', value / 10000, 4) && add_part(parts, 'n', value / 100 % 100, 2) &&
               add_part(parts, 'n', value % 100, 2);
    if (digits == 3 && strcmp(parts->shape, "YW") == 0)
        return add_part(parts, 'n', value / 10, 2) && add_part(parts, 'n', value % 10, 1);
    return (digits <= 2 || digits == 4) && add_part(parts, digits == 4 ? 'Y' : 'n', value, digits);
}

static bool take_word(const char **at, Parts *parts)
{
    int month = 0;
    size_t length = word_length(*at);
    bool precedes_clock = parts->numbers >= 3 && length == 1 && **at == 'T' && g_ascii_isdigit((*at)[1]);
    DateWord word = precedes_clock ? DATE_WORD_FILLER : date_word_find(*at, length, &month);
    *at += length;
    return word == DATE_WORD_FILLER || (word && add_part(parts, (char)word, month, 0));
}

static bool take_apart(const char *text, Parts *parts, Spelling *spelling)
{
    bool follows_number = false;
    for (const char *at = text; *at;) {
        size_t gap = strspn(at, " ,/.-_:@'");
        bool is_number = g_ascii_isdigit(at[gap]);
        if (!at[gap])
            return *at == '.';
        if (begins_clock(text, at + gap, parts)) {
            at += gap;
            take_clock(&at, parts->clock, spelling);
            is_number = false;
        } else {
            parts->is_spaced |= follows_number && is_number && !strchr("/.-", *at);
            spelling->is_dotted |= follows_number && is_number && *at == '.';
            at += gap;
            if (!(is_number ? take_number(&at, parts) : take_word(&at, parts)))
                return false;
        }
        follows_number = is_number;
    }
    return true;
}

/* What each part means: year, month, day, quarter, half, week, or the weekday `u`. */
static const char *meaning_of(const Parts *parts, DateOrder order, bool is_dotted)
{
    static const struct {
        const char *shape, *meaning;
        DateOrder order; /* that it needs, if any */
    } layouts[] = {
        {"nnY", "dmy", ORDER_DAY_FIRST},
        {"nnY", "mdy", ORDER_MONTH_FIRST},
        {"nnn", "dmy", ORDER_DAY_FIRST},
        {"nnn", "mdy", ORDER_MONTH_FIRST},
        {"nnn", "ymd", ORDER_YEAR_FIRST},
        {"nbn", "ymd", ORDER_YEAR_FIRST},
        {"nb", "ym", ORDER_YEAR_FIRST},
        {"Ynn", "ymd", 0},
        {"nbY", "dmy", 0},
        {"bnY", "mdy", 0},
        {"Ybn", "ymd", 0},
        {"nbn", "dmy", 0},
        {"bnn", "mdy", 0},
        {"bnbY", "-dmy", 0}, /* "mar" is also a Tuesday */
        {"bY", "my", 0},
        {"Yb", "ym", 0},
        {"bn", "my", 0},
        {"nY", "my", 0},
        {"Yn", "ym", 0},
        {"YMn", "y-m", 0},
        {"YMnDn", "y-m-d", 0},
        {"YQn", "y-q", 0},
        {"QnY", "-qy", 0},
        {"Qnn", "-qy", 0},
        {"nQY", "q-y", 0},
        {"nQn", "q-y", 0},
        {"YHn", "y-h", 0},
        {"HnY", "-hy", 0},
        {"nHY", "h-y", 0},
        {"YWn", "y-w", 0},
        {"YWnn", "y-wu", 0},
        {"WnY", "-wy", 0},
    };
    /* 1 2 2024 is no date, and 7.2024 is a number. */
    if (parts->count == parts->numbers && !strchr(parts->shape, DATE_WORD_MONTH_NAME) &&
        (parts->is_spaced || (is_dotted && parts->count == 2)))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        if (strcmp(parts->shape, layouts[i].shape) == 0 && (!layouts[i].order || layouts[i].order == order))
            return layouts[i].meaning;
    return NULL;
}

/* An ISO week belongs to the year of its Thursday. */
static bool date_of_week(int year, int week, int weekday, Date *date)
{
    int64_t fourth = date_to_day((Date){year, 1, 4});
    int64_t monday = fourth - day_to_weekday(fourth) + INT64_C(7) * (week - 1);
    *date = date_of_day(monday + weekday - 1);
    return weekday >= 1 && weekday <= 7 && date_of_day(monday + 3).year == year;
}

static bool find_date(const Parts *parts, DateStyle style, Date *date, Spelling *spelling)
{
    const char *meaning = meaning_of(parts, style.order, spelling->is_dotted);
    if (!meaning)
        return false;
    int week = 0, weekday = 1, first_year = style.first_year ? style.first_year : POSIX_FIRST_YEAR;
    *date = (Date){0, 1, 1};
    for (size_t i = 0; meaning[i]; i++) {
        int value = parts->values[i];
        if (meaning[i] == 'y' && parts->digits[i] == 2)
            value = spelling->short_year = first_year + (int)floor_modulo(value - first_year, 100);
        date->year = meaning[i] == 'y' && parts->digits[i] > 1 ? value : date->year;
        date->day = meaning[i] == 'd' ? value : date->day;
        week = meaning[i] == 'w' ? value : week;
        weekday = meaning[i] == 'u' ? value : weekday;
        if (strchr("mqh", meaning[i]))
            date->month = 1 + (value - 1) * (meaning[i] == 'm' ? 1 : meaning[i] == 'q' ? 3 : 6);
    }
    spelling->names_month = strchr(parts->shape, DATE_WORD_MONTH_NAME);
    spelling->lacks_day = !strpbrk(meaning, "dw");
    return (!*parts->clock || strpbrk(meaning, "du")) &&
           (!strchr(meaning, 'w') || date_of_week(date->year, week, weekday, date)) && date_is_valid(*date);
}

static bool parse_rewritten(Date date, const char *clock, Stamp *stamp)
{
    char text[2 * SPELLING_LONGEST] = "0000-00-00";
    int rest = date.year * 10000 + date.month * 100 + date.day;
    for (char *at = text + strlen(text); at-- > text;) {
        if (*at == '0') {
            *at = DIGITS[rest % 10];
            rest /= 10;
        }
    }
    return stamp_parse(text, g_strlcat(text, clock, sizeof text), stamp);
}

bool spelling_parse(const char *text, size_t length, DateStyle style, Stamp *stamp, Spelling *spelling)
{
    char copy[SPELLING_LONGEST];
    Parts parts = {0};
    Date date;
    *spelling = (Spelling){0};
    return copy_terminated(text, length, copy) && take_apart(copy, &parts, spelling) &&
           find_date(&parts, style, &date, spelling) && parse_rewritten(date, parts.clock, stamp);
}

bool spelling_parse_alone(const char *text, size_t length, Stamp *stamp)
{
    Spelling day, month;
    Stamp by_month;
    bool day_fits = spelling_parse(text, length, (DateStyle){ORDER_DAY_FIRST, 0}, stamp, &day);
    bool month_fits = spelling_parse(text, length, (DateStyle){ORDER_MONTH_FIRST, 0}, &by_month, &month);
    if (month_fits && !day_fits) {
        *stamp = by_month;
        day = month;
    }
    return (day_fits || month_fits) && !day.short_year && !*day.zone_name &&
           (!month_fits || day.is_dotted || stamp->value == by_month.value);
}

bool spelling_is_time_of_day(const char *text, size_t length)
{
    char copy[SPELLING_LONGEST], clock[SPELLING_LONGEST + 8], *number_end;
    const char *at = copy;
    Stamp stamp;
    if (!copy_terminated(text, length, copy) || strspn(copy, DIGITS) > 2)
        return false;
    g_ascii_strtod(copy, &number_end);
    take_clock(&at, clock, &(Spelling){0});
    return *number_end && *number_end != '-' && !*at && parse_rewritten((Date){2000, 1, 1}, clock, &stamp);
}
