#include "core/evaluate/outcome_errors.h"

#include <math.h>

#include "core/base/statistics.h"

#define LEAST_SPREAD 0.2 /* of the mean one */

static double spread_at(const OutcomeErrors *errors, double prediction)
{
    double along = errors->high > errors->low ? (prediction - errors->low) / (errors->high - errors->low) : 0;
    return errors->spread_low + CLAMP(along, 0, 1) * (errors->spread_high - errors->spread_low);
}

/* A line through the errors' sizes, whose slope is dropped as far as chance could have made it. */
static void learn_spread(OutcomeErrors *errors, const double *predictions, const double *misses, size_t count)
{
    double centre = 0, size = 0, xx = 0, xy = 0, noise = 0;
    errors->low = errors->high = predictions[0];
    for (size_t c = 0; c < count; c++) {
        centre += predictions[c] / (double)count;
        size += fabs(misses[c]) / (double)count;
        errors->low = fmin(errors->low, predictions[c]);
        errors->high = fmax(errors->high, predictions[c]);
    }
    for (size_t c = 0; c < count; c++) {
        double x = predictions[c] - centre, y = fabs(misses[c]) - size;
        xx += x * x;
        xy += x * y;
        noise += x * y * x * y;
    }
    double slope = xy * xy > 2 * noise ? xy / xx * (1 - 2 * noise / (xy * xy)) : 0;
    if (slope > 0)
        errors->low = fmax(errors->low, centre - (1 - LEAST_SPREAD) * size / slope);
    if (slope < 0)
        errors->high = fmin(errors->high, centre - (1 - LEAST_SPREAD) * size / slope);
    errors->spread_low = fmax(size + slope * (errors->low - centre), 1e-12);
    errors->spread_high = fmax(size + slope * (errors->high - centre), 1e-12);
}

/* A new error is as likely to fall in any of the count + 1 gaps between the sorted ones. */
static double between_gaps(const double *sorted, size_t count, double level)
{
    double place = count > 1 ? (level * (double)(count + 1) - 1) / (double)(count - 1) : 0;
    return sorted_quantile(sorted, count, CLAMP(place, 0, 1));
}

OutcomeErrors outcome_errors_learn(const double *predictions, const double *labels, const uint8_t *folds,
                                   size_t count, size_t without)
{
    g_autofree double *kept = g_new(double, count + 1), *misses = g_new(double, count + 1);
    size_t used = 0;
    for (size_t c = 0; c < count; c++) {
        kept[used] = predictions[c];
        misses[used] = labels[c] - predictions[c];
        used += folds[c] != without;
    }
    OutcomeErrors errors = {.count = CLAMP(used, 1, OUTCOME_ERROR_KNOTS)};
    if (used == 0)
        return errors;
    learn_spread(&errors, kept, misses, used);
    for (size_t c = 0; c < used; c++)
        misses[c] /= spread_at(&errors, kept[c]);
    sort_doubles(misses, used);
    for (size_t k = 0; k < errors.count; k++)
        errors.knots[k] = between_gaps(misses, used, (double)(k + 1) / (double)(errors.count + 1));
    return errors;
}

/* Beyond the outermost errors it goes on as a normal distribution of their mean size would. */
double outcome_errors_quantile(const OutcomeErrors *errors, double prediction, double level)
{
    double edge = 1 / (double)(errors->count + 1), inner = CLAMP(level, edge, 1 - edge);
    double beyond = inner == level ? 0 : sqrt(M_PI / 2) * (normal_score(level) - normal_score(inner));
    return prediction +
           spread_at(errors, prediction) * (between_gaps(errors->knots, errors->count, inner) + beyond);
}

bool outcome_errors_cover(const OutcomeErrors *errors, double prediction, double label)
{
    return label >= outcome_errors_quantile(errors, prediction, 0.1) &&
           label <= outcome_errors_quantile(errors, prediction, 0.9);
}

void outcome_errors_transfer(Archive *archive, OutcomeErrors *errors)
{
    ARCHIVE_VALUE(archive, errors->low);
    ARCHIVE_VALUE(archive, errors->high);
    ARCHIVE_VALUE(archive, errors->spread_low);
    ARCHIVE_VALUE(archive, errors->spread_high);
    archive_positive(archive, &errors->count, OUTCOME_ERROR_KNOTS);
    archive_raw(archive, errors->knots, errors->count * sizeof *errors->knots);
}
