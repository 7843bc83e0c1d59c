#include "core/models/tactis/widening.h"

#include "core/base/memory.h"
#include "core/base/statistics.h"

enum {
    BANDS = MARGINAL_MEDIAN,
    WIDEST_MEASURED = 3, /* the 95% band; too few values fall outside the wider ones, which follow it */
};
/* With no evidence, and how many independent spans that weighs. */
#define CAUTIOUS_FACTOR 1.1
#define CAUTION 6.0

/* For each band, how far it would have to stretch to reach each held-out value. */
typedef struct {
    size_t room, counts[2];
    double *needs; /* [2][BANDS][room] */
} Misses;

static double *needs_of(const Misses *misses, bool between, size_t band)
{
    return misses->needs + (between * BANDS + band) * misses->room;
}

static void add_miss(Misses *misses, const Mark *mark, const float *quantiles)
{
    double median = quantiles[MARGINAL_MEDIAN];
    double miss = (mark->actual - mark->frame.centre) / mark->frame.scale - median;
    size_t position = misses->counts[mark->between]++;
    for (size_t band = 0; band < BANDS; band++) {
        double edge = quantiles[miss < 0 ? band : MARGINAL_KNOTS - 1 - band];
        needs_of(misses, mark->between, band)[position] = fabs(miss) / fmax(fabs(edge - median), 1e-6);
    }
}

static bool score(Misses *misses, const TactisNetwork *network, const Lessons *lessons, Scene *scene,
                  size_t scenes, uint64_t seed, GError **error)
{
    g_autofree char *memory = TRY_NEW(char, scene_measure(scene), error);
    g_autofree float *quantiles =
        memory ? TRY_NEW(float, (scene_capacity(scene->size) * MARGINAL_KNOTS), error) : NULL;
    if (!quantiles)
        return false;
    Random random = {seed};
    TactisQuery query = {marginal_levels, MARGINAL_KNOTS, .quantiles = quantiles};
    for (size_t s = 0; s < scenes; s++) {
        Slot slots[LESSONS_MOST_BAG];
        scene_start(scene, memory);
        while (scene->tokens.windows < scene->size.windows)
            lessons_draw(lessons, true, &random, slots, scene);
        if (scene->tokens.hidden_count > 0 && !tactis_network_infer(network, &scene->tokens, &query, error))
            return false;
        for (size_t h = 0; h < scene->tokens.hidden_count; h++)
            add_miss(misses, &scene->marks[h], quantiles + h * MARGINAL_KNOTS);
    }
    return true;
}

static void choose_factors(double factors[BANDS], const Misses *misses, bool between, double spans)
{
    size_t count = misses->counts[between];
    double evidence = fmin(spans, (double)count), trust = evidence / (evidence + CAUTION);
    for (size_t band = BANDS; band-- > WIDEST_MEASURED;) {
        double *needs = needs_of(misses, between, band);
        double need = count ? quantile_of(needs, count, 1 - 2 * marginal_levels[band]) : 1;
        factors[band] = pow(CLAMP(need, 0.25, 10), trust) * pow(CAUTIOUS_FACTOR, 1 - trust);
    }
    for (size_t band = 0; band < WIDEST_MEASURED; band++)
        factors[band] = factors[WIDEST_MEASURED];
}

bool tactis_widening_fit(TactisWidening *widening, const TactisNetwork *network, const Lessons *lessons,
                         Scene scene, size_t scenes, uint64_t seed, GError **error)
{
    scenes = lessons_size(lessons, true) ? scenes : 0;
    Misses misses = {.room = scenes * scene_capacity(scene.size)};
    g_autofree double *needs = misses.needs = TRY_NEW(double, (2 * misses.room * BANDS), error);
    if (!needs || !score(&misses, network, lessons, &scene, scenes, seed, error))
        return false;
    double spans = (double)lessons_size(lessons, true) / sqrt((double)lessons->design->horizon);
    for (size_t between = 0; between < 2; between++)
        choose_factors(widening->factors[between], &misses, between, spans);
    return true;
}

Marginal tactis_widening_apply(const TactisWidening *widening, const Mark *mark, const float *quantiles)
{
    double median = quantiles[MARGINAL_MEDIAN], below = 0, above = 0;
    double centre = mark->frame.centre + mark->frame.scale * median;
    Marginal marginal = {.knots[MARGINAL_MEDIAN] = centre};
    for (size_t band = BANDS; band-- > 0;) {
        double factor = mark->frame.scale * widening->factors[mark->between][band];
        below = fmax(below, factor * (median - quantiles[band]));
        above = fmax(above, factor * (quantiles[MARGINAL_KNOTS - 1 - band] - median));
        marginal.knots[band] = centre - below;
        marginal.knots[MARGINAL_KNOTS - 1 - band] = centre + above;
    }
    return marginal;
}
