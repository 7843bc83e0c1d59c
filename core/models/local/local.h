/* Kinds that fit each series by itself. Such a kind supplies a LocalMethod, which works on plain arrays; the
 * spreading over cores, storing, gaps at the end, and series that are new since training are handled here.
 * A method's functions are pure, and run on many threads at once. */
#pragma once

#include "core/models/effects/adjusted.h"

#define LOCAL_LABEL_SIZE 48

/* Consecutive steps of one series. Values may be NaN, but the first and the last are present. */
typedef struct {
    const double *values;
    size_t count;
    int64_t first; /* the grid index of values[0], which fixes the phase of any season */
    const Grid *grid;
} Stretch;

typedef struct {
    size_t horizon;
    size_t lookback;                  /* as the user stated it; 0 if not */
    size_t seasons[GRID_MAX_SEASONS]; /* those of the panel, ascending; a given series may not show them */
    size_t season_count;
    double params[MODEL_MAX_PARAMS];
} LocalSettings;

typedef struct {
    size_t record;   /* doubles that hold one series' parameters and state */
    size_t fitted;   /* how many of a series' newest steps `fit` is given */
    size_t lookback; /* and `forecast`; at most MODEL_MAX_LOOKBACK */
} LocalSizes;

typedef struct {
    LocalSizes (*sizes)(const LocalSettings *settings);
    /* CPU seconds on one modest core to fit a series of this many steps once. */
    double (*seconds)(const LocalSettings *settings, size_t steps);
    /* Fills the zeroed record, or returns false if the series does not suit. `previous` is NULL, or in the
     * refit the record of the same series without its newest steps, to start from. */
    bool (*fit)(const LocalSettings *settings, Stretch series, const double *previous, double *record);
    /* Fills mean[steps] for the steps after `recent`, or mean[0] with NaN. `recent` may end anywhere: long
     * after the fitted steps, or among them, and then nothing but the parameters may tell of later values.
     * Its values may have been corrected since the fit. `steps` exceeds the horizon where the newest values
     * are missing. */
    void (*forecast)(const LocalSettings *settings, const double *record, Stretch recent, size_t steps,
                     double *mean);
    /* The form that was chosen, such as ETS(A,Ad,N). Reports count the series of each. */
    void (*label)(const LocalSettings *settings, const double *record, char label[LOCAL_LABEL_SIZE]);
    /* Optional: the names of two or more parts of a forecast, NULL-terminated, of which the first holds the
     * level; and `forecast` with only the first `count` of them, which is never all. */
    const char *const *parts;
    void (*forecast_parts)(const LocalSettings *settings, const double *record, Stretch recent, size_t count,
                           size_t steps, double *mean);
} LocalMethod;

/* A count kept in a record, which may come from a damaged file. */
static inline size_t stored_count(double stored, size_t most)
{
    return stored >= 0 && stored <= (double)most ? (size_t)stored : 0;
}

/* What training saw of a series, held-out steps included. */
typedef struct {
    int64_t first, end;
    double low, high;
} Extent;

typedef struct {
    const LocalMethod *method;
    LocalSettings settings;
    LocalSizes sizes;
    size_t track_count;
    Extent *extents;    /* [track_count] */
    uint8_t *is_fitted; /* [track_count], by Track.id */
    double *records;    /* [track_count][sizes.record] */
} LocalModel;

FitCost local_cost(const LocalMethod *method, const FitShape *shape);
LocalSettings local_settings(const FitShape *shape);
/* At most `most` steps up to the origin's last value. Empty if there is none. */
Stretch stretch_before(const Origin *origin, size_t most);

/* The context of a fit's parts, which are blocks of series. Private to fit.c. */
typedef struct {
    LocalModel model;
    Stretch *series; /* [model.track_count]; empty for those that are not fitted */
    size_t block_tracks;
    Grid *grids; /* [model.track_count] if it was loaded: it is then one block, and owns all that it points to
                  */
} LocalBlocks;

/* `kind` is the one that LOCAL_KIND made of the method. */
bool local_fit(const LocalMethod *method, const ModelKind *kind, const FitTask *task, LocalModel *model,
               GError **error);
bool local_blocks_run(void *blocks, size_t index, const Work *work, GError **error);
void local_blocks_transfer(const LocalMethod *method, const ModelKind *kind, Archive *archive,
                           LocalBlocks *blocks, size_t index);
void local_blocks_transfer_result(Archive *archive, void *context, size_t index);
void local_blocks_clear(void *context);

void local_transfer_settings(const ModelKind *kind, Archive *archive, LocalSettings *settings);
void local_transfer(const LocalMethod *method, const ModelKind *kind, Archive *archive, LocalModel *model);
size_t local_lookback(const void *model);
bool local_predict(const void *model, const Panel *panel, const Origin *origins, size_t count, double *mean,
                   GError **error);
json_t *local_report(const void *model);
bool local_explain(const void *model, const Explanation *explanation, GError **error);
void local_clear(void *model);

/* Defines `const ModelKind kind` from a method, and from designated initialisers of its name, summary and
 * params. The method sees each series without the effects of its known covariates. */
#define LOCAL_KIND(kind, method, ...) \
    extern const ModelKind kind; \
    static FitCost method##_cost(const FitShape *shape) \
    { \
        return local_cost(&(method), shape); \
    } \
    static bool method##_fit(const FitTask *task, void *model, GError **error) \
    { \
        return local_fit(&(method), &(kind), task, model, error); \
    } \
    static void method##_transfer(Archive *archive, void *model) \
    { \
        local_transfer(&(method), &(kind), archive, model); \
    } \
    static void method##_transfer_blocks(Archive *archive, void *blocks, size_t index) \
    { \
        local_blocks_transfer(&(method), &(kind), archive, blocks, index); \
    } \
    static const PartType method##_parts = {.name = #kind, \
                                            .context_size = sizeof(LocalBlocks), \
                                            .run = local_blocks_run, \
                                            .transfer_input = method##_transfer_blocks, \
                                            .transfer_result = local_blocks_transfer_result, \
                                            .clear = local_blocks_clear}; \
    static const ModelKind method##_kind = {.model_size = sizeof(LocalModel), \
                                            .cost = method##_cost, \
                                            .fit = method##_fit, \
                                            .lookback = local_lookback, \
                                            .predict = local_predict, \
                                            .report = local_report, \
                                            .explain = local_explain, \
                                            .transfer = method##_transfer, \
                                            .clear = local_clear}; \
    ADJUSTED_KIND(kind, method##_kind, false, .uses = USES_DOCUMENTS | USES_KNOWN_COVARIATES, \
                  .parts = &method##_parts, __VA_ARGS__)
