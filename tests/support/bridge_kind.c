#include "tests/support/bridge_kind.h"

#include "core/base/random.h"

#define LOOKBACK 10

size_t bridge_questions;
int64_t bridge_untils[BRIDGE_LOG];

/* The model is a bias, which the seed sets. */
static bool fit(const FitTask *task, void *model, GError **error G_GNUC_UNUSED)
{
    *(double *)model = (double)task->seed;
    return true;
}

static size_t lookback(const void *model G_GNUC_UNUSED)
{
    return LOOKBACK;
}

static Marginal bridge(const Series *series, int64_t time, int64_t until, double shift)
{
    size_t seen = times_count_until(series->times, series->count, until);
    size_t before = times_count_until(series->times, seen, time);
    double left = before ? 1 / (double)(time - series->times[before - 1]) : 0;
    double right = before < seen ? 1 / (double)(series->times[before] - time) : 0;
    double sum = (before ? left * series->values[before - 1] : 0) +
                 (before < seen ? right * series->values[before] : 0);
    Marginal marginal = {0};
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        marginal.knots[k] =
            seen < 3 ? NAN : shift + sum / (left + right) + marginal_scores()[k] / sqrt(left + right);
    return marginal;
}

static bool infer(const void *model, const Panel *panel, const Question *question, Answer *answer,
                  GError **error G_GNUC_UNUSED)
{
    const Layout *layout = panel->layout;
    bridge_untils[bridge_questions++ % BRIDGE_LOG] = question->until;
    Random random = {question->seed};
    for (size_t u = 0; u < question->count; u++) {
        Unknown unknown = question->unknowns[u];
        double known = 0;
        if (layout->known_count)
            track_copy(panel_track(panel, unknown.track->item, layout->channel_count - 1), unknown.place, 1,
                       &known);
        double shift = *(const double *)model + BRIDGE_PER_SERIES * (double)panel->track_count + known;
        answer->marginals[u] = bridge(unknown.track->series, unknown.place, question->until, shift);
        Random common = random_stream(question->seed, 1);
        for (size_t k = 0; k < question->paths; k++)
            answer->scores[u * question->paths + k] =
                (float)(M_SQRT1_2 * (random_normal(&common) + random_normal(&random)));
    }
    answer->groups = 2;
    return true;
}

const ModelKind bridge_kind = {.name = "bridge",
                               .uses = USES_ALL_SERIES | USES_PAST_COVARIATES | USES_KNOWN_COVARIATES,
                               .model_size = sizeof(double),
                               .fit = fit,
                               .lookback = lookback,
                               .infer = infer};
