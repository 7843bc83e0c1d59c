#include "core/series/timeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/series/spelling.h"
#include "core/series/zone.h"

#define LARGEST_OFFSET (DAY - MINUTE)

bool timeline_set_zone(Timeline *timeline, const char *name, GError **error)
{
    return zone_open(name, &timeline->zone, error);
}

const char *timeline_zone_name(const Timeline *timeline)
{
    return timeline->zone ? g_time_zone_get_identifier(timeline->zone) : "UTC";
}

static bool parse_step(const char *text, int64_t *time, GError **error)
{
    Epoch number;
    if (!epoch_parse(text, strlen(text), &number) || number.millionths || llabs(number.whole) > STEP_LIMIT)
        return FAIL(error, ERROR_INVALID,
                    "\"%s\" is not a step; this dataset counts steps, so give an integer", text);
    *time = number.whole;
    return true;
}

/* An unescaped plus sign in a URL arrives as a space. */
static bool parse_stamp(const char *text, Stamp *stamp)
{
    g_autofree char *mended = g_strdup(text);
    char *space = strrchr(mended, ' ');
    if (space)
        *space = '+';
    int64_t digits;
    return spelling_parse_alone(text, strlen(text), stamp) ||
           spelling_parse_alone(mended, strlen(mended), stamp) ||
           (g_ascii_string_to_signed(text, 10, 0, EPOCH_LEAST, &digits, NULL) &&
            stamp_from_digits(digits, stamp));
}

static bool parse_time(const Timeline *timeline, const char *text, int64_t *time, GError **error)
{
    Stamp stamp;
    Epoch epoch;
    if (epoch_parse(text, strlen(text), &epoch) && (epoch.whole == 0 || llabs(epoch.whole) >= EPOCH_LEAST) &&
        epoch_to_time(epoch, epoch_unit(llabs(epoch.whole)), time))
        return true;
    if (!parse_stamp(text, &stamp))
        return FAIL(error, ERROR_INVALID,
                    "\"%s\" is not a time, or could be several; write 2024-05-01, 2024-05-01T12:00:00Z or an "
                    "epoch such as 1714564800",
                    text);
    int64_t times[2];
    if (!zone_instants(stamp.form == STAMP_INSTANT ? NULL : timeline->zone, stamp.value, times) &&
        stamp.form == STAMP_LOCAL)
        return FAIL(error, ERROR_INVALID,
                    "the clocks in %s skipped %s; give a time that exists, or an offset",
                    timeline_zone_name(timeline), text);
    *time = times[0];
    return true;
}

bool timeline_parse(const Timeline *timeline, const char *text, int64_t *time, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, MIN(strlen(text), SPELLING_LONGEST));
    return timeline->counts_steps ? parse_step(valid, time, error) : parse_time(timeline, valid, time, error);
}

static inline char *put_digits(char *at, char before, unsigned value, int count)
{
    if (before)
        *at++ = before;
    for (int i = count - 1; i >= 0; i--, value /= 10)
        at[i] = (char)('0' + value % 10);
    return at + count;
}

/* Moves it by whole minutes, so that another offset writes the same instant in the years 1 to 9999. */
static inline int64_t clock_in_calendar(int64_t clock)
{
    if (clock < CALENDAR_FIRST)
        return CALENDAR_FIRST + floor_modulo(clock, MINUTE);
    return clock > CALENDAR_LAST ? CALENDAR_LAST + 1 - MINUTE + floor_modulo(clock, MINUTE) : clock;
}

size_t timeline_format(const Timeline *timeline, int64_t time, char text[TIME_TEXT_SIZE])
{
    if (timeline->counts_steps)
        return (size_t)snprintf(text, TIME_TEXT_SIZE, "%" PRId64, time);
    time = CLAMP(time, CALENDAR_FIRST - LARGEST_OFFSET, CALENDAR_LAST + LARGEST_OFFSET);
    int64_t clock = clock_in_calendar(zone_clock(timeline->zone, time)), offset = (clock - time) / MINUTE;
    Date date = date_of_day(floor_divide(clock, DAY));
    unsigned second = floor_modulo(clock, DAY) / SECOND, fraction = floor_modulo(clock, SECOND);
    char *at = put_digits(text, 0, date.year, 4);
    at = put_digits(at, '-', date.month, 2);
    at = put_digits(at, '-', date.day, 2);
    at = put_digits(at, 'T', second / 3600, 2);
    at = put_digits(at, ':', second / 60 % 60, 2);
    at = put_digits(at, ':', second % 60, 2);
    if (fraction)
        at = fraction % 1000 ? put_digits(at, '.', fraction, 6) : put_digits(at, '.', fraction / 1000, 3);
    if (offset) {
        at = put_digits(at, offset < 0 ? '-' : '+', llabs(offset) / 60, 2);
        at = put_digits(at, ':', llabs(offset) % 60, 2);
    } else {
        *at++ = 'Z';
    }
    *at = '\0';
    return (size_t)(at - text);
}

void timeline_transfer(Archive *archive, Timeline *timeline)
{
    g_autofree char *zone = archive->loading ? NULL : g_strdup(timeline_zone_name(timeline));
    archive_bool(archive, &timeline->counts_steps);
    archive_string(archive, &zone);
    if (archive->loading)
        archive_require(archive, zone && timeline_set_zone(timeline, zone, NULL));
}
