#include "core/evaluate/paths.h"

#include <cblas.h>
#include <math.h>
#include <pthread.h>

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/simd.h"
#include "core/base/statistics.h"

/* Normal draws are looked up in a table of their quantiles, four to a random word. */
#define TABLE_BITS 13
#define DRAWS_PER_WORD 4

static float normals[1 << TABLE_BITS];

struct PathSampler {
    const Copula *copula;
    uint64_t seed;
    size_t paths, steps;
    float *common;                  /* [factors][steps][paths] */
    float *scores;                  /* [steps][paths] */
    float *lasting, *chain, *fresh; /* [paths], rounded up to whole words */
};

static void build_normals(void)
{
    size_t count = G_N_ELEMENTS(normals);
    for (size_t k = 0; k < count / 2; k++) {
        normals[k] = (float)normal_score(((double)k + 0.5) / (double)count);
        normals[count - 1 - k] = -normals[k];
    }
}

static void draw_normals(Random random, size_t count, float *out)
{
    for (size_t k = 0; k < count; k += DRAWS_PER_WORD) {
        uint64_t word = random_next(&random);
        for (size_t draw = 0; draw < DRAWS_PER_WORD; draw++)
            out[k + draw] = normals[(word >> (draw * TABLE_BITS)) % G_N_ELEMENTS(normals)];
    }
}

/* Fills out[steps][paths] with unit normal scores that are correlated across steps. */
VECTORISED static void draw_process(PathSampler *sampler, uint64_t seed, float *out)
{
    const Copula *copula = sampler->copula;
    float lasting = (float)sqrt(copula->lasting), passing = (float)sqrt(1 - copula->lasting);
    draw_normals(random_stream(seed, 0), sampler->paths, sampler->lasting);
    for (size_t step = 0; step < sampler->steps; step++) {
        float link = step ? (float)copula->links[step] : 0, novelty = sqrtf(1 - link * link);
        draw_normals(random_stream(seed, step + 1), sampler->paths, sampler->fresh);
#pragma omp simd
        for (size_t k = 0; k < sampler->paths; k++) {
            sampler->chain[k] = link * sampler->chain[k] + novelty * sampler->fresh[k];
            out[step * sampler->paths + k] = lasting * sampler->lasting[k] + passing * sampler->chain[k];
        }
    }
}

PathSampler *path_sampler_new(const Copula *copula, uint64_t seed, size_t paths, size_t steps, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_normals);

    g_autoptr(PathSampler) sampler = g_new0(PathSampler, 1);
    *sampler = (PathSampler){copula, seed, paths, .steps = steps};
    size_t row = paths + DRAWS_PER_WORD, cells = steps * paths;
    sampler->common = TRY_NEW(float, (copula->factors + 1) * cells + 3 * row, error);
    if (!sampler->common)
        return NULL;
    sampler->scores = sampler->common + copula->factors * cells;
    sampler->lasting = sampler->scores + cells;
    sampler->chain = sampler->lasting + row;
    sampler->fresh = sampler->chain + row;
    for (size_t factor = 0; factor < copula->factors; factor++)
        draw_process(sampler, random_stream(seed, factor).state, sampler->common + factor * cells);
    return g_steal_pointer(&sampler);
}

void path_sampler_free(PathSampler *sampler)
{
    if (!sampler)
        return;
    g_free(sampler->common);
    g_free(sampler);
}

static uint64_t mix_name(uint64_t seed, const char *name)
{
    do
        seed = random_stream(seed, (unsigned char)*name).state;
    while (*name++);
    return seed;
}

const float *path_sampler_draw(PathSampler *sampler, const Panel *panel, const Track *track)
{
    return path_sampler_draw_like(sampler, panel, track, panel->items[track->item].name);
}

const float *path_sampler_draw_like(PathSampler *sampler, const Panel *panel, const Track *track,
                                    const char *item)
{
    const Copula *copula = sampler->copula;
    const float *loadings = copula->loadings + MIN(track->id, copula->track_count) * copula->factors;
    int paths = (int)sampler->paths, cells = paths * (int)sampler->steps, factors = (int)copula->factors;
    uint64_t seed = mix_name(sampler->seed, item);
    draw_process(sampler, mix_name(seed, panel->layout->channels[track->channel]), sampler->scores);

    float own = sqrtf(fmaxf(1 - cblas_sdot(factors, loadings, 1, loadings, 1), 0));
    if (factors > 0)
        cblas_sgemv(CblasRowMajor, CblasTrans, factors, cells, 1, sampler->common, cells, loadings, 1, own,
                    sampler->scores, 1);
    return sampler->scores;
}

void paths_add(const Marginal *marginal, Bounds bounds, const float *draws, size_t count, double *totals)
{
    double values[1024];
    for (size_t done = 0; done < count; done += G_N_ELEMENTS(values)) {
        size_t part = MIN(count - done, G_N_ELEMENTS(values));
        marginal_quantiles(marginal, bounds, draws + done, part, values);
        cblas_daxpy((int)part, 1, values, 1, totals + done, 1);
    }
}
