#include "core/series/offsets.h"

#include <stdlib.h>

#define DAYS_COMPARED 370

static bool belong_together(const OffsetSpan *a, const OffsetSpan *b)
{
    return a->minutes == b->minutes &&
           floor_divide(a->first, OFFSETS_HALF_YEAR) == floor_divide(b->first, OFFSETS_HALF_YEAR);
}

void offsets_add(Offsets *offsets, OffsetSpan span)
{
    size_t oldest = 0;
    for (size_t s = 0; s < offsets->count; s++) {
        OffsetSpan *known = &offsets->spans[s];
        if (belong_together(known, &span)) {
            *known = (OffsetSpan){MIN(known->first, span.first), MAX(known->last, span.last), span.minutes};
            offsets->recent = s;
            return;
        }
        oldest = known->last < offsets->spans[oldest].last ? s : oldest;
    }
    if (offsets->count == OFFSETS_MOST_SPANS && span.last < offsets->spans[oldest].last)
        return;
    offsets->recent = offsets->count < OFFSETS_MOST_SPANS ? offsets->count++ : oldest;
    offsets->spans[offsets->recent] = span;
}

void offsets_merge(Offsets *offsets, const Offsets *more)
{
    for (size_t s = 0; s < more->count; s++)
        offsets_add(offsets, more->spans[s]);
}

char *offsets_format(const Offsets *offsets)
{
    if (offsets->count == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    for (const OffsetSpan *span = offsets->spans; span < offsets->spans + offsets->count; span++)
        g_string_append_printf(text, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %d\n", span->first,
                               span->last, span->minutes);
    return g_string_free(text, false);
}

Offsets offsets_parse(const char *text)
{
    Offsets offsets = {0};
    for (char *end; text && *text && offsets.count < OFFSETS_MOST_SPANS; text = end + (*end == '\n')) {
        OffsetSpan *span = &offsets.spans[offsets.count++];
        span->first = g_ascii_strtoll(text, &end, 10);
        span->last = g_ascii_strtoll(end, &end, 10);
        span->minutes = (int)g_ascii_strtoll(end, &end, 10);
    }
    return offsets;
}

static const OffsetSpan *newest_span(const Offsets *offsets)
{
    const OffsetSpan *newest = offsets->spans;
    for (const OffsetSpan *span = newest; span < offsets->spans + offsets->count; span++)
        newest = span->last > newest->last ? span : newest;
    return newest;
}

static bool has_changed(const Offsets *offsets)
{
    for (size_t s = 1; s < offsets->count; s++)
        if (offsets->spans[s].minutes != offsets->spans[0].minutes)
            return true;
    return false;
}

static bool disagree(const Offsets *offsets)
{
    for (const OffsetSpan *a = offsets->spans; a < offsets->spans + offsets->count; a++)
        for (const OffsetSpan *b = offsets->spans; b < a; b++)
            if (a->minutes != b->minutes && a->first <= b->last && b->first <= a->last)
                return true;
    return false;
}

static bool zone_agrees(GTimeZone *zone, const Offsets *offsets)
{
    for (const OffsetSpan *span = offsets->spans; span < offsets->spans + offsets->count; span++)
        if (zone_offset(zone, span->first) != span->minutes * MINUTE ||
            zone_offset(zone, span->last) != span->minutes * MINUTE)
            return false;
    return true;
}

/* Equal for zones whose clocks go alike in the year after `time`. */
static unsigned year_ahead(GTimeZone *zone, int64_t time)
{
    unsigned hash = 0;
    for (int64_t day = 0; day < DAYS_COMPARED; day++)
        hash = hash * 31 + (unsigned)(zone_offset(zone, time + day * DAY) / MINUTE);
    return hash;
}

/* Of the zones that agree with the offsets, one that goes on as most of them do. */
static GTimeZone *find_zone(const Offsets *offsets)
{
    g_autofree char *path = g_build_filename(zone_directory(), "zone1970.tab", NULL), *table = NULL;
    if (!has_changed(offsets) || !g_file_get_contents(path, &table, NULL, NULL))
        return NULL;
    g_auto(GStrv) lines = g_strsplit(table, "\n", 0);
    g_autoptr(GHashTable) votes = g_hash_table_new(NULL, NULL);
    GTimeZone *best = NULL, *zone;
    size_t most = 0;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", 0);
        if (**line == '#' || g_strv_length(cells) < 3 || !zone_open(cells[2], &zone, NULL) ||
            !zone_agrees(zone, offsets))
            continue;
        void *key = GUINT_TO_POINTER(year_ahead(zone, newest_span(offsets)->last));
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(votes, key)) + 1;
        g_hash_table_insert(votes, key, GSIZE_TO_POINTER(count));
        best = count > most ? zone : best;
        most = MAX(most, count);
    }
    return best;
}

/* A stamp in UTC may be of any place. Leaves nothing if such stamps cover more time than the others. */
static Offsets without_utc(const Offsets *offsets)
{
    Offsets local = {0};
    int64_t lead = 0;
    for (const OffsetSpan *span = offsets->spans; span < offsets->spans + offsets->count; span++) {
        lead += span->minutes ? span->last - span->first : span->first - span->last;
        if (span->minutes)
            local.spans[local.count++] = *span;
    }
    return lead >= 0 ? local : (Offsets){0};
}

GTimeZone *offsets_zone(const Offsets *offsets)
{
    GTimeZone *zone = find_zone(offsets);
    Offsets local = without_utc(offsets);
    if (!zone && local.count < offsets->count)
        zone = find_zone(&local);
    if (zone || local.count == 0 || disagree(&local))
        return zone;
    int minutes = newest_span(&local)->minutes;
    g_autofree char *name =
        g_strdup_printf("%c%02d:%02d", minutes < 0 ? '-' : '+', abs(minutes) / 60, abs(minutes) % 60);
    return zone_open(name, &zone, NULL) ? zone : NULL;
}
