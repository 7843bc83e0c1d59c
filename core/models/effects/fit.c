/* Choosing the terms of each field, and estimating their coefficients. */
#include <string.h>

#include "core/base/memory.h"
#include "core/models/effects/audition.h"
#include "core/models/effects/effects.h"
#include "core/models/effects/products.h"

/* Two years of half hours. */
#define MOST_STEPS 36000
/* What an audition reads while there are few covariates. With more it reads less, down to a limit. */
#define HEARD_STEPS 60000
#define HEARD_SERIES 160
#define FEW_COVARIATES 4
#define LEAST_HEARD 0.1
#define PASSES 3

/* Seconds on one modest core. */
#define PER_HEARD_STEP_AND_COVARIATE 1.5e-6
#define PER_STEP_AND_COVARIATE 4e-7

static double share_heard(size_t covariates)
{
    return CLAMP((double)FEW_COVARIATES / (double)covariates, LEAST_HEARD, 1);
}

FitCost effects_cost(const FitShape *shape, bool with_past)
{
    size_t covariates = with_past ? shape->channels - shape->targets : shape->known;
    if (covariates == 0)
        return (FitCost){0};
    double steps = (double)shape->steps, used = fmin((double)covariates, 2 * FEW_COVARIATES);
    double heard = fmin(steps, (double)shape->targets * HEARD_STEPS * share_heard(covariates));
    double series = fmin((double)shape->series, HEARD_SERIES);
    return (FitCost){.bytes = 8 * steps + 2500 * fmin(steps, MOST_STEPS) + 4e5 * series +
                              500 * (double)shape->series,
                     .seconds = heard * (double)covariates * PER_HEARD_STEP_AND_COVARIATE +
                                steps * used * PER_STEP_AND_COVARIATE};
}

/* The tracks of a field. For g_free. */
static const Track **list_tracks(const Panel *panel, size_t channel, size_t *count, GError **error)
{
    const Track **tracks = TRY_NEW(const Track *, panel->item_count, error);
    *count = 0;
    for (size_t item = 0; tracks && item < panel->item_count; item++) {
        tracks[*count] = panel_track(panel, item, channel);
        *count += tracks[*count] != NULL;
    }
    return tracks;
}

/* Keeps evenly spaced series. */
static void thin_out(Audience *audience, double share)
{
    size_t total = 0, all = audience->series;
    for (size_t s = 0; s < all; s++)
        total += audience->tracks[s]->length;
    size_t length = total / all, most = (size_t)(share * HEARD_STEPS);
    audience->steps = MIN(length + length / 4, MIN(most, MOST_STEPS));
    size_t wanted = CLAMP(most / MIN(length, audience->steps), 4, (size_t)(share * HEARD_SERIES));
    audience->series = MIN(all, wanted);
    for (size_t s = 0; s < audience->series; s++)
        audience->tracks[s] = audience->tracks[s * all / audience->series];
}

/* What is taken sharpens the filter and has finer forms, so the offers are heard again until none is taken.
 */
static bool hear_offers(const Audience *audience, const GArray *menu, bool known, FieldEffects *field,
                        GError **error)
{
    EffectTerm terms[EFFECT_MOST_TERMS];
    size_t count = field->count;
    for (size_t k = 0; k < count; k++)
        terms[k] = field->terms[k];
    for (size_t pass = 0, refined = count; pass < PASSES && (pass == 0 || count > refined); pass++) {
        g_autoptr(GArray) offers = g_array_new(false, false, sizeof(EffectOffer));
        for (; refined < count; refined++)
            if (known)
                menu_of_refinements(audience->rhythm, &terms[refined], offers);
        if (pass < PASSES - 1)
            g_array_append_vals(offers, menu->data, menu->len);
        if (known)
            menu_of_calendar(&audience->task->panel->layout->grid, audience->steps * 4 / 5, offers);
        if (!audition_run(audience, offers, terms, &count, error))
            return false;
    }
    g_free(field->terms);
    *field = (FieldEffects){count, .terms = g_memdup2(terms, count * sizeof *terms)};
    return true;
}

static bool choose(Effects *effects, const FitTask *task, bool known, GError **error)
{
    const FitShape *shape = &task->shape;
    size_t covariates = known ? shape->known : shape->channels - shape->targets - shape->known;
    if (covariates == 0)
        return true;
    if (!effects->fields)
        *effects = (Effects){rhythm_of(task), shape->targets, g_new0(FieldEffects, shape->targets),
                             .first_known = shape->channels - shape->known};
    g_autoptr(GArray) menu = g_array_new(false, false, sizeof(EffectOffer));
    (known ? menu_of_known : menu_of_past)(&effects->rhythm, task->panel, menu);
    for (size_t f = 0; f < effects->field_count; f++) {
        Audience audience = {task, .rhythm = &effects->rhythm};
        g_autofree const Track **tracks = audience.tracks =
            list_tracks(task->panel, f, &audience.series, error);
        if (!tracks)
            return false;
        if (audience.series == 0)
            continue;
        thin_out(&audience, share_heard(covariates));
        if (!hear_offers(&audience, menu, known, &effects->fields[f], error))
            return false;
    }
    return true;
}

bool effects_choose(Effects *effects, const FitTask *task, GError **error)
{
    *effects = (Effects){0};
    return choose(effects, task, true, error);
}

bool effects_choose_past(Effects *effects, const FitTask *task, GError **error)
{
    return choose(effects, task, false, error);
}

typedef struct {
    const FitTask *task;
    Effects *effects;
    FieldEffects *field;
    ProductsPlan plan;
    const Track **tracks; /* [field->series] */
    double *sums;         /* [field->series] triangles */
} Estimation;

static void measure_series(void *context, size_t series)
{
    const Estimation *estimation = context;
    const FitTask *task = estimation->task;
    const FieldEffects *field = estimation->field;
    const Track *track = estimation->tracks[series];
    if (work_signal(&task->work) == WORK_CANCELLED)
        return;
    size_t size = effects_record_size(estimation->effects, field), id = (size_t)(track - task->panel->tracks);
    g_autofree double *week = g_new(double, rhythm_week(estimation->plan.rhythm));
    Products products = {.sums = estimation->sums + series * products_size(&estimation->plan), .week = week};
    products_measure(&estimation->plan, task->panel, track, task->splits[id], MOST_STEPS, &products);
    double *record = field->records + (series + 1) * size;
    record[0] = products.unit;
    for (size_t k = 1 + field->count; k < size; k++)
        record[k] = week[k - 1 - field->count];
    estimation->effects->rows[id] = products.rows > 0 ? (uint32_t)series + 1 : 0;
}

static void solve_field(const Estimation *estimation)
{
    const FieldEffects *field = estimation->field;
    size_t size = products_size(&estimation->plan), record = effects_record_size(estimation->effects, field);
    size_t count = field->count, chosen[EFFECT_MOST_TERMS];
    double penalties[EFFECT_MOST_TERMS], *pooled = field->records + 1;
    g_autofree double *total = g_new0(double, size);
    for (size_t s = 0; s < field->series; s++)
        for (size_t k = 0; k < size; k++)
            total[k] += estimation->sums[s * size + k];
    for (size_t k = 0; k < count; k++)
        penalties[k] = field->terms[k].stiffness;
    products_solve(total, count + 1, products_in_order(chosen), count, NULL, NULL, pooled);
    for (size_t s = 0; s < field->series; s++)
        products_solve(estimation->sums + s * size, count + 1, chosen, count, pooled, penalties,
                       pooled + (s + 1) * record);
}

static bool estimate_field(Effects *effects, size_t channel, const FitTask *task, GError **error)
{
    FieldEffects *field = &effects->fields[channel];
    Estimation estimation = {
        task, effects, field,
        .plan = {&effects->rhythm, field->terms, field->count, field->count, 1, MOST_STEPS}};
    g_autofree const Track **tracks = estimation.tracks =
        list_tracks(task->panel, channel, &field->series, error);
    g_autofree double *sums = estimation.sums =
        TRY_NEW(double, (field->series * products_size(&estimation.plan)), error);
    field->records = TRY_NEW(double, ((field->series + 1) * effects_record_size(effects, field)), error);
    if (!tracks || !sums || !field->records)
        return false;
    crew_run(task->work.crew, field->series, measure_series, &estimation);
    solve_field(&estimation);
    return true;
}

bool effects_estimate(Effects *effects, const FitTask *task, GError **error)
{
    if (effects_term_count(effects) == 0) {
        effects_clear(effects);
        return true;
    }
    effects->track_count = task->panel->track_count;
    effects->rows = TRY_NEW(uint32_t, effects->track_count, error);
    for (size_t f = 0; f < effects->field_count && effects->rows; f++)
        if (effects->fields[f].count > 0 && !estimate_field(effects, f, task, error))
            return false;
    return effects->rows != NULL;
}
