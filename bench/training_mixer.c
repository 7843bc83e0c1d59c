/* The network of tsmixer, air and seq2seq, with batches drawn from a panel of hourly noise as a job draws
 * them. mixer_torch.py is its peer. */
#include "bench/training.h"
#include "core/models/mixer/pass.h"
#include "core/series/calendar.h"

enum { MOST_CHANNELS = 32, LENGTH = 8640, DOCUMENT_SPACING = 3, DOCUMENTS = LENGTH / DOCUMENT_SPACING };
enum { EMBEDDING_WIDTH = 64 };

typedef struct {
    int64_t times[LENGTH], splits[MOST_CHANNELS];
    double values[MOST_CHANNELS][LENGTH];
    float embeddings[DOCUMENTS][EMBEDDING_WIDTH];
    char names[MOST_CHANNELS][4], *channels[MOST_CHANNELS + 1];
    Series series[MOST_CHANNELS];
    Document documents[DOCUMENTS];
    Snapshot snapshot;
    Layout layout;
} Noise;

static Panel *panel_of_noise(Noise *noise, size_t channels, GError **error)
{
    static char item[] = "a";
    Random random = {0};
    for (size_t c = 0; c < channels; c++) {
        for (size_t t = 0; t < LENGTH; t++) {
            noise->times[t] = (int64_t)t * HOUR;
            noise->values[c][t] = random_normal(&random);
        }
        noise->channels[c] = noise->names[c];
        g_snprintf(noise->names[c], sizeof noise->names[c], "%02zu", c);
        noise->series[c] = (Series){item, noise->names[c], LENGTH, noise->times, noise->values[c]};
        noise->splits[c] = LENGTH;
    }
    for (size_t d = 0; d < DOCUMENTS; d++) {
        for (size_t i = 0; i < EMBEDDING_WIDTH; i++)
            noise->embeddings[d][i] = (float)random_normal(&random);
        int64_t time = noise->times[d * DOCUMENT_SPACING];
        noise->documents[d] = (Document){.time = time, .about = time, .embedding = noise->embeddings[d]};
    }
    noise->snapshot = (Snapshot){.series = noise->series,
                                 .series_count = channels,
                                 .documents = noise->documents,
                                 .document_count = DOCUMENTS,
                                 .embedding_width = EMBEDDING_WIDTH};
    noise->layout =
        (Layout){.channels = noise->channels, .channel_count = channels, .target_count = channels};
    const Series *first = noise->series;
    return grid_infer(&noise->snapshot.timeline, &first, 1, NULL, &noise->layout.grid, error)
               ? panel_new(&noise->snapshot, &noise->layout, error)
               : NULL;
}

static Design design_of(const Timing *timing)
{
    bool recurrent = json_object_get(timing->task, "cell");
    return (Design){.channels = task_size(timing, "series"),
                    .targets = task_size(timing, "series"),
                    .window = {task_size(timing, "lookback"), task_size(timing, "horizon"), true},
                    .blocks = task_size(timing, "blocks"),
                    .hidden = task_size(timing, "hidden"),
                    .latents = task_size(timing, "latents"),
                    .components = task_size(timing, "components"),
                    .dropout = json_number_value(json_object_get(timing->task, "dropout")),
                    .by_step = true,
                    .calendar = recurrent,
                    .seasons = {24, 24},
                    .recurrent = recurrent,
                    .attends = recurrent,
                    .cell = task_is(timing, "cell", "lstm") ? SEQUENCE_LSTM : SEQUENCE_GRU};
}

bool time_mixer(Timing *timing, GError **error)
{
    static Noise noise;
    Design design = design_of(timing);
    g_assert(design.channels <= MOST_CHANNELS && design_samples(&design) == SHARD_SAMPLES);
    g_autoptr(Panel) panel = panel_of_noise(&noise, design.channels, error);
    Network network;
    network_declare(&network, design);
    OriginPool fitted = {0};
    EmbeddingBasis basis = {0};
    News news = {0};
    Lessons lessons = {.network = &network, .news = &news, .splits = noise.splits, .fitted = &fitted};
    Training training = {.weights = &network.weights, .loss = lessons_loss, .context = &lessons};
    bool timed = panel && network_draw(&network, 0, error) &&
                 origin_pool_of_fitted(&fitted, panel, noise.splits, design.window.lookback, error) &&
                 embedding_basis_fit(&basis, panel, design.components, 0, error) &&
                 news_start(&news, &design, &basis, panel, NULL, 0, error) &&
                 time_training(timing, training, error);
    news_clear(&news);
    embedding_basis_clear(&basis);
    origin_pool_clear(&fitted);
    weights_clear(&network.weights);
    return timed;
}
