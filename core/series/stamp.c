#include "core/series/stamp.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} Cursor;

static inline bool at_digit(const Cursor *cursor)
{
    return cursor->at < cursor->end && (unsigned)(*cursor->at - '0') <= 9;
}

static inline bool take(Cursor *cursor, char character)
{
    bool found = cursor->at < cursor->end && *cursor->at == character;
    cursor->at += found;
    return found;
}

static bool take_word(Cursor *cursor, const char *word)
{
    size_t length = strlen(word);
    bool found =
        (size_t)(cursor->end - cursor->at) >= length && !g_ascii_strncasecmp(cursor->at, word, length);
    cursor->at += found ? length : 0;
    return found;
}

static inline bool take_digits(Cursor *cursor, int least, int most, int *value)
{
    /* Nearly every field has two digits. */
    if (most == 2 && cursor->end - cursor->at >= 2) {
        unsigned tens = (unsigned)(cursor->at[0] - '0'), ones = (unsigned)(cursor->at[1] - '0');
        if (tens <= 9 && ones <= 9) {
            *value = (int)(10 * tens + ones);
            cursor->at += 2;
            return true;
        }
    }
    int count = 0;
    for (*value = 0; count < most && at_digit(cursor); count++)
        *value = *value * 10 + (*cursor->at++ - '0');
    return count >= least;
}

static bool take_millionths(Cursor *cursor, int *value)
{
    bool any = at_digit(cursor);
    *value = 0;
    for (int scale = 100000; at_digit(cursor); scale /= 10)
        *value += scale * (*cursor->at++ - '0');
    return any;
}

static inline bool take_date(Cursor *cursor, Date *date)
{
    if (!take_digits(cursor, 4, 4, &date->year) || cursor->at == cursor->end)
        return false;
    /* Without separators and without a time, it is a number. */
    if (at_digit(cursor))
        return take_digits(cursor, 2, 2, &date->month) && take_digits(cursor, 2, 2, &date->day) &&
               cursor->at < cursor->end && *cursor->at == 'T';
    char separator = *cursor->at++;
    date->day = 1;
    if (separator != '-' && separator != '/' && separator != '.')
        return false;
    if (cursor->end - cursor->at == 2 && separator == '-')
        return take_digits(cursor, 2, 2, &date->month);
    return take_digits(cursor, 1, 2, &date->month) && take(cursor, separator) &&
           take_digits(cursor, 1, 2, &date->day);
}

/* Applies AM or PM, if one follows. */
static bool take_half_day(Cursor *cursor, int *hour)
{
    Cursor ahead = *cursor;
    take(&ahead, ' ');
    bool afternoon = take_word(&ahead, "PM");
    if (!afternoon && !take_word(&ahead, "AM"))
        return true;
    bool valid = *hour >= 1 && *hour <= 12;
    *hour = *hour % 12 + 12 * afternoon;
    *cursor = ahead;
    return valid;
}

/* `compact` allows 1830 for 18:30, and a bare hour. */
static inline bool take_time_of_day(Cursor *cursor, bool compact, int64_t *time_of_day)
{
    int hour, minute = 0, second = 0, millionths = 0;
    if (!take_digits(cursor, 1, 2, &hour))
        return false;
    bool colons = take(cursor, ':');
    if (!colons && !compact)
        return false;
    if ((colons || at_digit(cursor)) && !take_digits(cursor, 2, 2, &minute))
        return false;
    if (colons ? take(cursor, ':') : at_digit(cursor)) {
        if (!take_digits(cursor, 2, 2, &second))
            return false;
        if ((take(cursor, '.') || take(cursor, ',')) && !take_millionths(cursor, &millionths))
            return false;
    }
    if (cursor->end - cursor->at >= 2 && *cursor->at != '+' && *cursor->at != '-' &&
        !take_half_day(cursor, &hour))
        return false;
    /* A leap second becomes the last moment of its minute. */
    *time_of_day = hour * HOUR + minute * MINUTE + MIN(second * SECOND + millionths, MINUTE - 1);
    return minute < 60 && second <= 60 && *time_of_day <= DAY;
}

static bool take_offset(Cursor *cursor, int64_t *offset)
{
    *offset = 0;
    if (take(cursor, 'Z') || take(cursor, 'z'))
        return true;
    take(cursor, ' ');
    bool west = take(cursor, '-');
    if (!west && !take(cursor, '+'))
        return take_word(cursor, "UTC");
    int hours, minutes = 0;
    if (!take_digits(cursor, 2, 2, &hours))
        return false;
    if ((take(cursor, ':') || at_digit(cursor)) && !take_digits(cursor, 2, 2, &minutes))
        return false;
    *offset = (west ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return hours < 24 && minutes < 60;
}

/* `cursor` has what follows the date. */
static inline __attribute__((always_inline)) bool finish_stamp(Cursor cursor, Date date, Stamp *stamp)
{
    if (!date_is_valid(date))
        return false;
    *stamp = (Stamp){STAMP_DATE, .value = date_to_day(date) * DAY};
    if (cursor.at == cursor.end)
        return true;
    int64_t time_of_day, offset = 0;
    bool strict = take(&cursor, 'T') || take(&cursor, 't');
    if ((!strict && !take(&cursor, ' ')) || !take_time_of_day(&cursor, strict, &time_of_day))
        return false;
    stamp->form = cursor.at == cursor.end ? STAMP_LOCAL : STAMP_INSTANT;
    if (stamp->form == STAMP_INSTANT && !take_offset(&cursor, &offset))
        return false;
    stamp->value += time_of_day - offset;
    stamp->minutes = (int)(offset / MINUTE);
    /* The instant may lie outside the calendar by its offset, as that of a local time may. */
    return cursor.at == cursor.end && stamp->value + offset <= CALENDAR_LAST;
}

bool stamp_parse(const char *text, size_t length, Stamp *stamp)
{
    Cursor cursor = {text, text + length};
    Date date = {0};
    return take_date(&cursor, &date) && finish_stamp(cursor, date, stamp);
}

bool stamp_parse_year_last(const char *text, size_t length, bool is_day_first, Stamp *stamp)
{
    Cursor cursor = {text, text + length};
    int first, second, year;
    if (!take_digits(&cursor, 1, 2, &first) || cursor.at == cursor.end)
        return false;
    char separator = *cursor.at++;
    return (separator == '.' || separator == '/' || separator == '-') &&
           take_digits(&cursor, 1, 2, &second) && take(&cursor, separator) &&
           take_digits(&cursor, 4, 4, &year) &&
           finish_stamp(cursor, is_day_first ? (Date){year, second, first} : (Date){year, first, second},
                        stamp);
}

bool stamp_from_digits(int64_t number, Stamp *stamp)
{
    /* Month, day, hour, minute, second. */
    int parts[5] = {1, 1}, count = 0;
    for (int64_t rest = number; rest > 9999; rest /= 100)
        count++;
    if (count > 5)
        return false;
    for (int i = count - 1; i >= 0; i--, number /= 100)
        parts[i] = (int)(number % 100);
    Date date = {(int)MAX(number, 0), parts[0], parts[1]};
    if (date.year < (count > 2 ? 1950 : 1600) || date.year > 2200 || !date_is_valid(date) ||
        parts[2] * 3600 + parts[3] * 60 + parts[4] > 86400 || parts[3] > 59 || parts[4] > 59)
        return false;
    *stamp =
        (Stamp){.form = count > 2 ? STAMP_LOCAL : STAMP_DATE,
                .value = date_to_day(date) * DAY + parts[2] * HOUR + parts[3] * MINUTE + parts[4] * SECOND};
    return true;
}

bool epoch_parse(const char *text, size_t length, Epoch *epoch)
{
    Cursor cursor = {text, text + length};
    int sign = take(&cursor, '-') ? -1 : 1, millionths = 0;
    int64_t whole = 0;
    if (!at_digit(&cursor))
        return false;
    /* Only a nineteenth digit can overflow. */
    for (int count = 0; count < 18 && at_digit(&cursor); count++)
        whole = whole * 10 + (*cursor.at++ - '0');
    while (at_digit(&cursor))
        if (__builtin_mul_overflow(whole, 10, &whole) ||
            __builtin_add_overflow(whole, *cursor.at++ - '0', &whole))
            return false;
    if (take(&cursor, '.') && !take_millionths(&cursor, &millionths))
        return false;
    *epoch = (Epoch){sign * whole, sign * millionths};
    return cursor.at == cursor.end;
}

EpochUnit epoch_unit(int64_t magnitude)
{
    EpochUnit unit = EPOCH_SECONDS;
    for (; unit < EPOCH_NANOSECONDS && magnitude >= 1000 * EPOCH_LEAST; unit++)
        magnitude /= 1000;
    return unit;
}

bool epoch_to_time(Epoch epoch, EpochUnit unit, int64_t *time)
{
    __int128 value = unit == EPOCH_SECONDS ? (__int128)epoch.whole * SECOND + epoch.millionths
                     : unit == EPOCH_MILLISECONDS
                         ? (__int128)epoch.whole * MILLISECOND + epoch.millionths / 1000
                     : unit == EPOCH_MICROSECONDS ? epoch.whole
                                                  : floor_divide(epoch.whole, 1000);
    *time = (int64_t)value;
    return value >= CALENDAR_FIRST && value <= CALENDAR_LAST;
}
