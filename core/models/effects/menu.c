#include "core/models/effects/menu.h"

#define MOST_LAGS 24
#define LEAST_LAGS 8
/* In a season of this many steps, an effect can be told to build up over a part of it. */
#define LONG_SEASON 16
#define LEAST_MONTHS 6

/* Measured over all the items. False if the channel never varies. */
static bool effect_source_measure(const Panel *panel, size_t channel, EffectSource *source)
{
    double items = 0, centre = 0, between = 0, within = 0, low = INFINITY, high = -INFINITY;
    bool is_flag = true;
    const double *last = NULL;
    for (size_t item = 0; item < panel->item_count; item++) {
        const Track *track = panel_track(panel, item, channel);
        if (!track)
            continue;
        double step = track->centre - centre;
        centre += step / ++items;
        between += step * (track->centre - centre);
        within += track->scale * track->scale;
        for (size_t t = 0; t < track->length && track->values != last; t++) {
            double value = track->values[t];
            is_flag &= value == 0 || value == 1 || isnan(value);
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        last = track->values;
    }
    double scale = between < within ? sqrt(within / items) : 0;
    *source = is_flag ? (EffectSource){channel, true, 0, 1} : (EffectSource){channel, false, centre, scale};
    return low < high;
}

static void offer_one(GArray *offers, EffectTerm term)
{
    g_array_append_vals(offers, &(EffectOffer){1, {term}}, 1);
}

static EffectTerm hinged(EffectTerm term, double knot)
{
    term.is_hinge = true;
    term.knot = knot;
    return term;
}

static void offer_curve(GArray *offers, EffectTerm term)
{
    g_array_append_vals(offers, &(EffectOffer){4, {term, hinged(term, -1), hinged(term, 0), hinged(term, 1)}},
                        1);
}

/* Each of terms[count] times the cosine and the sine of a harmonic, counted from 0. */
static void offer_waves(GArray *offers, const EffectTerm *terms, size_t count, EffectFactor cycle,
                        size_t harmonic)
{
    EffectOffer offer = {.count = 2 * count};
    for (size_t k = 0; k < offer.count; k++) {
        offer.terms[k] = terms[k / 2];
        offer.terms[k].factor = cycle;
        offer.terms[k].variant = 2 * harmonic + k % 2;
    }
    g_array_append_val(offers, offer);
}

static void offer_neighbours(const Rhythm *rhythm, EffectSource source, GArray *offers)
{
    size_t day = MAX(rhythm->day_steps, 1);
    offer_one(offers, (EffectTerm){source, .lag = (int64_t)day, .span = 1});
    if (2 * day <= rhythm->horizon)
        offer_one(offers, (EffectTerm){source, .lag = -(int64_t)day, .span = 1});
}

static void offer_curves_and_delays(const Rhythm *rhythm, EffectSource source, GArray *offers)
{
    size_t season = rhythm->seasons[0];
    offer_curve(offers, (EffectTerm){source, .span = 1});
    offer_one(offers, (EffectTerm){source, .lag = 1, .span = 1});
    offer_curve(offers, (EffectTerm){source, .span = MAX(season, 4)});
    if (season >= LONG_SEASON)
        offer_curve(offers, (EffectTerm){source, .span = season / 6});
}

/* All plain terms come first, so that a covariate meets its rivals before it is refined. */
void menu_of_known(const Rhythm *rhythm, const Panel *panel, GArray *offers)
{
    const Layout *layout = panel->layout;
    size_t first = offers->len;
    for (size_t c = layout->channel_count - layout->known_count; c < layout->channel_count; c++) {
        EffectSource source;
        if (effect_source_measure(panel, c, &source))
            offer_one(offers, (EffectTerm){source, .span = 1});
    }
    for (size_t k = first, end = offers->len; k < end; k++) {
        EffectSource source = g_array_index(offers, EffectOffer, k).terms[0].source;
        if (source.is_flag)
            offer_neighbours(rhythm, source, offers);
        else
            offer_curves_and_delays(rhythm, source, offers);
    }
}

void menu_of_past(const Rhythm *rhythm, const Panel *panel, GArray *offers)
{
    const Layout *layout = panel->layout;
    size_t lags = CLAMP(2 * rhythm->horizon, LEAST_LAGS, MOST_LAGS);
    size_t further[] = {rhythm->horizon, rhythm->seasons[0]};
    for (size_t c = layout->target_count; c < layout->channel_count - layout->known_count; c++) {
        EffectSource source;
        if (!effect_source_measure(panel, c, &source))
            continue;
        for (size_t lag = 1; lag <= lags; lag++)
            offer_one(offers, (EffectTerm){source, .lag = (int64_t)lag, .span = 1});
        for (size_t k = 0; k < G_N_ELEMENTS(further); k++)
            if (further[k] > lags)
                offer_one(offers, (EffectTerm){source, .lag = (int64_t)further[k], .span = 1});
    }
}

void menu_of_calendar(const Grid *grid, size_t steps, GArray *offers)
{
    if (grid->period.unit == PERIOD_STEPS || grid->period.unit == PERIOD_MONTHS)
        return;
    double step_days = period_length(grid->period) / (double)DAY,
           days = (double)steps * (grid_step_length(grid) / (double)DAY);
    EffectTerm one = {.source.channel = EFFECT_CALENDAR, .span = 1};
    for (size_t harmonic = 0; harmonic < 3; harmonic++) {
        if (step_days <= 1 && days >= 31 * LEAST_MONTHS)
            offer_waves(offers, &one, 1, TIMES_MONTH_WAVE, harmonic);
        if (days >= 2 * 365)
            offer_waves(offers, &one, 1, TIMES_YEAR_WAVE, harmonic);
    }
}

void menu_of_refinements(const Rhythm *rhythm, const EffectTerm *taken, GArray *offers)
{
    if (taken->is_hinge || taken->factor != TIMES_ONE)
        return;
    EffectTerm bent[] = {*taken, hinged(*taken, 0)};
    bool is_flag = taken->source.is_flag;
    for (size_t day = 0; day < 7 && is_flag && rhythm->day_steps; day++) {
        EffectTerm like = *taken;
        like.factor = TIMES_OTHER_DAY;
        like.variant = day;
        offer_one(offers, like);
    }
    for (size_t harmonic = 0; harmonic < 2 && rhythm->seasons[0] > 2 * (harmonic + 1); harmonic++)
        offer_waves(offers, bent, is_flag ? 1 : 2, TIMES_SEASON_WAVE, harmonic);
    if (!is_flag)
        g_array_append_vals(offers, &(EffectOffer){2, {hinged(*taken, -2), hinged(*taken, 2)}}, 1);
}
