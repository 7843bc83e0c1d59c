#include "core/models/local/local.h"

#include <string.h>

#include "core/base/haste.h"
#include "core/base/memory.h"

/* A series that has been silent for longer than this is no longer described by its parameters. */
#define LONGEST_SILENCE MODEL_MAX_LOOKBACK
#define MOST_LABELS 12
#define CORES 2
#define BACKTESTS 2
#define SECONDS_PER_STEP_READ 4e-8

LocalSettings local_settings(const FitShape *shape)
{
    LocalSettings settings = {shape->horizon, shape->lookback, .season_count = shape->season_count};
    memcpy(settings.seasons, shape->seasons, sizeof settings.seasons);
    memcpy(settings.params, shape->params, sizeof settings.params);
    return settings;
}

FitCost local_cost(const LocalMethod *method, const FitShape *shape)
{
    LocalSettings settings = local_settings(shape);
    LocalSizes sizes = method->sizes(&settings);
    size_t steps = MIN(shape->steps / MAX(shape->series, 1), sizes.fitted);
    double series = (double)shape->series,
           tracks = series * (double)shape->channels / (double)MAX(shape->targets, 1);
    double origins = fmin((double)shape_origins(shape), (double)shape->steps / 5);
    double forecasting = BACKTESTS * origins * (double)MIN(steps, sizes.lookback) * SECONDS_PER_STEP_READ;
    /* Both count the refit too. */
    return (FitCost){.bytes = 2 * tracks * (double)sizes.record * sizeof(double),
                     .seconds = shape_gap_cost(shape) *
                                (2 * series * method->seconds(&settings, steps) / fmin(series, CORES) +
                                 forecasting / CORES)};
}

Stretch stretch_before(const Origin *origin, size_t most)
{
    Origin last;
    if (!origin_rewind(origin, &last))
        return (Stretch){0};
    const Track *track = origin->track;
    int64_t first = MAX(last.index + 1 - (int64_t)most, track->first);
    while (isnan(track->values[first - track->first]))
        first++;
    return (Stretch){track->values + (first - track->first), (size_t)(last.index + 1 - first), first,
                     &track->grid};
}

size_t local_lookback(const void *state)
{
    const LocalModel *model = state;
    return model->sizes.lookback;
}

/* Whether the series has since doubled in length, or left the range that its parameters were fitted to. */
static bool has_outgrown(const Extent *extent, Stretch recent)
{
    int64_t end = recent.first + (int64_t)recent.count;
    double margin = (extent->high - extent->low) / 4;
    for (int64_t index = MAX(extent->end, recent.first); index < end; index++) {
        double value = recent.values[index - recent.first];
        if (value < extent->low - margin || value > extent->high + margin)
            return true;
    }
    return end - extent->end >= extent->end - extent->first;
}

/* A series that is new since training, or no longer what it was, is fitted now. NULL if it does not suit. */
static const double *find_record(const LocalModel *model, const Track *track, Stretch recent, double *spare)
{
    bool is_known = track->id < model->track_count;
    if (!is_known || has_outgrown(&model->extents[track->id], recent)) {
        memset(spare, 0, model->sizes.record * sizeof *spare);
        if (haste_allows(false, NULL) && model->method->fit(&model->settings, recent, NULL, spare))
            return spare;
    }
    return is_known && model->is_fitted[track->id] ? model->records + track->id * model->sizes.record : NULL;
}

/* What a forecast starts from. */
typedef struct {
    Stretch recent;
    size_t silence;       /* missing steps between those and the origin */
    const double *record; /* NULL if there can be no forecast */
} Footing;

static Footing footing_of(const LocalModel *model, const Origin *origin, double *spare)
{
    Stretch recent = stretch_before(origin, model->sizes.lookback);
    size_t silence = (size_t)(origin->index + 1 - recent.first) - recent.count;
    bool is_heard = recent.count && silence <= LONGEST_SILENCE;
    return (Footing){recent, silence, is_heard ? find_record(model, origin->track, recent, spare) : NULL};
}

bool local_predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                   GError **error)
{
    (void)panel;
    const LocalModel *model = state;
    size_t horizon = model->settings.horizon;
    g_autofree double *spare = TRY_NEW(double, model->sizes.record, error);
    if (!spare)
        return false;
    for (size_t o = 0; o < count; o++, mean += horizon) {
        mean[0] = NAN;
        Footing footing = footing_of(model, &origins[o], spare);
        if (!footing.record)
            continue;
        g_autofree double *ahead = g_new0(double, footing.silence + horizon);
        model->method->forecast(&model->settings, footing.record, footing.recent, footing.silence + horizon,
                                ahead);
        if (!isnan(ahead[0]))
            memcpy(mean, ahead + footing.silence, horizon * sizeof *mean);
    }
    return true;
}

/* Each part is what it adds to those before it. */
static void explain_parts(const LocalModel *model, Footing footing, const Explanation *explanation,
                          size_t position)
{
    const char *const *names = model->method->parts;
    size_t horizon = explanation->horizon, part = 0;
    g_autofree double *ahead = g_new0(double, footing.silence + horizon), *before = g_new(double, horizon);
    const double *with = ahead + footing.silence;
    for (; names[part + 1]; part++) {
        model->method->forecast_parts(&model->settings, footing.record, footing.recent, part + 1,
                                      footing.silence + horizon, ahead);
        if (part == 0) {
            explain_level(explanation, position, with[0]);
            for (size_t step = 0; step < horizon; step++)
                before[step] = with[0];
        }
        explain_difference(explanation, position, names[part], with, before);
        memcpy(before, with, horizon * sizeof *before);
    }
    explain_difference(explanation, position, names[part], explanation->accounts[position].point, before);
}

bool local_explain(const void *state, const Explanation *explanation, GError **error)
{
    const LocalModel *model = state;
    g_autofree double *spare = TRY_NEW(double, model->sizes.record, error);
    if (!spare)
        return false;
    for (size_t o = 0; o < explanation->count; o++) {
        Footing footing = footing_of(model, &explanation->origins[o], spare);
        char label[LOCAL_LABEL_SIZE];
        model->method->label(&model->settings, footing.record, label);
        json_object_set_new(explanation->accounts[o].entry, "form", json_string(label));
        if (model->method->parts)
            explain_parts(model, footing, explanation, o);
    }
    return true;
}

json_t *local_report(const void *state)
{
    const LocalModel *model = state;
    json_auto_t *counts = json_object();
    for (size_t t = 0; t < model->track_count; t++) {
        char label[LOCAL_LABEL_SIZE];
        if (!model->is_fitted[t])
            continue;
        model->method->label(&model->settings, model->records + t * model->sizes.record, label);
        json_object_set_new(counts, label,
                            json_integer(json_integer_value(json_object_get(counts, label)) + 1));
    }
    json_t *commonest = json_object(), *count;
    while (json_object_size(counts) > 0 && json_object_size(commonest) < MOST_LABELS) {
        const char *label, *best = NULL;
        json_object_foreach (counts, label, count)
            if (!best || json_integer_value(count) > json_integer_value(json_object_get(counts, best)))
                best = label;
        json_object_set(commonest, best, json_object_get(counts, best));
        json_object_del(counts, best);
    }
    return json_pack("{so}", "forms", commonest);
}

/* Methods count and index with these. */
static bool param_is_in_reach(const Param *param, double value)
{
    if (isnan(value) || param->type == PARAM_NUMBER)
        return true;
    if (param->type == PARAM_BOOLEAN)
        return value == 0 || value == 1;
    return value >= 0 && value <= (param->choices ? g_strv_length((char **)param->choices) - 1 : param->high);
}

void local_transfer_settings(const ModelKind *kind, Archive *archive, LocalSettings *settings)
{
    archive_horizon(archive, &settings->horizon, MODEL_MAX_HORIZON);
    archive_size(archive, &settings->lookback, MODEL_MAX_LOOKBACK);
    archive_size(archive, &settings->season_count, GRID_MAX_SEASONS);
    for (size_t s = 0; s < settings->season_count; s++)
        archive_positive(archive, &settings->seasons[s], MODEL_MAX_LOOKBACK);
    ARCHIVE_VALUE(archive, settings->params);
    for (size_t p = 0; p < kind->param_count; p++)
        archive_require(archive, param_is_in_reach(&kind->params[p], settings->params[p]));
}

void local_transfer(const LocalMethod *method, const ModelKind *kind, Archive *archive, LocalModel *model)
{
    LocalSettings *settings = &model->settings;
    local_transfer_settings(kind, archive, settings);
    archive_count(archive, &model->sizes.record);
    archive_size(archive, &model->sizes.fitted, SIZE_MAX);
    archive_positive(archive, &model->sizes.lookback, MODEL_MAX_LOOKBACK);
    archive_count(archive, &model->track_count);
    G_STATIC_ASSERT(sizeof(Extent) == 32);
    ARCHIVE_ARRAY(archive, model->extents, model->track_count);
    ARCHIVE_ARRAY(archive, model->is_fitted, model->track_count);
    ARCHIVE_ARRAY(archive, model->records, model->track_count * model->sizes.record);
    for (size_t t = 0; t < model->track_count && archive_ok(archive); t++)
        archive_require(archive, archive_time_fits(model->extents[t].first) &&
                                     archive_time_fits(model->extents[t].end));
    if (archive->loading && archive_ok(archive)) {
        model->method = method;
        archive_require(archive, method->sizes(settings).record == model->sizes.record);
    }
}

void local_clear(void *state)
{
    LocalModel *model = state;
    g_free(model->extents);
    g_free(model->is_fitted);
    g_free(model->records);
}
