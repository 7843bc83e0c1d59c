#include "core/models/tactis/frames.h"

#include <string.h>

enum { LEVEL_POINTS = 4, SLOPE_POINTS = 2 };
enum { HINT_FAR_SLOPE = 3, HINT_NEAR_SLOPE };
/* The steps that a slope through the last few points is followed for, at most. */
#define SLOPE_REACH 4.0
/* The share of a sudden step's deviation that a move across a long gap is given, as it may have been gradual.
 */
#define MOVE_DOUBT 0.7
#define LARGEST_HINT 1e4
#define LARGEST_LOG_FACTOR 7.0

static size_t driver_count(const WindowDesign *design)
{
    return MIN(design->known, FRAME_MOST_COVARIATES);
}

size_t frames_hint_count(const WindowDesign *design)
{
    return FRAME_OWN_HINTS + 2 * driver_count(design);
}

void frames_transfer(Archive *archive, Frames *frames, const WindowDesign *design)
{
    frames->hints = archive->loading ? frames_hint_count(design) : frames->hints;
    archive_count(archive, &frames->rows);
    ARCHIVE_ARRAY(archive, frames->weights, frames->rows * frames->hints);
    ARCHIVE_ARRAY(archive, frames->usual, frames->rows);
    ARCHIVE_VALUE(archive, frames->cue_weights);
    ARCHIVE_VALUE(archive, frames->prior);
    archive_require(archive, frames->rows > 0);
}

void frames_clear(Frames *frames)
{
    g_free(frames->weights);
    g_free(frames->usual);
    *frames = (Frames){0};
}

double frames_usual(const Frames *frames, const Slot *slot)
{
    size_t id = slot->track->id;
    return id < frames->rows && frames->usual[id] > 0 ? frames->usual[id] : 0.1 * slot->track->scale;
}

void drivers_find(Drivers *drivers, const Panel *panel, const Slot *slot, const Outline *outline,
                  double usual)
{
    drivers->count = driver_count(outline->design);
    for (size_t c = 0; c < drivers->count; c++) {
        size_t channel = panel->layout->channel_count - outline->design->known + c;
        const Track *track = panel_track(panel, slot->track->item, channel);
        drivers->readings[c] = readings_of(panel, track, slot->known_until);
        drivers->factors[c] = track ? usual / track->scale : 0;
        double sum = 0, count = 0;
        for (size_t k = outline->near_from; k < outline->near_to; k++) {
            double value = readings_at(&drivers->readings[c], outline->places[k]);
            sum += isnan(value) ? 0 : value;
            count += !isnan(value);
        }
        drivers->near_means[c] = sum / count;
    }
}

/* A token's seen neighbour on one side. */
typedef struct {
    size_t point;
    double weight, distance; /* the weights of the two sides add up to 1 */
    double level, slope;     /* of the few points from there outward; the slope runs toward the token */
} Neighbour;

static void look_outward(Neighbour *neighbour, const Outline *outline, bool before)
{
    size_t point = neighbour->point, beyond = before ? point : outline->count - 1 - point;
    size_t count = MIN(beyond + 1, LEVEL_POINTS), reach = MIN(beyond, SLOPE_POINTS);
    for (size_t k = 0; k < count; k++)
        neighbour->level += outline->rest[before ? point - k : point + k] / (double)count;
    neighbour->slope =
        before ? outline_slope(outline, point - reach, point) : -outline_slope(outline, point, point + reach);
}

static void find_neighbours(Neighbour sides[2], const Outline *outline, double position, size_t next)
{
    sides[0] = (Neighbour){.point = next - (next > 0)};
    sides[1] = (Neighbour){.point = MIN(next, outline->count - 1)};
    for (size_t s = 0; s < 2; s++) {
        sides[s].distance = fabs(position - outline->positions[sides[s].point]);
        look_outward(&sides[s], outline, s == 0);
    }
    double between = sides[1].distance / (sides[0].distance + sides[1].distance);
    sides[0].weight = next == 0 ? 0 : next == outline->count ? 1 : between;
    sides[1].weight = 1 - sides[0].weight;
}

static double line_between(const Neighbour sides[2], const double *values)
{
    return sides[0].weight * values[sides[0].point] + sides[1].weight * values[sides[1].point];
}

static double mean_between(const Neighbour sides[2], const Outline *outline, const double means[2])
{
    return sides[0].weight * means[sides[0].point >= outline->split] +
           sides[1].weight * means[sides[1].point >= outline->split];
}

static void own_hints(double *hints, const Outline *outline, const Neighbour sides[2], double position,
                      double distance)
{
    double line = line_between(sides, outline->rest),
           ahead = position - line_between(sides, outline->positions);
    double remote = distance / (distance + (double)outline->design->horizon / 2);
    hints[0] = mean_between(sides, outline, outline->near_means) - line;
    hints[1] = remote * hints[0];
    hints[2] = remote * (mean_between(sides, outline, outline->far_means) - line);
    hints[HINT_FAR_SLOPE] = ahead * outline->far_slope;
    hints[HINT_NEAR_SLOPE] = ahead * outline->near_slope;
    hints[5] = outline_season(outline, position) - line_between(sides, outline->values) + line;
    hints[6] = -line;
    hints[7] = 0;
    for (const Neighbour *side = sides; side < sides + 2; side++) {
        hints[6] += side->weight * side->level;
        hints[7] += side->weight * side->slope * side->distance / (1 + side->distance / SLOPE_REACH);
    }
}

/* Returns the share of the covariates that are missing. */
static double driver_hints(double *hints, const Outline *outline, const Neighbour sides[2],
                           const Drivers *drivers, int64_t place)
{
    double missing = 0;
    for (size_t c = 0; c < drivers->count; c++) {
        const Readings *readings = &drivers->readings[c];
        double value = readings_at(readings, place), line = 0;
        for (const Neighbour *side = sides; side < sides + 2; side++)
            line += side->weight * readings_at(readings, outline->places[side->point]);
        *hints++ = drivers->factors[c] * (value - line);
        *hints++ = drivers->factors[c] * (value - drivers->near_means[c]);
        missing += isnan(value) ? 1 / (double)drivers->count : 0;
    }
    return missing;
}

static void set_cues(Guide *guide, const Outline *outline, double steps, double missing)
{
    float distance = logf((float)steps),
          roaming = logf((float)(outline->near_deviation / outline->near_unit));
    float cues[FRAME_CUES] = {
        [CUE_CONSTANT] = 1,
        [CUE_DISTANCE] = distance,
        [CUE_ROAMING] = roaming,
        [CUE_ROAMING_DISTANCE] = roaming * distance,
        [CUE_CALM] = logf((float)(outline->far_unit / outline->near_unit)),
        [CUE_BETWEEN] = guide->lean == 0,
        [CUE_BETWEEN_DISTANCE] = guide->lean == 0 ? distance : 0,
        [CUE_UNINFORMED] = (float)missing,
        [CUE_UNINFORMED_DISTANCE] = (float)missing * distance,
    };
    memcpy(guide->cues, cues, sizeof cues);
}

void guide_make(Guide *guide, const Outline *outline, const Drivers *drivers, int64_t place, size_t next)
{
    double position = outline_position(outline, place), hints[FRAME_MOST_HINTS];
    Neighbour sides[2];
    find_neighbours(sides, outline, position, next);
    guide->lean = (next > 0) - (next < outline->count);
    /* A Brownian bridge's variance, with a floor for the noise in the neighbours themselves. */
    double distance = fmax(next == 0 ? sides[1].distance : sides[0].weight * sides[0].distance, 0.2);
    double furthest = (WINDOW_FURTHEST + 1) * (double)outline->design->horizon;
    guide->excess = distance > furthest ? logf((float)(distance / furthest)) : 0;
    distance = fmin(distance, furthest);
    guide->walk =
        (Frame){outline->level + line_between(sides, outline->rest) + outline_season(outline, position),
                outline->near_unit * sqrt(distance)};
    bool straddles = sides[0].point < outline->split && sides[1].point >= outline->split;
    double move = straddles ? fabs(outline->near_means[1] - outline->near_means[0]) : 0;
    guide->least_scale =
        (float)(MOVE_DOUBT * move * sqrt(sides[0].weight * sides[1].weight) / guide->walk.scale);
    own_hints(hints, outline, sides, position, distance);
    double missing = driver_hints(hints + FRAME_OWN_HINTS, outline, sides, drivers, place);
    for (size_t h = 0; h < FRAME_OWN_HINTS + 2 * drivers->count; h++) {
        double hint = hints[h] / guide->walk.scale;
        guide->hints[h] = isnan(hint) ? 0 : (float)CLAMP(hint, -LARGEST_HINT, LARGEST_HINT);
    }
    set_cues(guide, outline, distance, missing);
}

Frame frames_apply(const Frames *frames, size_t row, const Guide *guide)
{
    const float *weights = frames->weights + row * frames->hints;
    double shift = 0, stretch = 0;
    for (size_t h = 0; h < frames->hints; h++)
        shift += weights[h] * guide->hints[h];
    for (size_t c = 0; c < FRAME_CUES; c++)
        stretch += frames->cue_weights[c] * guide->cues[c];
    /* Beyond what training saw, the scale goes on growing as it did, but never shrinks. */
    const double *cues = frames->cue_weights;
    stretch += guide->excess *
               CLAMP(0.5 + cues[CUE_DISTANCE] + cues[CUE_ROAMING_DISTANCE] * guide->cues[CUE_ROAMING], 0, 1);
    double scale = expf((float)CLAMP(stretch, -LARGEST_LOG_FACTOR, LARGEST_LOG_FACTOR));
    /* Nothing has shown that a slope holds for so long, so what it would add there only widens the frame. */
    if (guide->excess > 0) {
        double drift = weights[HINT_FAR_SLOPE] * guide->hints[HINT_FAR_SLOPE] +
                       weights[HINT_NEAR_SLOPE] * guide->hints[HINT_NEAR_SLOPE];
        double untested = -drift * expm1f(-guide->excess);
        shift -= untested;
        scale = hypot(scale, untested);
    }
    return (Frame){guide->walk.centre + shift * guide->walk.scale,
                   guide->walk.scale * fmax(scale, guide->least_scale)};
}
