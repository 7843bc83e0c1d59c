#include "core/compose/training/report.h"

#include "core/base/memory.h"
#include "core/evaluate/held_points.h"

bool report_add(Report *report, const Outlook *outlook, const double *scales, float *normal_scores,
                GError **error)
{
    size_t horizon = outlook->version->horizon, most = held_points_most(horizon);
    g_autofree Marginal *model = TRY_NEW(Marginal, most + horizon, error);
    g_autofree double *actual = TRY_NEW(double, most, error);
    g_autofree int64_t *places = TRY_NEW(int64_t, most, error);
    if (!model || !actual || !places)
        return false;
    Marginal *baseline = model + most;
    for (size_t cell = 0; normal_scores && cell < outlook->count * horizon; cell++)
        normal_scores[cell] = NAN;
    for (size_t o = 0; o < outlook->count; o++) {
        const Origin *origin = &outlook->origins[o];
        size_t count = held_points(outlook->panel, origin, horizon, places, actual);
        outlook_at(outlook, o, places, count, model);
        if (!outlook_baseline(outlook, o, horizon, baseline, error))
            return false;
        double scale = scales[origin->track - outlook->panel->tracks], before = report->model.pinball;
        for (size_t k = 0; k < count; k++) {
            size_t step = outlook_step(outlook, o, places[k]);
            scores_add(&report->model, &model[k], actual[k], scale);
            scores_add(&report->baseline, &baseline[step], actual[k], scale);
            if (normal_scores && !isnan(actual[k]))
                normal_scores[o * horizon + step] = (float)marginal_score(&model[k], actual[k]);
        }
        if (report->losses)
            report->losses[report->origins + o] = scale > 0 ? (report->model.pinball - before) / scale : 0;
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
