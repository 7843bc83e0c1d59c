/* The learnt graph, and a forecast band by band. */
#include <float.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/models/waveform/nodes.h"
#include "core/models/waveform/parts.h"

static void explain_graph(const Cohort *cohort, const Explanation *explanation)
{
    size_t count;
    g_autofree WaveEdge *edges = wave_network_edges(&cohort->network, &count);
    for (size_t e = 0; e < count; e++)
        explain_link(explanation, (Link){cohort->ids[edges[e].from], cohort->ids[edges[e].to],
                                         edges[e].weight, wave_node_is_shared(cohort, edges[e].from),
                                         wave_node_is_shared(cohort, edges[e].to)});
}

/* For g_free. */
static char *band_name(const Wavelet *wavelet, size_t band)
{
    if (wavelet->levels == 0)
        return g_strdup("all periods");
    if (band == 0)
        return g_strdup_printf("smooth, over %u steps", 2U << wavelet->levels);
    unsigned shortest = 2U << (wavelet->levels - band);
    return g_strdup_printf("detail of %u to %u steps", shortest, 2 * shortest);
}

typedef struct {
    const Wavelet *wavelet;
    float *row, *coefficients, *band, *scratch;
    double *parts; /* [bands][horizon] */
} Splitter;

/* The smooth band is what the details leave, so that the parts add up exactly. */
static void split(const Splitter *splitter, const double *point, double level, double scale)
{
    const Wavelet *wavelet = splitter->wavelet;
    size_t horizon = wavelet->length;
    for (size_t h = 0; h < horizon; h++) {
        splitter->parts[h] = point[h] - level;
        splitter->row[h] = (float)(splitter->parts[h] / scale);
    }
    wavelet_forward(wavelet, splitter->row, splitter->coefficients, splitter->scratch);
    for (size_t band = 1; band <= wavelet->levels; band++) {
        memset(splitter->band, 0, wavelet->total * sizeof(float));
        memcpy(splitter->band + wavelet->offsets[band], splitter->coefficients + wavelet->offsets[band],
               wavelet->sizes[band] * sizeof(float));
        wavelet_inverse(wavelet, splitter->band, splitter->row, splitter->scratch);
        for (size_t h = 0; h < horizon; h++) {
            splitter->parts[band * horizon + h] = scale * splitter->row[h];
            splitter->parts[h] -= splitter->parts[band * horizon + h];
        }
    }
}

/* The mean of the values that the forecast read. */
static double recent_level(const Explanation *explanation, size_t position, size_t lookback)
{
    const Origin *origin = &explanation->origins[position];
    const Track *track = origin->track;
    double sum = 0, count = 0;
    for (int64_t index = MAX(origin->index + 1 - (int64_t)lookback, track->first);
         index < MIN(origin->index + 1, track_end(track)); index++) {
        double value = track->values[index - track->first];
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count > 0 ? sum / count : explanation->accounts[position].point[0];
}

static void explain_bands(const Splitter *splitter, const Explanation *explanation, size_t position,
                          double level)
{
    const Wavelet *wavelet = splitter->wavelet;
    const double *point = explanation->accounts[position].point;
    double scale = DBL_MIN;
    for (size_t h = 0; h < wavelet->length; h++)
        scale = fmax(scale, fabs(point[h] - level));
    split(splitter, point, level, scale);
    explain_level(explanation, position, level);
    for (size_t band = 0; band <= wavelet->levels; band++) {
        g_autofree char *name = band_name(wavelet, band);
        explain_part(explanation, position, name, splitter->parts + band * wavelet->length);
    }
}

bool waveform_explain(const void *state, const Explanation *explanation, GError **error)
{
    const Waveform *model = state;
    const Wavelet *wavelet = &model->cohorts[0].future;
    g_autofree float *floats = TRY_NEW(float, wavelet->length + 2 * wavelet->total + wavelet->scratch, error);
    g_autofree double *parts = TRY_NEW(double, (wavelet->levels + 1) * wavelet->length, error);
    if (!floats || !parts)
        return false;
    float *coefficients = floats + wavelet->length, *band = coefficients + wavelet->total;
    Splitter splitter = {wavelet, floats, coefficients, band, band + wavelet->total, parts};
    for (size_t position = 0; position < explanation->count; position++)
        explain_bands(&splitter, explanation, position,
                      recent_level(explanation, position, model->design.window.lookback));
    if (model->design.graph != WAVE_GRAPH_NONE)
        explain_has_graph(explanation);
    for (size_t c = 0; c < model->cohort_count; c++)
        explain_graph(&model->cohorts[c], explanation);
    explain_in_words(explanation, "Each forecast is told as the mean of the steps read, and its movement "
                                  "from there in each wavelet band.");
    return true;
}
