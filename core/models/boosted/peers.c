#include "core/models/boosted/peers.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/base/statistics.h"
#include "core/features/feature.h"
#include "core/features/panel_traits.h"

/* A category is drawn toward all items as if it had this many more members. */
#define PRIOR_MEMBERS 3
#define MOST_HABIT_CELLS 2000000
/* In a series' mean changes. */
#define FURTHEST 10
/* Of a Decomposition: one that a single step hardly moves. */
#define SLOW_LEVEL 4

/* Neighbouring values are alike, so this many tell as much of a level as one independent value. */
#define VALUES_PER_WITNESS 4
/* In values at one place in the season. */
#define PROFILE_PRIOR 1
/* How often a value's weight halves on the way to the start of what is read. */
#define HALVINGS 4

/* The level, its square and the values' variance are of their asinh, so that series of any size pool. The
 * drift and profile[season] are in units of the series' mean change. */
enum { HABIT_LEVEL, HABIT_SQUARE, HABIT_VARIANCE, HABIT_DRIFT, HABIT_PROFILE };

size_t peers_trait_count(const Peers *peers)
{
    return MIN(peers->traits.count, PEERS_MOST_TRAITS);
}

size_t peers_width(const Peers *peers)
{
    size_t width = 0;
    for (size_t c = 0; c < peers_trait_count(peers); c++)
        width += 1 + (peers->traits.columns[c].category_count ? PEERS_WIDTH : 0);
    return width;
}

static size_t trait_rows(const Peers *peers, size_t trait)
{
    size_t categories = peers->traits.columns[trait].category_count;
    return categories ? categories + 1 : 0;
}

static size_t habit_count(const Peers *peers)
{
    size_t rows = 0;
    for (size_t c = 0; c < peers_trait_count(peers); c++)
        rows += trait_rows(peers, c);
    return rows * peers->fields;
}

static size_t habit_size(const Peers *peers)
{
    return HABIT_PROFILE + peers->season;
}

/* Fills habit[habit_size], and as much again with 1 for each of its cells that the series can tell. */
static void measure_habit(const Peers *peers, const Track *track, int64_t split, double *habit)
{
    size_t count = (size_t)(split - track->first), size = habit_size(peers), season = MAX(peers->season, 1);
    double *told = habit + size, present = 0, level = 0, rise = 0, pairs = 0;
    memset(habit, 0, 2 * size * sizeof *habit);
    double unit = mean_change(track->values, count, season, NULL);
    if (!isnormal(unit))
        return;
    for (size_t t = 0; t < count; t++) {
        double value = track->values[t] - track->centre,
               change = t < season ? NAN : track->values[t] - track->values[t - season];
        if (isnan(value))
            continue;
        size_t cell = HABIT_PROFILE + season_phase(track->first + (int64_t)t, season);
        habit[cell] += value;
        told[cell]++;
        level += value;
        present++;
        rise += isnan(change) ? 0 : change;
        pairs += !isnan(change);
    }
    for (size_t cell = HABIT_PROFILE; cell < size; cell++) {
        habit[cell] = told[cell] > 0
                          ? CLAMP((habit[cell] / told[cell] - level / present) / unit, -FURTHEST, FURTHEST)
                          : 0;
        told[cell] = told[cell] > 0;
    }
    habit[HABIT_LEVEL] = asinh(track->centre + level / present);
    habit[HABIT_SQUARE] = pow(habit[HABIT_LEVEL], 2);
    habit[HABIT_VARIANCE] = fmin(pow(track->scale / hypot(track->centre, 1), 2), FURTHEST);
    habit[HABIT_DRIFT] = rise / pairs / unit;
    told[HABIT_LEVEL] = told[HABIT_SQUARE] = told[HABIT_VARIANCE] = told[HABIT_DRIFT] = 1;
}

/* sums[habit_count + fields][2][habit_size]: of the habits and of their tellers; last, those of all items. */
static void sum_habits(const Peers *peers, const FitTask *task, double *sums)
{
    const Panel *panel = task->panel;
    size_t size = 2 * habit_size(peers), all = habit_count(peers);
    g_autofree double *habit = g_new(double, size);
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        if (!panel_is_target(panel, track))
            continue;
        float codes[TRAITS_MOST];
        traits_encode(&peers->traits, panel->items[track->item].attributes, codes);
        measure_habit(peers, track, task->splits[t], habit);
        for (size_t k = 0; k < size; k++)
            sums[(all + track->channel) * size + k] += habit[k];
        for (size_t c = 0, row = 0; c < peers_trait_count(peers); row += trait_rows(peers, c++))
            for (size_t k = 0; k < size && trait_rows(peers, c); k++)
                sums[((row + (size_t)codes[c]) * peers->fields + track->channel) * size + k] += habit[k];
    }
}

bool peers_learn(Peers *peers, const FitTask *task, size_t season, GError **error)
{
    const Panel *panel = task->panel;
    traits_learn_of_panel(&peers->traits, panel);
    peers->fields = panel->layout->target_count;
    size_t count = habit_count(peers);
    peers->season = count * season <= MOST_HABIT_CELLS ? season : 1;
    size_t size = habit_size(peers);
    peers->habits = TRY_NEW(float, (count * size), error);
    g_autofree double *sums = TRY_NEW(double, (2 * (count + peers->fields) * size), error);
    if (!peers->habits || !sums)
        return false;
    if (count > 0)
        sum_habits(peers, task, sums);
    for (size_t h = 0; h < count; h++) {
        const double *own = sums + 2 * h * size, *all = sums + 2 * (count + h % peers->fields) * size;
        for (size_t k = 0; k < size; k++)
            peers->habits[h * size + k] = (float)((own[k] + PRIOR_MEMBERS * all[k] / fmax(all[size + k], 1)) /
                                                  (own[size + k] + PRIOR_MEMBERS));
    }
    return true;
}

static const float *habit_at(const Peers *peers, size_t row, size_t field)
{
    return peers->habits + (row * peers->fields + MIN(field, peers->fields - 1)) * habit_size(peers);
}

float *peers_features(const Peers *peers, const float *codes, size_t field, const Lags *lags, int64_t index,
                      double base, float *out)
{
    double level = lags->parts[0].levels[SLOW_LEVEL];
    for (size_t c = 0, row = 0; c < peers_trait_count(peers); row += trait_rows(peers, c++)) {
        *out++ = feature_of(codes[c]);
        if (trait_rows(peers, c) == 0)
            continue;
        const float *habit = habit_at(peers, row + (size_t)codes[c], field);
        *out++ = feature_of(habit[HABIT_LEVEL] - asinh(level));
        *out++ = feature_of(habit[HABIT_DRIFT]);
        *out++ = feature_of(habit[HABIT_PROFILE + season_phase(index, peers->season)] +
                            (level - base) / lags->scale);
    }
    return out;
}

/* Adds the mean of the habits of the item's categories to habit[habit_size]. False if there are none. */
static bool add_mean_habit(const Peers *peers, AttributeRow attributes, size_t field, double *habit)
{
    float codes[TRAITS_MOST];
    traits_encode(&peers->traits, attributes, codes);
    double categories = 0;
    for (size_t c = 0; c < peers_trait_count(peers); c++)
        categories += trait_rows(peers, c) > 0;
    for (size_t c = 0, row = 0; c < peers_trait_count(peers); row += trait_rows(peers, c++))
        for (size_t k = 0; k < habit_size(peers) && trait_rows(peers, c); k++)
            habit[k] += habit_at(peers, row + (size_t)codes[c], field)[k] / categories;
    return categories > 0;
}

/* By how little `present` values tell, against how much the category's items differ. */
static double shrink_level(const double *habit, double level, double present)
{
    double doubt = habit[HABIT_VARIANCE] * VALUES_PER_WITNESS / present;
    /* An item may be unlike the rest, but one value cannot show that. */
    double unlike = pow(asinh(level) - habit[HABIT_LEVEL], 2) / 4 * (1 - 1 / present);
    double apart = fmax(habit[HABIT_SQUARE] - pow(habit[HABIT_LEVEL], 2), unlike);
    return doubt > 0 ? sinh(asinh(level) + doubt / (doubt + apart) * (habit[HABIT_LEVEL] - asinh(level)))
                     : level;
}

bool peers_expect(const Peers *peers, const Panel *panel, const Origin *origin, const double *values,
                  size_t count, size_t horizon, double *out)
{
    size_t season = peers->season;
    g_autofree double *habit = g_new0(double, habit_size(peers) + 2 * season);
    if (!add_mean_habit(peers, panel->items[origin->track->item].attributes, origin->track->channel, habit))
        return false;
    double *sums = habit + habit_size(peers), *weights = sums + season, sum = 0, total = 0, present = 0;
    double weight = 1, fading = exp2(-HALVINGS / (double)count);
    size_t last = season_phase(origin->index, season);
    for (size_t t = count, place = last; t-- > 0; weight *= fading, place = (place ? place : season) - 1) {
        if (isnan(values[t]))
            continue;
        sums[place] += weight * values[t];
        weights[place] += weight;
        sum += weight * values[t];
        total += weight;
        present++;
    }
    if (present == 0)
        return false;
    double unit = mean_change(values, count, season, NULL), own = sum / total,
           prior = PROFILE_PRIOR * total / present;
    double level = shrink_level(habit, own, present);
    for (size_t step = 0; step < horizon; step++) {
        size_t place = season_phase((int64_t)(last + 1 + step), season);
        double theirs = isnan(unit) ? 0 : unit * habit[HABIT_PROFILE + place];
        out[step] = level + (sums[place] - weights[place] * own + prior * theirs) / (weights[place] + prior);
    }
    return true;
}

void peers_transfer(Archive *archive, Peers *peers)
{
    traits_transfer(archive, &peers->traits);
    if (peers->traits.count == 0)
        return;
    archive_positive(archive, &peers->fields, UINT32_MAX);
    archive_positive(archive, &peers->season, MODEL_MAX_LOOKBACK);
    ARCHIVE_ARRAY(archive, peers->habits, habit_count(peers) * habit_size(peers));
}

void peers_clear(Peers *peers)
{
    traits_clear(&peers->traits);
    g_clear_pointer(&peers->habits, g_free);
}
