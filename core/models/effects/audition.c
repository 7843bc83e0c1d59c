#include "core/models/effects/audition.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/models/effects/products.h"

#define FOLDS 12
#define BLOCKS_PER_FOLD 3
/* The new terms that are measured at once. */
#define MOST_NEW 28
#define MOST_COLUMNS (EFFECT_MOST_TERMS + MOST_NEW)
#define POOLED 1e9
/* An offer must save this share of the loss, and this many steps' worth of it. */
#define LEAST_SHARE 5e-4
#define LEAST_STEPS_SAVED 6
/* The sum of the folds' gains over the root of their squares' sum. Equal gains in two folds give 1.4. */
#define STEADY 2.0
#define REPEATED 1.25
#define MORE_THAN_ONCE 1.0
/* A flag may be seldom up, so it need not gain steadily if it saves this much. Series share their luck. */
#define RARE_STEPS_SAVED 18
#define RARE_STEPS_PER_SERIES 2
#define LONE_STEPS_SAVED 30

static const double stiffnesses[] = {POOLED, 300, 30, 4, 0.1};

/* Some of the columns, and the errors that they leave. */
typedef struct {
    size_t count;
    size_t columns[EFFECT_MOST_TERMS];
    double penalties[EFFECT_MOST_TERMS];
    double losses[FOLDS], loss;
} Lineup;

typedef struct {
    size_t count;
    size_t columns[OFFER_MOST_TERMS];
    bool is_out;
    Lineup lineup; /* the taken terms with these */
} Entrant;

typedef struct {
    const Audience *audience;
    size_t offers; /* in the whole audition */
    EffectTerm terms[MOST_COLUMNS];
    ProductsPlan plan;
    size_t entrant_count;
    Entrant entrants[MOST_NEW];
    Lineup taken;
    /* [series + 1][2 FOLDS + 1] triangles: of each fold, of all but each fold, and of all. The last series is
     * the sum of the others. */
    double *sums;
    atomic_size_t rows;
} Heat;

static double *triangle(const Heat *heat, size_t series, size_t which)
{
    size_t width = heat->plan.count + 1;
    return heat->sums + (series * (2 * FOLDS + 1) + which) * width * width;
}

static void measure_series(void *context, size_t series)
{
    Heat *heat = context;
    const Audience *audience = heat->audience;
    const Track *track = audience->tracks[series];
    g_autofree double *week = g_new(double, rhythm_week(audience->rhythm));
    Products products = {.sums = triangle(heat, series, 0), .week = week};
    products_measure(&heat->plan, audience->task->panel, track, track_end(track), audience->steps, &products);
    heat->rows += products.rows;
    size_t size = products_size(&heat->plan) / FOLDS;
    double *all = triangle(heat, series, (size_t)2 * FOLDS), *others = triangle(heat, series, FOLDS);
    for (size_t fold = 0; fold < FOLDS; fold++)
        for (size_t k = 0; k < size; k++)
            all[k] += products.sums[fold * size + k];
    for (size_t fold = 0; fold < FOLDS; fold++)
        for (size_t k = 0; k < size; k++)
            others[fold * size + k] = all[k] - products.sums[fold * size + k];
}

/* The loss in the triangles `scored` of coefficients from the triangles `fitted`. */
static double loss_of(const Heat *heat, const Lineup *lineup, size_t fitted, size_t scored)
{
    size_t series = heat->audience->series, width = heat->plan.count + 1, count = lineup->count;
    double pooled[EFFECT_MOST_TERMS], own[EFFECT_MOST_TERMS], loss = 0;
    products_solve(triangle(heat, series, fitted), width, lineup->columns, count, NULL, NULL, pooled);
    bool all_pooled = true;
    for (size_t k = 0; k < count; k++)
        all_pooled &= lineup->penalties[k] == POOLED;
    if (all_pooled)
        return products_loss(triangle(heat, series, scored), width, lineup->columns, count, pooled);
    for (size_t s = 0; s < series; s++) {
        products_solve(triangle(heat, s, fitted), width, lineup->columns, count, pooled, lineup->penalties,
                       own);
        loss += products_loss(triangle(heat, s, scored), width, lineup->columns, count, own);
    }
    return loss;
}

static void score(const Heat *heat, Lineup *lineup)
{
    lineup->loss = 0;
    for (size_t fold = 0; fold < FOLDS; fold++)
        lineup->loss += lineup->losses[fold] = loss_of(heat, lineup, FOLDS + fold, fold);
}

static bool is_in_use(const Heat *heat, size_t channel)
{
    for (size_t k = 0; k < heat->taken.count; k++)
        if (heat->terms[heat->taken.columns[k]].source.channel == channel)
            return channel != EFFECT_CALENDAR;
    return false;
}

/* No fold can confirm the effect of a covariate that changes only once, so it must be beyond doubt. */
static bool is_overwhelming(const Heat *heat, const Entrant *entrant)
{
    const EffectTerm *term = &heat->terms[entrant->columns[0]];
    if (entrant->count > 1 || term->factor != TIMES_ONE || term->lag != 0)
        return false;
    const Audience *audience = heat->audience;
    size_t all = (size_t)2 * FOLDS,
           alike = products_gap(audience->rhythm, audience->steps) * audience->series;
    double before = loss_of(heat, &heat->taken, all, all), after = loss_of(heat, &entrant->lineup, all, all);
    return (before - after) * (double)heat->rows > LONE_STEPS_SAVED * (double)alike * after;
}

/* A new covariate needs more evidence than another term of one in use, for every forecast must then have it.
 */
static bool is_convincing(const Heat *heat, const Entrant *entrant)
{
    const Lineup *lineup = &entrant->lineup;
    const EffectSource *source = &heat->terms[entrant->columns[0]].source;
    double gain = heat->taken.loss - lineup->loss, squares = 0;
    for (size_t fold = 0; fold < FOLDS; fold++)
        squares += pow(heat->taken.losses[fold] - lineup->losses[fold], 2);
    double saved = gain / lineup->loss * (double)heat->rows;
    bool is_rare =
        source->is_flag && saved > RARE_STEPS_SAVED + RARE_STEPS_PER_SERIES * (double)heat->audience->series;
    double needed = is_in_use(heat, source->channel) ? (source->is_flag ? MORE_THAN_ONCE : REPEATED)
                    : is_rare                        ? REPEATED
                                                     : STEADY;
    return (gain > LEAST_SHARE * lineup->loss && gain > needed * sqrt(squares) &&
            saved > LEAST_STEPS_SAVED + log((double)heat->offers)) ||
           is_overwhelming(heat, entrant);
}

static bool has_column(const Lineup *lineup, size_t column)
{
    for (size_t k = 0; k < lineup->count; k++)
        if (lineup->columns[k] == column)
            return true;
    return false;
}

/* Finds how far the series may differ in an entrant's terms, and puts it out unless it convinces. */
static void judge(void *context, size_t index)
{
    Heat *heat = context;
    Entrant *entrant = &heat->entrants[index];
    Lineup lineup = heat->taken;
    entrant->is_out |= lineup.count + entrant->count > EFFECT_MOST_TERMS;
    for (size_t k = 0; k < entrant->count && !entrant->is_out; k++)
        if (!has_column(&lineup, entrant->columns[k]))
            lineup.columns[lineup.count++] = entrant->columns[k];
    entrant->is_out = lineup.count == heat->taken.count;
    size_t tries = heat->audience->series > 1 ? G_N_ELEMENTS(stiffnesses) : 1;
    for (size_t s = 0; s < tries && !entrant->is_out; s++) {
        for (size_t k = heat->taken.count; k < lineup.count; k++)
            lineup.penalties[k] = stiffnesses[s];
        score(heat, &lineup);
        if (s > 0 && !(lineup.loss < entrant->lineup.loss))
            break;
        entrant->lineup = lineup;
    }
    entrant->is_out = entrant->is_out || !is_convincing(heat, entrant);
}

/* What an entrant saves for each new term, so that a curve must bend before it displaces a line. */
static double merit(const Heat *heat, const Entrant *entrant)
{
    return (heat->taken.loss - entrant->lineup.loss) /
           sqrt((double)(entrant->lineup.count - heat->taken.count));
}

static void take_the_best(Heat *heat)
{
    const Work *work = &heat->audience->task->work;
    score(heat, &heat->taken);
    while (work_signal(work) == WORK_GO_ON) {
        crew_run(work->crew, heat->entrant_count, judge, heat);
        const Entrant *best = NULL;
        for (const Entrant *entrant = heat->entrants; entrant < heat->entrants + heat->entrant_count;
             entrant++)
            if (!entrant->is_out && (!best || merit(heat, entrant) > merit(heat, best)))
                best = entrant;
        if (!best)
            return;
        heat->taken = best->lineup;
    }
}

static bool is_same_term(const EffectTerm *a, const EffectTerm *b)
{
    return a->source.channel == b->source.channel && a->lag == b->lag && a->span == b->span &&
           a->is_hinge == b->is_hinge && a->knot == b->knot && a->factor == b->factor &&
           a->variant == b->variant;
}

/* False if the heat is full. */
static bool enter(Heat *heat, const EffectOffer *offer)
{
    ProductsPlan *plan = &heat->plan;
    if (heat->entrant_count == MOST_NEW || plan->count + offer->count > plan->settled + MOST_NEW)
        return false;
    Entrant *entrant = &heat->entrants[heat->entrant_count++];
    for (; entrant->count < offer->count; entrant->count++) {
        size_t column = 0;
        while (column < plan->count && !is_same_term(&heat->terms[column], &offer->terms[entrant->count]))
            column++;
        if (column == plan->count)
            heat->terms[plan->count++] = offer->terms[entrant->count];
        entrant->columns[entrant->count] = column;
    }
    return true;
}

static void heat_start(Heat *heat, const EffectTerm *terms, size_t count)
{
    const Audience *audience = heat->audience;
    size_t block = MAX(audience->steps / FOLDS / BLOCKS_PER_FOLD, 1);
    block = MAX(block, MIN(products_gap(audience->rhythm, audience->steps), audience->steps / FOLDS));
    heat->plan = (ProductsPlan){audience->rhythm, heat->terms, count, count, FOLDS, block};
    heat->taken.count = count;
    for (size_t k = 0; k < count; k++) {
        heat->terms[k] = terms[k];
        heat->taken.columns[k] = k;
        heat->taken.penalties[k] = terms[k].stiffness;
    }
}

static bool heat_run(Heat *heat, GError **error)
{
    size_t series = heat->audience->series, size = products_size(&heat->plan) / FOLDS * (2 * FOLDS + 1);
    g_autofree double *sums = heat->sums = TRY_NEW(double, ((series + 1) * size), error);
    if (!sums)
        return false;
    crew_run(heat->audience->task->work.crew, series, measure_series, heat);
    for (size_t s = 0; s < series; s++)
        for (size_t k = 0; k < size; k++)
            sums[series * size + k] += sums[s * size + k];
    if (heat->rows > 0)
        take_the_best(heat);
    return true;
}

bool audition_run(const Audience *audience, const GArray *offers, EffectTerm terms[EFFECT_MOST_TERMS],
                  size_t *count, GError **error)
{
    for (size_t next = 0; next < offers->len && work_signal(&audience->task->work) == WORK_GO_ON;) {
        g_autofree Heat *heat = g_new0(Heat, 1);
        heat->audience = audience;
        heat->offers = offers->len;
        heat_start(heat, terms, *count);
        while (next < offers->len && enter(heat, &g_array_index(offers, EffectOffer, next)))
            next++;
        if (!heat_run(heat, error))
            return false;
        for (; *count < heat->taken.count; (*count)++) {
            terms[*count] = heat->terms[heat->taken.columns[*count]];
            terms[*count].stiffness = heat->taken.penalties[*count];
        }
    }
    return true;
}
