/* Forecasts: one pass of a cohort serves all of its series that are asked for from the same step. */
#include "core/models/waveform/excerpt.h"
#include "core/models/waveform/nodes.h"
#include "core/models/waveform/parts.h"
#include "core/models/waveform/pass.h"
#include "core/models/wild_values.h"

typedef struct {
    const Waveform *model;
    const Panel *panel;
    const Origin *origins;
    size_t count;
    double *mean;
} Request;

/* A new series has no node. The steps around the end of one that stopped long ago are not read for the rest.
 */
static bool stands_alone(const Request *request, const Origin *origin)
{
    int64_t newest = layout_last_step(&request->panel->layout->grid, request->panel->until);
    bool ended = origin->index + 1 >= track_end(origin->track) &&
                 newest - origin->index > (int64_t)request->model->design.window.horizon;
    return origin->track->id == TRACK_UNKNOWN || (ended && request->model->linear.kind);
}

static bool prepare(WavePass *pass, const Track **tracks, Track *copies, Tape *tape, GError **error)
{
    wave_nodes_find(pass->cohort, pass->panel, tracks, copies);
    tape_start(tape, NULL);
    wave_pass_forecast(pass, tape);
    return tape_reserve(tape, error);
}

static bool predict_cohort(const Request *request, const Cohort *cohort, GError **error)
{
    const Track *tracks[COHORT_MOST_SERIES] = {0};
    g_autofree Track *copies = g_new(Track, cohort->shared_count);
    WavePass pass = {cohort, request->panel, tracks, .count = 1};
    g_auto(Tape) tape;
    tape_init(&tape, &cohort->network.weights);
    const Tensor *forecast = NULL;
    for (size_t o = 0; o < request->count; o++) {
        const Origin *origin = &request->origins[o];
        size_t node = wave_node_of(cohort, origin->track->id);
        if (node == SIZE_MAX || stands_alone(request, origin))
            continue;
        if (!forecast && !prepare(&pass, tracks, copies, &tape, error))
            return false;
        if (!forecast || origin->index != pass.indices[0]) {
            pass.indices[0] = origin->index;
            tape_start(&tape, cohort->network.weights.block.data);
            forecast = wave_pass_forecast(&pass, &tape);
        }
        wave_pass_read(&pass, forecast, node, request->mean + o * cohort->design.window.horizon);
    }
    return true;
}

/* Marks the nodes whose series the request needs, and counts them. */
static size_t mark_needed(const Request *request, const Cohort *cohort, bool *marked)
{
    size_t asked = 0, needed = 0;
    for (const Origin *origin = request->origins; origin < request->origins + request->count; origin++) {
        size_t node = wave_node_of(cohort, origin->track->id);
        if (node != SIZE_MAX) {
            marked[node] = true;
            asked++;
        }
    }
    if (asked == 0)
        return 0;
    cohort_mark_linked(cohort, marked);
    for (size_t node = 0; node < cohort->count; node++)
        needed += marked[node];
    return needed;
}

static bool predict_needed(const Request *request, const Cohort *cohort, GError **error)
{
    bool marked[COHORT_MOST_SERIES] = {0};
    size_t needed = mark_needed(request, cohort, marked);
    if (needed == 0)
        return true;
    if (needed == cohort->count)
        return predict_cohort(request, cohort, error);
    Cohort excerpt = {0};
    bool predicted =
        cohort_excerpt(&excerpt, cohort, marked, error) && predict_cohort(request, &excerpt, error);
    cohort_clear(&excerpt);
    return predicted;
}

bool waveform_predict(const void *state, const Panel *panel, const Origin *origins, size_t count,
                      double *mean, GError **error)
{
    const Waveform *model = state;
    Request request = {model, panel, origins, count, mean};
    size_t horizon = model->design.window.horizon;
    for (size_t o = 0; o < count; o++) {
        mean[o * horizon] = NAN;
        if (model->linear.kind && stands_alone(&request, &origins[o]) &&
            !model->linear.kind->predict(model->linear.state, panel, &origins[o], 1, mean + o * horizon,
                                         error))
            return false;
    }
    unsigned mode = denormals_flush();
    bool predicted = true;
    for (size_t c = 0; c < model->cohort_count && predicted; c++)
        predicted = predict_needed(&request, &model->cohorts[c], error);
    denormals_restore(mode);
    wild_values_void(panel, origins, count, model->design.window.lookback, horizon, mean);
    return predicted;
}
