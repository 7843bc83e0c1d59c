/* Times the product's own training of TSMixer, and prints samples a second. tsmixer_torch.py is its peer.
 *
 * usage: tsmixer_speed train THREADS SECONDS */
#include "bench/timing.h"
#include "core/models/mixer/pass.h"

enum { CHANNELS = 7, LENGTH = 8640 };

static const Design design = {.channels = CHANNELS,
                              .targets = CHANNELS,
                              .window = {.lookback = 512, .horizon = 96, .normalised = true},
                              .blocks = 2,
                              .hidden = 64,
                              .dropout = 0.5};

static double time_training(const Panel *panel, Crew *crew, double seconds, GError **error)
{
    int64_t splits[CHANNELS];
    for (size_t c = 0; c < CHANNELS; c++)
        splits[c] = LENGTH;
    Network network;
    network_declare(&network, design);
    OriginPool fitted = {0};
    Lessons lessons = {.network = &network, .splits = splits, .fitted = &fitted};
    Training training = {.weights = &network.weights,
                         .loss = lessons_loss,
                         .context = &lessons,
                         .rate = 1e-3,
                         .work.crew = crew};
    double speed = NAN;
    if (network_draw(&network, 0, error) &&
        origin_pool_of_fitted(&fitted, panel, splits, design.window.lookback, error))
        speed = (double)(ADAM_SHARDS * design_samples(&design)) * steps_a_second(training, seconds, error);
    origin_pool_clear(&fitted);
    weights_clear(&network.weights);
    return speed;
}

static double time_on_noise(const char *task G_GNUC_UNUSED, Crew *crew, double seconds, GError **error)
{
    static double values[CHANNELS][LENGTH];
    Track tracks[CHANNELS];
    Random random = {0};
    for (size_t c = 0; c < CHANNELS; c++) {
        for (size_t t = 0; t < LENGTH; t++)
            values[c][t] = random_normal(&random);
        tracks[c] = (Track){.channel = c, .id = c, .length = LENGTH, .values = values[c], .scale = 1};
    }
    Layout layout = {.channel_count = CHANNELS, .target_count = CHANNELS};
    PanelItem item = {.name = "", .tracks = tracks, .track_count = CHANNELS};
    Panel panel = {
        .layout = &layout, .items = &item, .item_count = 1, .tracks = tracks, .track_count = CHANNELS};
    return time_training(&panel, crew, seconds, error);
}

int main(int count, char **arguments)
{
    static const char *const tasks[] = {"train", NULL};
    return timing_main(count, arguments, tasks, time_on_noise);
}
