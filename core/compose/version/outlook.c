/* Getting the point forecasts and answers that an outlook holds. */
#include "core/compose/version/outlook.h"

#include "core/base/memory.h"
#include "core/evaluate/held_points.h"

bool outlook_predict_baseline(const Outlook *outlook, size_t position, double *mean, GError **error)
{
    const Version *version = outlook->version;
    return model_predict(&version->fallback.model, outlook->panel, &outlook->origins[position], 1, NULL,
                         (Points){version->horizon, mean, NULL}, error);
}

/* A network never gives a constant back exactly. Where nothing that it reads of a series moves, the series'
 * own value is the forecast. */
static void hold_if_constant(const Outlook *outlook, size_t position)
{
    const Origin *origin = &outlook->origins[position];
    const Track *track = origin->track;
    int64_t end = MIN(origin->index + 1, track_end(track));
    double value = NAN;
    size_t present = 0;
    for (int64_t index = MAX(end - (int64_t)version_lookback(outlook->version), track->first); index < end;
         index++) {
        double next = track->values[index - track->first];
        if (!isnan(next - value) && next != value)
            return;
        value = isnan(next) ? value : next;
        present += !isnan(next);
    }
    /* Among items of one family, a lone value says less than the others do. */
    if (present == 1 && !outlook->fell_back[position] && outlook->version->main.calibration.crowd_count > 0)
        return;
    outlook->constant[position] = !isnan(value);
    Points points = outlook_points(outlook, position);
    for (size_t step = 0; step < points.horizon && !isnan(value); step++) {
        points.mean[step] = value;
        points.doubt[step] = 0;
    }
}

size_t outlook_step(const Outlook *outlook, size_t position, int64_t place)
{
    return MIN(outlook_distance(outlook, position, place), outlook->version->horizon - 1);
}

static bool make_room(Outlook *outlook, GError **error)
{
    size_t horizon = outlook->version->horizon, count = outlook->count;
    outlook->mean = TRY_NEW(double, (count * horizon), error);
    outlook->doubt = TRY_NEW(double, (count * horizon), error);
    outlook->fell_back = TRY_NEW(bool, count, error);
    outlook->constant = TRY_NEW(bool, count, error);
    return outlook->mean && outlook->doubt && outlook->fell_back && outlook->constant;
}

static bool predict(Outlook *outlook, const Fitted *model, Crew *crew, GError **error)
{
    if (!model_predict(model, outlook->panel, outlook->origins, outlook->count, crew,
                       outlook_points(outlook, 0), error))
        return false;
    for (size_t o = 0; o < outlook->count; o++)
        outlook->fell_back[o] = isnan(outlook_points(outlook, o).mean[0]);
    return true;
}

/* The medians serve as the point forecasts. */
static bool infer(Outlook *outlook, const Asking *asking, Crew *crew, GError **error)
{
    Inquiry *inquiry = &outlook->inquiry;
    if (!inquiry_run(inquiry, &outlook->version->main.model, outlook->panel, outlook->origins, outlook->count,
                     asking, crew, error))
        return false;
    for (size_t o = 0; o < outlook->count; o++) {
        Slice slice = inquiry->slices[o];
        for (size_t u = slice.first; u < slice.first + slice.count; u++) {
            size_t step = outlook_step(outlook, o, inquiry->unknowns[u].place);
            outlook_points(outlook, o).mean[step] = inquiry->marginals[u].knots[MARGINAL_MEDIAN];
            outlook->fell_back[o] |= !outlook_can_use(&inquiry->marginals[u]);
        }
    }
    return true;
}

static bool predict_bare(Outlook *outlook, const Fitted *model, Crew *crew, GError **error)
{
    size_t horizon = outlook->version->horizon, cells = outlook->count * horizon;
    Panel bare = *outlook->panel;
    bare.embedding_width = 0;
    outlook->moved = TRY_NEW(double, cells, error);
    outlook->bare = TRY_NEW(double, cells, error);
    return outlook->moved && outlook->bare &&
           model_predict(model, &bare, outlook->origins, outlook->count, crew,
                         (Points){horizon, outlook->bare, NULL}, error);
}

/* What follows the model's answers. */
static bool settle(Outlook *outlook, GError **error)
{
    for (size_t cell = 0; cell < outlook->count * outlook->version->horizon && outlook->moved; cell++)
        outlook->moved[cell] = fmax(fabs(outlook->mean[cell] - outlook->bare[cell]), 0); /* 0 for NaN */
    for (size_t o = 0; o < outlook->count; o++) {
        if (outlook->fell_back[o] &&
            !outlook_predict_baseline(outlook, o, outlook_points(outlook, o).mean, error))
            return false;
        hold_if_constant(outlook, o);
    }
    return true;
}

bool outlook_start_baseline(Outlook *outlook, const Version *version, const Backtest *backtest, Crew *crew,
                            GError **error)
{
    *outlook = (Outlook){version, backtest->panel, backtest->origins, .count = backtest->count, .crew = crew};
    if (!make_room(outlook, error) || !predict(outlook, &version->fallback.model, crew, error))
        return false;
    for (size_t o = 0; o < outlook->count; o++)
        outlook->fell_back[o] = true;
    return true;
}

bool outlook_ask(Outlook *outlook, const Asking *asking, Crew *crew, GError **error)
{
    const Fitted *model = &outlook->version->main.model;
    outlook->crew = crew;
    if (!make_room(outlook, error) ||
        !(model->kind->infer ? infer(outlook, asking, crew, error) : predict(outlook, model, crew, error)))
        return false;
    return (!outlook->version->reads_documents || predict_bare(outlook, model, crew, error)) &&
           settle(outlook, error);
}

bool outlook_ask_again(Outlook *outlook, GError **error)
{
    return predict(outlook, &outlook->version->main.model, NULL, error) && settle(outlook, error);
}

bool outlook_start(Outlook *outlook, const Version *version, const Panel *panel, const Origin *origins,
                   size_t count, Crew *crew, GError **error)
{
    *outlook = (Outlook){version, panel, origins, .count = count};
    Backtest held = {.panel = panel, .horizon = version->horizon, .origins = (Origin *)origins};
    Asking asking = held_points_asking(&held);
    return outlook_ask(outlook, &asking, crew, error);
}

size_t outlook_answer(const Outlook *outlook, size_t position, const int64_t *places, size_t nth)
{
    if (outlook_is_stepwise(outlook))
        return outlook_step(outlook, position, places[nth]);
    /* A place that is given several times was asked for once. */
    Slice slice = outlook->inquiry.slices[position];
    size_t asked = MIN(nth, slice.count - 1);
    while (asked > 0 && outlook->inquiry.unknowns[slice.first + asked].place > places[nth])
        asked--;
    return asked;
}

const float *outlook_draws(const Outlook *outlook, size_t position, const int64_t *places, size_t nth)
{
    const Inquiry *inquiry = &outlook->inquiry;
    if (!inquiry->scores || outlook->fell_back[position])
        return NULL;
    size_t asked = outlook_answer(outlook, position, places, nth);
    return inquiry->scores + (inquiry->slices[position].first + asked) * inquiry->paths;
}

void outlook_clear(Outlook *outlook)
{
    g_free(outlook->mean);
    g_free(outlook->doubt);
    g_free(outlook->moved);
    g_free(outlook->bare);
    g_free(outlook->fell_back);
    g_free(outlook->constant);
    inquiry_clear(&outlook->inquiry);
    *outlook = (Outlook){0};
}
