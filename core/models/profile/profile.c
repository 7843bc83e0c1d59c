#include "core/models/profile/profile.h"

#include "core/base/memory.h"
#include "core/models/effects/adjusted.h"
#include "core/models/profile/reading.h"

#define LONGEST_SEASON 1000
#define LEAST_CYCLES 4
#define READ_CYCLES 64
#define LONGEST_LOOKBACK 4000
/* The pooled profile is drawn toward 0 as if this many more series had none. */
#define PRIOR_SERIES 3
#define SECONDS_PER_STEP 4e-8

typedef struct {
    size_t horizon, season, lookback, fields;
    double *pooled; /* [fields][season] in each series' deviations */
} Profile;

/* The longest that holds the shortest whole, as a week does a day, and that the series have seen often. */
static size_t choose_season(const FitShape *shape)
{
    size_t season = shape->season_count ? MIN(shape->seasons[0], MODEL_MAX_LOOKBACK) : 1;
    size_t longest = MIN(shape->steps / MAX(shape->series, 1) / LEAST_CYCLES, LONGEST_SEASON);
    for (size_t s = 1; s < shape->season_count; s++)
        if (shape->seasons[s] <= longest && shape->seasons[s] % season == 0)
            season = shape->seasons[s];
    return season;
}

static size_t choose_lookback(const FitShape *shape, size_t season)
{
    size_t usual = MAX(MIN(READ_CYCLES * profile_cycle(season), LONGEST_LOOKBACK), LEAST_CYCLES * season);
    return MIN(shape->lookback ? shape->lookback : usual, MODEL_MAX_LOOKBACK);
}

static FitCost cost(const FitShape *shape)
{
    size_t readings = 2 * (shape->series + shape_origins(shape));
    return (FitCost){.seconds = SECONDS_PER_STEP *
                                (double)(readings * choose_lookback(shape, choose_season(shape)))};
}

static bool fit(const FitTask *task, void *state, GError **error)
{
    Profile *model = state;
    const Panel *panel = task->panel;
    size_t season = choose_season(&task->shape), fields = panel->layout->target_count;
    *model = (Profile){task->shape.horizon, season, choose_lookback(&task->shape, season), fields,
                       TRY_NEW(double, (fields * season), error)};
    g_autofree double *tellers = TRY_NEW(double, (fields * season), error);
    g_auto(ProfileReading) reading = {0};
    if (!model->pooled || !tellers || !profile_reading_start(&reading, season, model->lookback, error))
        return false;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        if (!panel_is_target(panel, track) ||
            !profile_read(&reading, panel, &(Origin){track, .index = task->splits[t] - 1}, NULL) ||
            !isnormal(reading.deviation))
            continue;
        for (size_t place = 0; place < season; place++) {
            double told = reading.weights[place] / (reading.weights[place] + 1);
            model->pooled[track->channel * season + place] +=
                told * reading.profile[place] / reading.deviation;
            tellers[track->channel * season + place] += told;
        }
    }
    for (size_t cell = 0; cell < fields * season; cell++)
        model->pooled[cell] /= tellers[cell] + PRIOR_SERIES;
    return true;
}

static size_t lookback(const void *state)
{
    return ((const Profile *)state)->lookback;
}

static bool predict(const void *state, const Panel *panel, const Origin *origins, size_t count, double *mean,
                    GError **error)
{
    const Profile *model = state;
    g_auto(ProfileReading) reading = {0};
    if (!profile_reading_start(&reading, model->season, model->lookback, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        size_t field = origins[o].track->channel;
        const double *pooled = field < model->fields ? model->pooled + field * model->season : NULL;
        if (profile_read(&reading, panel, &origins[o], pooled))
            profile_forecast(&reading, model->horizon, mean + o * model->horizon);
        else
            mean[o * model->horizon] = NAN;
    }
    return true;
}

static void transfer(Archive *archive, void *state)
{
    Profile *model = state;
    archive_horizon(archive, &model->horizon, MODEL_MAX_HORIZON);
    archive_positive(archive, &model->season, MODEL_MAX_LOOKBACK);
    archive_positive(archive, &model->lookback, MODEL_MAX_LOOKBACK);
    archive_size(archive, &model->fields, UINT32_MAX);
    ARCHIVE_ARRAY(archive, model->pooled, model->fields * model->season);
}

static void clear(void *state)
{
    g_free(((Profile *)state)->pooled);
}

static const ModelKind plain = {
    .model_size = sizeof(Profile),
    .cost = cost,
    .fit = fit,
    .lookback = lookback,
    .predict = predict,
    .transfer = transfer,
    .clear = clear,
};

ADJUSTED_KIND(profile_kind, plain, false, .name = "profile",
              .summary = "A level and a seasonal profile from weighted means that skip gaps.",
              .uses = USES_DOCUMENTS | USES_KNOWN_COVARIATES);
