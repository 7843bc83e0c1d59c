#include "core/models/waveform/cohort.h"

#define CONTEXT_DECAY 0.5F
#define SERIES_PACE 3

static WaveShape network_shape(const Cohort *cohort)
{
    const WaveDesign *design = &cohort->design;
    WaveShape shape = wave_shape_released(cohort->count);
    shape.bands = design->levels + 1;
    for (size_t band = 0; band < shape.bands; band++) {
        shape.inputs[band] = cohort->past.sizes[band];
        shape.outputs[band] = cohort->future.sizes[band];
    }
    shape.layers = design->layers;
    shape.channels = design->channels;
    shape.skip_channels = design->skip_channels;
    shape.head_channels = design->head_channels;
    shape.graph = design->graph;
    shape.hops = design->hops;
    shape.neighbours = design->neighbours;
    shape.node_width = design->node_width;
    shape.dropout = design->dropout;
    shape.series_vectors = !design->released;
    shape.released_start = shape.joint_norm = shape.full_depth = design->released;
    return shape;
}

static void declare_context(Cohort *cohort)
{
    Weights *weights = &cohort->network.weights;
    Window window = cohort->design.window;
    size_t units = cohort->design.context, phases = cohort->cycles.count ? cohort->cycles.seasons[0] : 1;
    ContextLayer *layer = &cohort->context;
    layer->input = dense_declare(weights, context_width(window), units, DENSE_INNER, 1, CONTEXT_DECAY);
    layer->output = dense_declare(weights, units, window.horizon, DENSE_INNER, 0, CONTEXT_DECAY);
    layer->series_vectors =
        weights_add(weights, (Parameter){.shape = {1, cohort->count, units}, .pace = SERIES_PACE});
    layer->phase_vectors = weights_add(weights, (Parameter){.shape = {1, phases, units}, .pace = 1});
}

void cohort_declare(Cohort *cohort)
{
    const WaveDesign *design = &cohort->design;
    Window window = design->window;
    cohort->past = wavelet_plan(design->order, design->levels, window.lookback);
    cohort->future = wavelet_plan(design->order, design->levels, window.horizon);
    wave_network_declare(&cohort->network, network_shape(cohort));
    if (!design->released)
        cohort->direct =
            dense_declare(&cohort->network.weights, window.lookback, window.horizon, DENSE_INNER, 0, 0);
    if (design->context)
        declare_context(cohort);
}

void cohort_transfer(Archive *archive, Cohort *cohort)
{
    archive_size(archive, &cohort->count, COHORT_MOST_SERIES);
    ARCHIVE_ARRAY(archive, cohort->ids, cohort->count);
    for (size_t node = 1; node < cohort->count && archive_ok(archive); node++)
        archive_require(archive, cohort->ids[node - 1] < cohort->ids[node]);
    archive_size(archive, &cohort->shared_count, cohort->count);
    ARCHIVE_ARRAY(archive, cohort->shared, cohort->shared_count);
    for (size_t s = 0; s < cohort->shared_count && archive_ok(archive); s++)
        archive_require(archive, cohort->shared[s].node < cohort->count);
    cohort->cycles.series = cohort->count;
    cycles_transfer(archive, &cohort->cycles);
    if (!archive_require(archive, cohort->count > 0))
        return;
    if (archive->loading)
        cohort_declare(cohort);
    wave_network_transfer(archive, &cohort->network);
}

void cohort_clear(Cohort *cohort)
{
    g_clear_pointer(&cohort->ids, g_free);
    g_clear_pointer(&cohort->shared, g_free);
    cycles_clear(&cohort->cycles);
    wave_network_clear(&cohort->network);
}

void wave_design_transfer(Archive *archive, WaveDesign *design)
{
    archive_positive(archive, &design->window.lookback, MODEL_MAX_LOOKBACK);
    archive_horizon(archive, &design->window.horizon, MODEL_MAX_HORIZON);
    archive_bool(archive, &design->window.normalised);
    archive_positive(archive, &design->order, WAVELET_MOST_ORDER);
    archive_size(archive, &design->levels, WAVE_MOST_BANDS - 1);
    archive_positive(archive, &design->layers, WAVE_MOST_LAYERS);
    archive_positive(archive, &design->channels, WAVE_MOST_CHANNELS);
    archive_positive(archive, &design->skip_channels, WAVE_MOST_WIDTH);
    archive_positive(archive, &design->head_channels, WAVE_MOST_WIDTH);
    ARCHIVE_ENUM(archive, design->graph, WAVE_GRAPH_SEEDED);
    archive_positive(archive, &design->hops, WAVE_MOST_HOPS);
    archive_positive(archive, &design->neighbours, WAVE_MOST_NEIGHBOURS);
    archive_positive(archive, &design->node_width, WAVE_MOST_WIDTH);
    ARCHIVE_VALUE(archive, design->dropout);
    archive_size(archive, &design->context, WAVE_MOST_WIDTH);
    archive_positive(archive, &design->samples, COHORT_MOST_SAMPLES);
    archive_bool(archive, &design->released);
    archive_require(archive, design->channels % WAVE_MOST_BRANCHES == 0 && design->dropout >= 0 &&
                                 (float)design->dropout < 1);
}
