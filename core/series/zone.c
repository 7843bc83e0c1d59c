#include "core/series/zone.h"

#include <pthread.h>
#include <string.h>

#include "core/base/text_hash.h"

/* A look-up in GLib takes 90 ns, so each thread keeps the offsets of spans of 48 days. */
#define SPAN_BITS 22
#define KEPT_SPANS 256
/* Zone files list changes up to this year. GLib misreads the rule for later ones in some zones. */
#define LAST_LISTED_YEAR 2037

typedef struct {
    GTimeZone *zone;
    int64_t number;
    int64_t change; /* the second from which `after` holds */
    int32_t before, after;
} Span;

static bool is_offset(const char *name)
{
    return g_regex_match_simple("^[+-](0\\d|1[0-4])(:?[0-5]\\d)?\\z", name, G_REGEX_RAW, 0);
}

const char *zone_directory(void)
{
    const char *directory = g_getenv("TZDIR");
    return directory ? directory : "/usr/share/zoneinfo";
}

/* GLib would also take any path, and POSIX rules, in which UTC+3 lies west of Greenwich. */
static bool is_listed(const char *name)
{
    if (!g_regex_match_simple("^[A-Z][\\w+-]*(/[\\w+-]+)*\\z", name, G_REGEX_RAW, 0))
        return false;
    g_autofree char *path = g_build_filename(zone_directory(), name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static GTimeZone *find_or_open(const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static GHashTable *opened;
    pthread_mutex_lock(&lock);
    if (!opened)
        opened = g_hash_table_new(string_hash, g_str_equal);
    GTimeZone *zone = g_hash_table_lookup(opened, name);
    if (!zone && (is_offset(name) || is_listed(name))) {
        zone = g_time_zone_new_identifier(name);
        if (zone)
            g_hash_table_insert(opened, g_strdup(name), zone);
    }
    pthread_mutex_unlock(&lock);
    return zone;
}

bool zone_open(const char *name, GTimeZone **zone, GError **error)
{
    if (g_ascii_strcasecmp(name, "UTC") == 0 || strcmp(name, "Z") == 0) {
        *zone = NULL;
        return true;
    }
    /* An unescaped plus sign in a URL arrives as a space. */
    g_autofree char *spelt = g_strdelimit(g_utf8_make_valid(name, MIN(strlen(name), 64)), " ", '+');
    GTimeZone *found = find_or_open(spelt);
    if (!found)
        return FAIL(error, ERROR_INVALID,
                    "\"%s\" is not a time zone; use an IANA name such as Europe/Berlin, or an offset such as "
                    "+05:30",
                    spelt);
    *zone = found;
    return true;
}

static int interval_at(GTimeZone *zone, int64_t second)
{
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, second);
}

static int32_t interval_minutes(GTimeZone *zone, int interval)
{
    return (int32_t)floor_divide(g_time_zone_get_offset(zone, interval) + 30, 60);
}

/* False if the clocks change more than once in it. */
static bool span_fill(Span *span, GTimeZone *zone, int64_t number)
{
    int64_t low = number * (1 << SPAN_BITS), high = low + (1 << SPAN_BITS);
    int first = interval_at(zone, low), last = interval_at(zone, high);
    if (last > first + 1)
        return false;
    while (last > first && high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(interval_at(zone, middle) == first ? &low : &high) = middle;
    }
    *span = (Span){zone, number, high, interval_minutes(zone, first), interval_minutes(zone, last)};
    return true;
}

/* The same moment of the last listed year whose weekdays fall alike from March on. */
static int64_t in_listed_year(int64_t time)
{
    int64_t march = date_to_day((Date){date_of_day(time / DAY).year, 3, 1});
    for (int year = LAST_LISTED_YEAR;; year--) {
        int64_t days = march - date_to_day((Date){year, 3, 1});
        if (days % 7 == 0)
            return time - days * DAY;
    }
}

int64_t zone_offset(GTimeZone *zone, int64_t time)
{
    static _Thread_local Span spans[KEPT_SPANS];
    if (!zone)
        return 0;
    if (time >= date_to_day((Date){LAST_LISTED_YEAR + 1, 1, 1}) * DAY)
        time = in_listed_year(time);
    int64_t second = floor_divide(time, SECOND), number = second >> SPAN_BITS;
    Span *span = &spans[(uint64_t)number % KEPT_SPANS];
    if ((span->zone != zone || span->number != number) && !span_fill(span, zone, number))
        return interval_minutes(zone, interval_at(zone, second)) * MINUTE;
    return (second < span->change ? span->before : span->after) * MINUTE;
}

int64_t zone_find_change(GTimeZone *zone, int64_t low, int64_t high)
{
    int64_t offset = zone_offset(zone, high);
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(zone_offset(zone, middle) == offset ? &high : &low) = middle;
    }
    return high;
}

int zone_instants(GTimeZone *zone, int64_t clock, int64_t times[2])
{
    int64_t before = zone_offset(zone, clock - DAY), after = zone_offset(zone, clock + DAY);
    times[0] = clock - before;
    times[1] = clock - after;
    if (before == after)
        return 1;
    bool first = zone_offset(zone, times[0]) == before, second = zone_offset(zone, times[1]) == after;
    if (first && second)
        return 2;
    times[0] = times[1] = first ? times[0] : second ? times[1] : zone_find_change(zone, times[1], times[0]);
    return first || second;
}

bool zone_named_instant(GTimeZone *zone, int64_t clock, const char *abbreviation, int64_t *time)
{
    int64_t times[2];
    int count = zone ? zone_instants(zone, clock, times) : 0;
    for (int i = 0; i < count; i++) {
        *time = times[i];
        if (strcmp(g_time_zone_get_abbreviation(zone, interval_at(zone, floor_divide(*time, SECOND))),
                   abbreviation) == 0)
            return true;
    }
    return false;
}

int64_t zone_first_instant(GTimeZone *zone, int64_t clock)
{
    int64_t times[2];
    zone_instants(zone, clock, times);
    return times[0];
}
