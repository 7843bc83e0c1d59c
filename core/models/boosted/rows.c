#include "core/models/boosted/rows.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/features/calendar_features.h"
#include "core/features/covariate_features.h"
#include "core/features/feature.h"
#include "core/features/window.h"

#define LEAST_VALUES 8

size_t design_width(const Design *design)
{
    return lags_window_width(design->lags) + lags_step_width(design->lags) + DESIGN_OWN_WIDTH +
           design->calendar + design->covariates * COVARIATE_WIDTH + design->ahead_count +
           peers_width(&design->peers) + (design->peers.traits.count > 0) +
           (design->sees_documents ? DESIGN_DOCUMENT_WIDTH : 0);
}

static bool read_documents(Rows *rows, size_t count, GError **error)
{
    size_t horizon = rows->design->horizon;
    g_auto(DocumentScores) scores = {0};
    rows->document_counts = TRY_NEW(double, (count * horizon), error);
    rows->document_effects = TRY_NEW(double, (count * horizon), error);
    if (!rows->document_counts || !rows->document_effects ||
        !document_scores_start(&scores, &rows->design->documents, rows->panel,
                               &(DocumentSpan){rows->origins, count, 0, horizon}, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        const Origin *origin = &rows->origins[o];
        document_scores_count(&scores, origin, horizon, rows->document_counts + o * horizon);
        if (!document_scores_add(&scores, origin, origin->index + 1, horizon, 1,
                                 rows->document_effects + o * horizon, error))
            return false;
    }
    return true;
}

bool rows_start(Rows *rows, const Design *design, const Panel *panel, const Origin *origins, size_t count,
                GError **error)
{
    *rows = (Rows){.design = design, .panel = panel, .origins = origins};
    if (design->calendar != calendar_width(&panel->layout->grid))
        return FAIL(error, ERROR_DAMAGED, "the stored model does not fit its own frequency; train it again");
    rows->bases = TRY_NEW(double, (count * design->horizon), error);
    rows->shared = TRY_NEW(float, lags_window_width(design->lags), error);
    rows->covariates = TRY_NEW(float, (design->covariates * design->lags.lookback), error);
    rows->scratch = TRY_NEW(double, design->lags.lookback, error);
    rows->ahead = TRY_NEW(double, (design->ahead_count * design->horizon), error);
    rows->usual = TRY_NEW(double, design->horizon, error);
    return rows->usual && rows->ahead && rows->bases && rows->shared && rows->covariates && rows->scratch &&
           lags_start(&rows->lags, design->lags, error) &&
           (!design->sees_documents || read_documents(rows, count, error)) &&
           (!design->linear.kind || model_predict(&design->linear, panel, origins, count, NULL,
                                                  (Points){design->horizon, rows->bases, NULL}, error));
}

void rows_clear(Rows *rows)
{
    lags_clear(&rows->lags);
    g_free(rows->bases);
    g_free(rows->shared);
    g_free(rows->covariates);
    g_free(rows->scratch);
    g_free(rows->ahead);
    g_free(rows->usual);
    g_free(rows->document_counts);
    g_free(rows->document_effects);
    *rows = (Rows){0};
}

static void set_base(Rows *rows)
{
    const Lags *lags = &rows->lags;
    bool has_linear = rows->design->linear.kind && !isnan(rows->base[0]) && lags->scale > 0 &&
                      lags->calm >= model_lookback(&rows->design->linear);
    for (size_t step = 0; step < rows->design->horizon && !has_linear; step++)
        rows->base[step] = decomposition_forecast(&lags->parts[0], step);
}

static void read_covariates(Rows *rows)
{
    Window window = {.lookback = rows->design->lags.lookback};
    for (size_t c = 0; c < rows->design->covariates; c++) {
        Frame frame = window_history(window, rows->panel, rows->origin, rows->panel->layout->target_count + c,
                                     rows->scratch, rows->covariates + c * window.lookback);
        rows->has_covariate[c] = !isnan(frame.centre);
    }
}

static void read_tables(Rows *rows)
{
    const Design *design = rows->design;
    Surroundings around = {rows->panel, *rows->origin, .ahead = design->horizon};
    if (design->ahead_count > 0)
        effect_terms_fill(&design->rhythm, design->ahead, design->ahead_count, &around, NULL, rows->ahead);
    if (design->peers.traits.count == 0)
        return;
    traits_encode(&design->peers.traits, rows->panel->items[rows->origin->track->item].attributes,
                  rows->codes);
    size_t lookback = design->lags.lookback;
    origin_history(rows->panel, rows->origin, rows->origin->track->channel, lookback, rows->scratch);
    bool is_expected = peers_expect(&design->peers, rows->panel, rows->origin, rows->scratch, lookback,
                                    design->horizon, rows->usual);
    for (size_t step = 0; step < design->horizon && !is_expected; step++)
        rows->usual[step] = NAN;
}

double rows_read(Rows *rows, size_t origin)
{
    rows->origin = &rows->origins[origin];
    rows->base = rows->bases + origin * rows->design->horizon;
    if (!lags_read(&rows->lags, rows->panel, rows->origin) || rows->lags.present < LEAST_VALUES) {
        rows->base[0] = NAN;
        return 0;
    }
    set_base(rows);
    if (rows->lags.scale > 0) {
        lags_window_features(&rows->lags, rows->shared);
        read_covariates(rows);
        read_tables(rows);
    }
    return rows->lags.scale;
}

static size_t cell_of(const Rows *rows, size_t step)
{
    return (size_t)(rows->origin - rows->origins) * rows->design->horizon + step;
}

double rows_document_effect(const Rows *rows, size_t step)
{
    return rows->design->sees_documents ? rows->document_effects[cell_of(rows, step)] : 0;
}

/* The effect comes in the series' unit, which tells what happened, and in the window's, which is that of the
 * trees' output. Shallow trees could not form its product with the level themselves. */
static float *document_features(const Rows *rows, size_t step, float *out)
{
    const Track *track = rows->origin->track;
    double effect = rows_document_effect(rows, step),
           level = (rows->base[step] - track->centre) / track->scale;
    *out++ = (float)rows->document_counts[cell_of(rows, step)];
    *out++ = feature_of(effect / track->scale);
    *out++ = feature_of(effect / rows->lags.scale);
    *out++ = feature_of(effect / rows->lags.scale * level);
    return out;
}

void rows_fill(const Rows *rows, size_t step, float *row)
{
    const Design *design = rows->design;
    const Origin *origin = rows->origin;
    size_t lookback = design->lags.lookback, season = design->lags.seasons[0];
    double base = rows->base[step], unit = 1 / rows->lags.scale;
    float *out = mempcpy(row, rows->shared, lags_window_width(design->lags) * sizeof *row);
    out = lags_step_features(&rows->lags, step, base, out);
    *out++ = (float)step;
    *out++ = (float)origin->track->channel;
    *out++ = feature_of(base * unit);
    *out++ = feature_of(step ? (base - rows->base[step - 1]) * unit : NAN);
    out = calendar_features(&origin->track->grid, origin->index + 1 + (int64_t)step, season, out);
    for (size_t c = 0; c < design->covariates; c++)
        out = covariate_features(rows->has_covariate[c] ? rows->covariates + c * lookback : NULL, lookback,
                                 season, design->horizon, step, out);
    for (size_t k = 0; k < design->ahead_count; k++)
        *out++ = feature_of(rows->ahead[k * design->horizon + step]);
    out = peers_features(&design->peers, rows->codes, origin->track->channel, &rows->lags,
                         origin->index + 1 + (int64_t)step, base, out);
    if (design->peers.traits.count > 0)
        *out++ = feature_of((rows->usual[step] - base) * unit);
    if (design->sees_documents)
        out = document_features(rows, step, out);
    g_assert(out == row + design_width(design));
}
