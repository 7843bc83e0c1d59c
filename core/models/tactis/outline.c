#include "core/models/tactis/outline.h"

#include <string.h>

enum { FEWEST_POINTS = 2 };
/* A profile is kept only as far as it exceeds this many times what noise alone would give. */
#define PROFILE_CAUTION 1.5
/* Points that lie closer than this many steps tell of noise more than of movement. */
#define LEAST_DISTANCE 0.5

static size_t most_points(const WindowDesign *design, size_t span_tokens)
{
    return 2 * design->lookback + span_tokens;
}

size_t outline_room(const WindowDesign *design, size_t span_tokens)
{
    size_t room = 5 * most_points(design, span_tokens);
    for (size_t s = 0; s < design->season_count; s++)
        room += 2 * design->seasons[s];
    return room;
}

static void share_out(Outline *outline, size_t points, double *room)
{
    outline->places = (int64_t *)room;
    outline->positions = room += points;
    outline->values = room += points;
    outline->rest = room += points;
    room += points;
    for (size_t s = 0; s < outline->design->season_count; s++) {
        outline->profiles[s] = room;
        room += outline->design->seasons[s];
    }
    outline->scratch = room;
}

static bool is_seen(const Slot *slot, size_t k)
{
    return !isnan(slot->readings.values[k]) && !hole_hides(&slot->hole, readings_place(&slot->readings, k));
}

/* The readings [first, end) without those that the hole hides in full at either end, as the whole future is.
 */
static void trim_to_seen(const Slot *slot, size_t *first, size_t *end)
{
    *first = slot->hole.from == INT64_MIN ? readings_count_until(&slot->readings, slot->hole.to) : 0;
    *end = slot->hole.to == INT64_MAX ? readings_count_until(&slot->readings, slot->hole.from - 1)
                                      : slot->readings.count;
}

/* Adds reading k if it is seen. */
static bool take(Outline *outline, const Slot *slot, size_t k)
{
    if (!is_seen(slot, k))
        return false;
    outline->places[outline->count] = readings_place(&slot->readings, k);
    outline->values[outline->count++] = slot->readings.values[k];
    return true;
}

/* How far from the nearest point of a side the next must lie, once this many are taken. A series that is much
 * denser than the steps is thinned beyond the context, or its lookback would not hold a season. */
static int64_t clearance(const Outline *outline, size_t taken)
{
    const WindowDesign *design = outline->design;
    bool thins = design->irregular && taken > design->context;
    return thins ? (int64_t)((double)(taken - design->context) * LEAST_DISTANCE * outline->per_step) : 0;
}

/* The next three take from the readings [first, end), and return how many. */
static size_t gather_before(Outline *outline, const Slot *slot, size_t first, size_t end)
{
    while (end > first && outline->count < outline->design->lookback) {
        int64_t clear = take(outline, slot, --end) ? clearance(outline, outline->count) : 0;
        if (clear > 0 && outline->places[0] - outline->places[outline->count - 1] < clear)
            end = readings_count_until(&slot->readings, outline->places[0] - clear);
    }
    for (size_t k = 0, other = outline->count - 1; k < outline->count / 2; k++, other--) {
        int64_t place = outline->places[k];
        double value = outline->values[k];
        outline->places[k] = outline->places[other];
        outline->values[k] = outline->values[other];
        outline->places[other] = place;
        outline->values[other] = value;
    }
    return outline->count;
}

static size_t gather_inside(Outline *outline, const Slot *slot, size_t first, size_t end, size_t most)
{
    size_t taken = 0, count = end - first, kept = MIN(count, most);
    for (size_t k = 0; k < kept; k++)
        taken += take(outline, slot, first + (kept == count ? k : k * count / kept));
    return taken;
}

static size_t gather_after(Outline *outline, const Slot *slot, size_t first, size_t end, size_t most)
{
    const int64_t *places = outline->places + outline->count;
    size_t taken = 0;
    while (first < end && taken < most) {
        int64_t clear = take(outline, slot, first++) ? clearance(outline, ++taken) : 0;
        if (clear > 0 && places[taken - 1] - places[0] < clear)
            first = readings_count_until(&slot->readings, places[0] + clear - 1);
    }
    return taken;
}

static void gather(Outline *outline, const Slot *slot, Span span, size_t span_tokens)
{
    size_t lookback = outline->design->lookback, first, end;
    trim_to_seen(slot, &first, &end);
    size_t from = readings_count_until(&slot->readings, span.from - 1),
           to = readings_count_until(&slot->readings, span.to);
    from = CLAMP(from, first, end);
    to = CLAMP(to, first, end);
    size_t before = gather_before(outline, slot, first, from);
    size_t inside = gather_inside(outline, slot, from, to, span_tokens + lookback / 2);
    size_t room = most_points(outline->design, span_tokens) - outline->count;
    size_t after = gather_after(outline, slot, to, end, MIN(lookback, room));
    outline->level = outline->count ? outline->values[0] : 0;
    for (size_t k = 0; k < outline->count; k++) {
        outline->positions[k] = outline_position(outline, outline->places[k]);
        outline->values[k] -= outline->level;
    }
    size_t context = outline->design->context, half = (context + 1) / 2;
    outline->near_from = before - MIN(before, MAX(half, context - MIN(after, context)));
    outline->near_to = before + inside + MIN(after, MAX(half, context - MIN(before, context)));
}

static size_t phase_of(const Outline *outline, size_t s, double position)
{
    double season = (double)outline->design->seasons[s], cycles = (position + outline->phases[s]) / season;
    return MIN((size_t)((cycles - floor(cycles)) * season), outline->design->seasons[s] - 1);
}

/* swings[k] = the rest less its mean over the cycle around it, or over the nearest whole cycle at the ends.
 */
static void find_swings(const Outline *outline, double season, double *swings)
{
    const double *positions = outline->positions;
    double sum = 0, latest = positions[outline->count - 1] - season + 1;
    for (size_t k = 0, from = 0, to = 0; k < outline->count; k++) {
        double start = CLAMP(positions[k] - floor(season / 2), positions[0], latest);
        for (; to < outline->count && positions[to] < start + season - 0.5; to++)
            sum += outline->rest[to];
        for (; positions[from] < start - 0.5; from++)
            sum -= outline->rest[from];
        swings[k] = outline->rest[k] - sum / (double)(to - from);
    }
}

/* The share of a profile that stands out from the noise in its means. */
static double profile_trust(const double *sums, const double *counts, size_t season, double squares,
                            size_t count)
{
    double between = 0, phases = 0;
    for (size_t phase = 0; phase < season; phase++) {
        between += counts[phase] > 0 ? sums[phase] * sums[phase] / counts[phase] : 0;
        phases += counts[phase] > 0;
    }
    if (!(between > 0) || (double)count < 1.5 * phases)
        return 0;
    double noise = fmax(squares - between, 0) / ((double)count - phases);
    return fmax(1 - PROFILE_CAUTION * noise * phases / between, 0);
}

static void take_out_season(Outline *outline, size_t s)
{
    size_t season = outline->design->seasons[s];
    double *profile = outline->profiles[s], *counts = outline->scratch, *swings = counts + season,
           squares = 0;
    outline->phases[s] = fmod((double)outline->start / outline->per_step, (double)season) + 0.5;
    memset(profile, 0, season * sizeof *profile);
    if (outline->positions[outline->count - 1] - outline->positions[0] < 1.5 * (double)season)
        return;
    memset(counts, 0, season * sizeof *counts);
    find_swings(outline, (double)season, swings);
    for (size_t k = 0; k < outline->count; k++) {
        size_t phase = phase_of(outline, s, outline->positions[k]);
        profile[phase] += swings[k];
        counts[phase]++;
        squares += swings[k] * swings[k];
    }
    double trust = profile_trust(profile, counts, season, squares, outline->count);
    for (size_t phase = 0; phase < season; phase++)
        profile[phase] *= trust / fmax(counts[phase], 1);
    for (size_t k = 0; k < outline->count && trust > 0; k++)
        outline->rest[k] -= profile[phase_of(outline, s, outline->positions[k])];
}

double outline_season(const Outline *outline, double position)
{
    double sum = 0;
    for (size_t s = 0; s < outline->design->season_count; s++)
        sum += outline->profiles[s][phase_of(outline, s, position)];
    return sum;
}

static Moments moments_of(const double *values, size_t count, double least)
{
    double mean = 0, squares = 0;
    for (size_t k = 0; k < count; k++)
        mean += values[k];
    mean /= (double)count;
    for (size_t k = 0; k < count; k++)
        squares += (values[k] - mean) * (values[k] - mean);
    return (Moments){mean, fmax(sqrt(squares / fmax((double)count - 1, 1)), least)};
}

static double mean_step(const Outline *outline, size_t from, size_t to)
{
    double sum = 0;
    for (size_t k = from + 1; k < to; k++) {
        double distance = outline->positions[k] - outline->positions[k - 1];
        double change = fabs(outline->rest[k] - outline->rest[k - 1]);
        sum += distance == 1 ? change : change / sqrt(fmax(distance, LEAST_DISTANCE));
    }
    return sum / fmax((double)(to - from) - 1, 1);
}

double outline_slope(const Outline *outline, size_t from, size_t to)
{
    return (outline->rest[to] - outline->rest[from]) /
           fmax(outline->positions[to] - outline->positions[from], 1);
}

/* Training shows no gap longer than this. */
static double longest_gap(const Outline *outline)
{
    return (2 * WINDOW_FURTHEST + 1) * (double)outline->design->horizon;
}

/* A move across a longer gap counts as a walk's would across the longest. */
static double near_deviation(const Outline *outline, double least)
{
    double *closed = outline->scratch, longest = longest_gap(outline), shift = 0;
    for (size_t k = outline->near_from; k < outline->near_to; k++) {
        double length = k > outline->near_from ? outline->positions[k] - outline->positions[k - 1] : 0;
        if (length > longest)
            shift += (outline->rest[k] - outline->rest[k - 1]) * (1 - sqrt(longest / length));
        closed[k - outline->near_from] = outline->rest[k] - shift;
    }
    return moments_of(closed, outline->near_to - outline->near_from, least).deviation;
}

static void find_means(Outline *outline)
{
    double longest = longest_gap(outline);
    for (size_t k = outline->near_from + 1; k < outline->near_to; k++) {
        double length = outline->positions[k] - outline->positions[k - 1];
        outline->split = length > longest ? k : outline->split;
        longest = fmax(longest, length);
    }
    size_t split = outline->split, near = MAX(split, outline->near_from);
    outline->near_means[1] = moments_of(outline->rest + near, outline->near_to - near, 0).mean;
    outline->far_means[1] = moments_of(outline->rest + split, outline->count - split, 0).mean;
    if (split == 0)
        return;
    outline->near_means[0] =
        moments_of(outline->rest + outline->near_from, split - outline->near_from, 0).mean;
    outline->far_means[0] = moments_of(outline->rest, split, 0).mean;
}

static void measure(Outline *outline, double least)
{
    size_t from = outline->near_from, to = outline->near_to;
    outline->near_values = moments_of(outline->values + from, to - from, least);
    outline->near_deviation = near_deviation(outline, least);
    find_means(outline);
    outline->near_slope = outline_slope(outline, from, to - 1);
    outline->far_slope = outline_slope(outline, 0, outline->count - 1);
    outline->far_unit = fmax(mean_step(outline, 0, outline->count), least);
    /* A lull, such as a night of zeros, must not pass for the series' true size. */
    outline->near_unit = fmax(mean_step(outline, from, to), fmax(0.1 * outline->far_unit, least));
}

bool outline_around(Outline *outline, const WindowDesign *design, const Panel *panel, const Slot *slot,
                    Span span, size_t span_tokens, double least, double *room)
{
    *outline = (Outline){design, .start = span.from, .per_step = layout_places_per_step(panel->layout)};
    share_out(outline, most_points(design, span_tokens), room);
    gather(outline, slot, span, span_tokens);
    if (outline->count < MIN(FEWEST_POINTS, design->lookback))
        return false;
    memcpy(outline->rest, outline->values, outline->count * sizeof(double));
    for (size_t s = 0; s < design->season_count; s++)
        take_out_season(outline, s);
    measure(outline, least);
    return true;
}
