#include "core/compose/forecast/plans.h"

#include <string.h>

#include "core/base/memory.h"

typedef struct {
    Track *track;
    const double *own_values;
    double *lent_values;
} Loan;

typedef struct {
    double low, high;
} ValueRange;

/* The values that the track may be given. A flag may be raised even if it has lately been down. */
static ValueRange range_of(const Scope *scope, const Track *track, int64_t origin)
{
    ValueRange range = {INFINITY, -INFINITY};
    bool is_flag = true;
    int64_t oldest = origin + 1 - (int64_t)version_lookback(scope->request->version);
    for (const double *value = track->values + CLAMP(oldest - track->first, 0, (int64_t)track->length);
         value < track->values + track->length; value++) {
        range = (ValueRange){fmin(range.low, *value), fmax(range.high, *value)};
        is_flag &= *value == 0 || *value == 1 || isnan(*value);
    }
    return is_flag || layout_category(scope->panel->layout, track->channel) ? (ValueRange){0, 1} : range;
}

/* `plan` is NULL where the new item has no events. */
static bool lend(LentPlans *lent, const Scope *scope, Track *track, int64_t origin, const Track *plan,
                 GError **error)
{
    g_autofree double *values = TRY_NEW(double, track->length, error);
    if (!values)
        return false;
    memcpy(values, track->values, track->length * sizeof *values);
    ValueRange range = range_of(scope, track, origin);
    bool differs = false;
    for (int64_t index = MAX(origin + 1, track->first); index < track_end(track); index++) {
        double planned = 0, *value = &values[index - track->first];
        if (plan)
            track_copy(plan, index, 1, &planned);
        if (isnan(planned))
            continue;
        planned = CLAMP(planned, range.low, range.high);
        differs |= planned != *value;
        *value = planned;
    }
    if (!differs)
        return true;
    Loan loan = {track, track->values, g_steal_pointer(&values)};
    g_array_append_val(lent->loans, loan);
    track->values = loan.lent_values;
    return true;
}

static bool lend_channel(LentPlans *lent, const Scope *scope, size_t channel, const Track *plan,
                         GError **error)
{
    Panel *panel = scope->panel;
    for (const Origin *origin = scope->origins; origin < scope->origins + scope->count; origin++) {
        const Track *track = panel_track(panel, origin->track->item, channel);
        if (track && !lend(lent, scope, &panel->tracks[track - panel->tracks], origin->index, plan, error))
            return false;
    }
    return true;
}

bool plans_lend(LentPlans *lent, const Scope *scope, const Snapshot *snapshot, const char *item,
                GError **error)
{
    const Layout *layout = scope->panel->layout;
    lent->loans = g_array_new(false, false, sizeof(Loan));
    for (size_t c = layout->channel_count - layout->known_count; c < layout->channel_count; c++) {
        if (layout->irregular || !model_reads_known(&scope->request->version->main.model, c))
            continue;
        const Series *series = snapshot_find(snapshot, item, layout->channels[c]);
        bool has_events = layout_holds_events(layout, c);
        series = !series && has_events ? snapshot_find(snapshot, "", layout->channels[c]) : series;
        Track plan = {.channel = c, .series = series};
        if (series && !panel_lay_track(scope->panel, snapshot, &plan, error))
            return false;
        if ((series || has_events) && !lend_channel(lent, scope, c, series ? &plan : NULL, error))
            return false;
    }
    return true;
}

void lent_plans_clear(LentPlans *lent)
{
    for (size_t k = 0; lent->loans && k < lent->loans->len; k++) {
        Loan *loan = &g_array_index(lent->loans, Loan, k);
        loan->track->values = loan->own_values;
        g_free(loan->lent_values);
    }
    g_clear_pointer(&lent->loans, g_array_unref);
}
