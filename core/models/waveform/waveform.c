#include "core/models/waveform/waveform.h"

#include "core/base/memory.h"
#include "core/models/linear/linear.h"
#include "core/models/waveform/excerpt.h"
#include "core/models/waveform/nodes.h"
#include "core/models/waveform/parts.h"
#include "core/models/waveform/plan.h"

static FitCost cost(const FitShape *shape)
{
    return wave_plan(shape, MAX(shape->series + shape->items * (shape->channels - shape->targets), 1)).cost;
}

static size_t lookback(const void *state)
{
    return ((const Waveform *)state)->design.window.lookback;
}

/* From the first to the last of the series that are linked to this node. */
static TrackIds linked_span(const Cohort *cohort, size_t node)
{
    bool marked[COHORT_MOST_SERIES] = {0};
    marked[node] = true;
    cohort_mark_linked(cohort, marked);
    size_t first = 0, last = cohort->count - 1;
    while (!marked[first])
        first++;
    while (!marked[last])
        last--;
    return (TrackIds){cohort->ids[first], cohort->ids[last] + 1};
}

static TrackIds trained_cohort(const void *state, size_t id)
{
    const Waveform *model = state;
    for (const Cohort *cohort = model->cohorts; cohort < model->cohorts + model->cohort_count; cohort++) {
        size_t node = wave_node_of(cohort, id);
        if (node != SIZE_MAX)
            return linked_span(cohort, node);
    }
    return (TrackIds){id, id + 1};
}

static json_t *describe(const void *state)
{
    const Waveform *model = state;
    return wave_params_describe(&model->design, model->rate, model->steps);
}

static json_t *report(const void *state)
{
    const Waveform *model = state;
    size_t parameters = 0;
    for (size_t c = 0; c < model->cohort_count; c++)
        parameters += wave_network_parameter_count(&model->cohorts[c].network);
    return json_pack("{sI sI sI so?}", "parameters", (json_int_t)parameters, "cohorts",
                     (json_int_t)model->cohort_count, "best_step", (json_int_t)model->best_step,
                     "held_out_loss", json_real(model->loss));
}

static void transfer_linear(Archive *archive, Waveform *model)
{
    bool present = model->linear.kind;
    archive_bool(archive, &present);
    if (!present)
        return;
    if (archive->loading)
        model->linear = (Fitted){&plain_linear_kind, g_malloc0(plain_linear_kind.model_size)};
    plain_linear_kind.transfer(archive, model->linear.state);
}

void waveform_transfer(Archive *archive, void *state)
{
    Waveform *model = state;
    wave_design_transfer(archive, &model->design);
    ARCHIVE_VALUE(archive, model->rate);
    archive_size(archive, &model->steps, SIZE_MAX);
    archive_size(archive, &model->best_step, model->steps);
    ARCHIVE_VALUE(archive, model->loss);
    transfer_linear(archive, model);
    archive_count(archive, &model->cohort_count);
    if (archive->loading)
        model->cohorts = TRY_NEW(Cohort, model->cohort_count, NULL);
    archive_require(archive, model->cohorts && model->cohort_count > 0);
    for (size_t c = 0; model->cohorts && c < model->cohort_count && archive_ok(archive); c++) {
        if (archive->loading)
            model->cohorts[c].design = model->design;
        cohort_transfer(archive, &model->cohorts[c]);
    }
}

static void clear(void *state)
{
    Waveform *model = state;
    for (size_t c = 0; model->cohorts && c < model->cohort_count; c++)
        cohort_clear(&model->cohorts[c]);
    g_free(model->cohorts);
    model_clear(&model->linear);
}

const ModelKind waveform_kind = {
    .name = "waveform",
    .summary = "A network for long horizons that works on wavelet bands, and learns which series inform "
               "which (WaveForM).",
    .params = wave_params,
    .param_count = WAVE_PARAM_COUNT,
    .uses = USES_PAST_COVARIATES | USES_ALL_SERIES,
    .model_size = sizeof(Waveform),
    .cost = cost,
    .fit = waveform_fit,
    .lookback = lookback,
    .trained_cohort = trained_cohort,
    .predict = waveform_predict,
    .describe = describe,
    .report = report,
    .explain = waveform_explain,
    .transfer = waveform_transfer,
    .clear = clear,
};
