#include "core/evaluate/scores.h"

#include <glib.h>
#include <math.h>

void scores_add(Scores *scores, const Marginal *forecast, double actual, double scale)
{
    if (isnan(actual))
        return;
    double miss = fabs(actual - marginal_at(forecast, MARGINAL_MEDIAN)),
           mean_miss = actual - marginal_mean(forecast);
    scores->count++;
    scores->covered +=
        actual >= marginal_at(forecast, MARGINAL_LOW) && actual <= marginal_at(forecast, MARGINAL_HIGH);
    scores->absolute += miss;
    scores->squared += mean_miss * mean_miss;
    scores->size += fabs(actual);
    scores->pinball += marginal_pinball(forecast, actual);
    if (scale > 0) {
        scores->scaled += miss / scale;
        scores->scaled_count++;
    }
}

void scores_merge(Scores *scores, const Scores *other)
{
    scores->count += other->count;
    scores->covered += other->covered;
    scores->absolute += other->absolute;
    scores->squared += other->squared;
    scores->pinball += other->pinball;
    scores->size += other->size;
    scores->scaled += other->scaled;
    scores->scaled_count += other->scaled_count;
}

json_t *score_to_json(double score)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double rounded = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.5g", score), NULL);
    return isfinite(rounded) ? json_real(rounded) : json_null();
}

json_t *scores_to_json(const Scores *scores)
{
    return json_pack("{so so so so so}", "mase", score_to_json(scores->scaled / scores->scaled_count), "wql",
                     score_to_json(scores->pinball / scores->size), "mae",
                     score_to_json(scores->absolute / scores->count), "mse",
                     score_to_json(scores->squared / scores->count), "coverage",
                     score_to_json(scores->covered / scores->count));
}
