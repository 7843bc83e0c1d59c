#include "core/compose/report.h"

#include "core/base/memory.h"

bool report_add(Report *report, const Outlook *outlook, const double *scales, float *normal_scores,
                GError **error)
{
    size_t horizon = outlook->version->horizon;
    g_autofree Marginal *model = TRY_NEW(Marginal, 2 * horizon, error);
    g_autofree double *actual = TRY_NEW(double, horizon, error);
    if (!model || !actual)
        return false;
    Marginal *baseline = model + horizon;
    for (size_t o = 0; o < outlook->count; o++) {
        const Origin *origin = &outlook->origins[o];
        track_copy(origin->track, origin->index + 1, horizon, actual);
        outlook_marginals(outlook, o, horizon, model);
        if (!outlook_baseline(outlook, o, horizon, baseline, error))
            return false;
        double scale = scales[origin->track - outlook->panel->tracks];
        for (size_t step = 0; step < horizon; step++) {
            scores_add(&report->model, &model[step], actual[step], scale);
            scores_add(&report->baseline, &baseline[step], actual[step], scale);
            if (normal_scores)
                normal_scores[o * horizon + step] =
                    isnan(actual[step]) ? NAN : (float)marginal_score(&model[step], actual[step]);
        }
    }
    report->origins += outlook->count;
    return true;
}

json_t *report_to_json(const Report *report)
{
    return json_pack("{so so sI sI}", "model", scores_to_json(&report->model), "seasonal_naive",
                     scores_to_json(&report->baseline), "origins", (json_int_t)report->origins, "points",
                     (json_int_t)report->model.count);
}
