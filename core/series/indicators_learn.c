/* Which categories get channels. Only texts and counts decide, so codes never show in a model. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/order.h"
#include "core/series/calendar.h"
#include "core/series/indicators.h"
#include "core/series/zone.h"

/* A field of events has points at less than this share of the steps. */
#define EVENTS_SHARE 0.8
/* Points further apart than this do not speak for the time between them. */
#define LONGEST_SPACING (7 * G_TIME_SPAN_DAY)

typedef struct {
    const char *text;
    size_t count;
} Tally;

/* What the series of one field hold up to some time. */
typedef struct {
    size_t series, points;
    double span;
    int64_t least_gap;
} Presence;

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const Tally *)left)->text, ((const Tally *)right)->text);
}

static int compare_counts(const void *left, const void *right)
{
    const Tally *a = left, *b = right;
    return COMPARE(b->count, a->count) ?: compare_texts(a, b);
}

GPtrArray *indicators_commonest(const Dictionary *dictionary, const size_t *counts, size_t *seen)
{
    g_autofree Tally *tallies = g_new(Tally, dictionary->texts->len + 1);
    *seen = 0;
    for (size_t code = 0; code < dictionary->texts->len; code++)
        if (counts[code])
            tallies[(*seen)++] = (Tally){dictionary->texts->pdata[code], counts[code]};
    size_t kept = MIN(*seen, INDICATORS_MOST);
    qsort(tallies, *seen, sizeof *tallies, compare_counts);
    qsort(tallies, kept, sizeof *tallies, compare_texts);
    GPtrArray *texts = g_ptr_array_new();
    for (size_t k = 0; k < kept; k++)
        g_ptr_array_add(texts, (char *)tallies[k].text);
    return texts;
}

/* Adds to counts[code], unless that is NULL. */
static Presence survey(const Snapshot *snapshot, const char *field, int64_t until, size_t *counts)
{
    Presence presence = {.least_gap = snapshot->timeline.counts_steps ? 1 : LONGEST_SPACING};
    for (size_t s = 0; s < snapshot->series_count; s++) {
        const Series *series = &snapshot->series[s];
        size_t count =
            strcmp(series->field, field) ? 0 : times_count_until(series->times, series->count, until);
        for (size_t k = 0; counts && k < count; k++) {
            counts[(size_t)series->values[k]]++;
            if (k > 0)
                presence.least_gap = MIN(presence.least_gap, series->times[k] - series->times[k - 1]);
        }
        presence.series += count > 0;
        presence.points += count;
        presence.span += count ? (double)series->times[count - 1] - (double)series->times[0] : 0;
    }
    return presence;
}

static double points_per_series(Presence presence)
{
    return (double)presence.points / (double)MAX(presence.series, 1);
}

/* Holidays are posted only on their days. Such a field has fewer points than the targets, and not merely
 * because it began later or is posted at a coarser spacing. */
static bool holds_events(const Layout *layout, Presence field, Presence target, size_t categories)
{
    double spacing = fmax(period_length(layout->grid.native), (double)field.least_gap);
    bool has_gaps = (double)(field.points - field.series) < EVENTS_SHARE * field.span / spacing;
    return !layout->irregular && points_per_series(field) < EVENTS_SHARE * points_per_series(target) &&
           (has_gaps || categories <= 1);
}

/* Bare dates beside targets of hours or minutes. */
static bool holds_days(const Layout *layout, const Snapshot *snapshot, const char *field)
{
    if (layout->irregular || snapshot->timeline.counts_steps || period_length(layout->grid.period) >= DAY)
        return false;
    for (const Series *series = snapshot->series; series < snapshot->series + snapshot->series_count;
         series++)
        for (size_t k = strcmp(series->field, field) ? 0 : series->count; k-- > 0;)
            if (zone_clock(layout->grid.timeline.zone, series->times[k]) % DAY != 0)
                return false;
    return true;
}

/* Appends an Indicator for each channel of the field. */
static void choose(const Layout *layout, const Snapshot *snapshot, const char *field, int64_t until,
                   GArray *indicators)
{
    const Dictionary *dictionary = snapshot_dictionary(snapshot, field);
    g_autofree size_t *counts = g_new0(size_t, dictionary->texts->len);
    Presence presence = survey(snapshot, field, until, counts);
    size_t seen;
    g_autoptr(GPtrArray) texts = indicators_commonest(dictionary, counts, &seen);
    size_t kept = texts->len;
    bool of_events = holds_events(layout, presence, survey(snapshot, layout->channels[0], until, NULL), seen);
    bool of_days = holds_days(layout, snapshot, field);
    /* A channel that training never saw at 1 would give an unseen category an effect that nothing taught. */
    for (size_t k = 0; k < kept + (seen > kept || seen == 0); k++) {
        Indicator indicator = {g_strdup(k < kept ? texts->pdata[k] : ""), of_events, of_days};
        g_array_append_val(indicators, indicator);
    }
}

void indicators_learn(Layout *layout, const Snapshot *snapshot, int64_t until, size_t horizon)
{
    if (!snapshot->dictionaries)
        return;
    g_autoptr(GStrvBuilder) channels = g_strv_builder_new();
    g_autoptr(GArray) indicators = g_array_new(false, true, sizeof(Indicator));
    size_t known_count = 0;
    for (size_t c = 0; c < layout->channel_count; c++) {
        size_t first = indicators->len;
        if (snapshot_dictionary(snapshot, layout->channels[c]))
            choose(layout, snapshot, layout->channels[c], until, indicators);
        else
            g_array_set_size(indicators, first + 1);
        for (size_t k = first; k < indicators->len; k++)
            g_strv_builder_add(channels, layout->channels[c]);
        known_count += layout_is_known(layout, c) ? indicators->len - first : 0;
    }
    g_strfreev(layout->channels);
    layout->channels = g_strv_builder_end(channels);
    layout->indicators = g_array_steal(indicators, &layout->channel_count);
    layout->known_count = known_count;
    layout->events_ahead = horizon;
}
