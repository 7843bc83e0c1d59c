/* Joint sample paths from a copula. Path k of a series depends only on the seed, k and the series' name, so
 * it belongs to the same draw whichever other series, and however many paths, a request asks for. */
#pragma once

#include "core/evaluate/copula.h"
#include "core/models/marginal.h"

typedef struct PathSampler PathSampler;

/* Borrows the copula. A sampler is for one thread. */
PathSampler *path_sampler_new(const Copula *copula, uint64_t seed, size_t paths, size_t steps,
                              GError **error);
void path_sampler_free(PathSampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathSampler, path_sampler_free)

/* [steps][paths] this series' draws as normal scores, valid until the sampler is used again. */
const float *path_sampler_draw(PathSampler *sampler, const Panel *panel, const Track *track);

/* The same for a series of this item that has no track, but moves with the others as that track does. */
const float *path_sampler_draw_like(PathSampler *sampler, const Panel *panel, const Track *track,
                                    const char *item);

/* Adds to totals[count] the values that these draws stand for. */
void paths_add(const Marginal *marginal, Bounds bounds, const float *draws, size_t count, double *totals);
