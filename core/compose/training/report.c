#include "core/compose/training/report.h"

#include "core/base/memory.h"
#include "core/evaluate/held_points.h"
#include "core/evaluate/origin_blocks.h"

typedef struct {
    const Outlook *outlook;
    const double *scales;
    float *normal_scores; /* may be NULL, as may the next */
    double *losses;
    Scores model[MOST_ORIGIN_BLOCKS], baseline[MOST_ORIGIN_BLOCKS];
} Scoring;

static bool score_block(void *context, OriginBlock block, GError **error)
{
    Scoring *scoring = context;
    const Outlook *outlook = scoring->outlook;
    size_t horizon = outlook->version->horizon, most = held_points_most(horizon);
    g_autofree Marginal *model = TRY_NEW(Marginal, most + horizon, error);
    g_autofree double *actual = TRY_NEW(double, most, error);
    g_autofree int64_t *places = TRY_NEW(int64_t, most, error);
    if (!model || !actual || !places)
        return false;
    Marginal *baseline = model + most;
    Scores of_model = {0}, of_baseline = {0};
    for (size_t o = block.first; o < block.end; o++) {
        const Origin *origin = &outlook->origins[o];
        size_t count = held_points(outlook->panel, origin, horizon, places, actual);
        outlook_at(outlook, o, places, count, model);
        if (!outlook_baseline(outlook, o, horizon, baseline, error))
            return false;
        double scale = scoring->scales[origin->track - outlook->panel->tracks], before = of_model.pinball;
        for (size_t k = 0; k < count; k++) {
            size_t step = outlook_step(outlook, o, places[k]);
            scores_add(&of_model, &model[k], actual[k], scale);
            scores_add(&of_baseline, &baseline[step], actual[k], scale);
            if (scoring->normal_scores && !isnan(actual[k]))
                scoring->normal_scores[o * horizon + step] = (float)marginal_score(&model[k], actual[k]);
        }
        if (scoring->losses)
            scoring->losses[o] = scale > 0 ? (of_model.pinball - before) / scale : 0;
    }
    scoring->model[block.number] = of_model;
    scoring->baseline[block.number] = of_baseline;
    return true;
}

bool report_add(Report *report, const Outlook *outlook, const double *scales, float *normal_scores,
                GError **error)
{
    size_t horizon = outlook->version->horizon;
    for (size_t cell = 0; normal_scores && cell < outlook->count * horizon; cell++)
        normal_scores[cell] = NAN;
    Scoring scoring = {outlook, scales, normal_scores,
                       .losses = report->losses ? report->losses + report->origins : NULL};
    if (!origin_blocks_try(outlook->crew, outlook->count, horizon, score_block, &scoring, error))
        return false;
    for (size_t block = 0; block < MOST_ORIGIN_BLOCKS; block++) {
        scores_merge(&report->model, &scoring.model[block]);
        scores_merge(&report->baseline, &scoring.baseline[block]);
    }
    report->origins += outlook->count;
    return true;
}

void report_merge(Report *report, const Report *other)
{
    scores_merge(&report->model, &other->model);
    scores_merge(&report->baseline, &other->baseline);
    report->origins += other->origins;
}

/* Scores hold doubles alone, and these bytes are never stored. */
void report_transfer(Archive *archive, Report *report)
{
    archive_raw(archive, &report->model, sizeof report->model);
    archive_raw(archive, &report->baseline, sizeof report->baseline);
    archive_size(archive, &report->origins, SIZE_MAX);
}

json_t *report_to_json(const Report *report)
{
    return json_pack("{so so sI sI}", "model", scores_to_json(&report->model), "seasonal_naive",
                     scores_to_json(&report->baseline), "origins", (json_int_t)report->origins, "points",
                     (json_int_t)report->model.count);
}
