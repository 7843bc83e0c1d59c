/* Times the product's own training of TSMixer, and prints samples a second. tsmixer_torch.py is its peer.
 *
 * usage: tsmixer_speed THREADS SECONDS */
#include <stdio.h>
#include <stdlib.h>

#include "core/models/mixer/pass.h"
#include "core/tensor/blas.h"

enum { CHANNELS = 7, LENGTH = 8640, FIRST_STEPS = 20 };

static const Design design = {.channels = CHANNELS,
                              .targets = CHANNELS,
                              .window = {.lookback = 512, .horizon = 96, .normalised = true},
                              .blocks = 2,
                              .hidden = 64,
                              .dropout = 0.5};

/* Seconds for a whole run, with its allocations; NaN on failure. */
static double time_steps(Training training, size_t steps, GError **error)
{
    training.steps = steps;
    TrainingResult result;
    gint64 start = g_get_monotonic_time();
    if (!training_run(&training, &result, error))
        return NAN;
    g_assert(result.steps == steps);
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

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
        origin_pool_of_fitted(&fitted, panel, splits, design.window.lookback, error)) {
        double steps = ceil(seconds * FIRST_STEPS / time_steps(training, FIRST_STEPS, error));
        if (steps > 0)
            speed = steps * (double)(ADAM_SHARDS * design_samples(&design)) /
                    time_steps(training, (size_t)steps, error);
    }
    origin_pool_clear(&fitted);
    weights_clear(&network.weights);
    return speed;
}

static double time_on_noise(Crew *crew, double seconds, GError **error)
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
    long threads = count == 3 ? strtol(arguments[1], NULL, 10) : 0;
    double seconds = count == 3 ? strtod(arguments[2], NULL) : 0;
    if (threads < 1 || !(seconds > 0)) {
        fputs("usage: tsmixer_speed THREADS SECONDS\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    if (blas_start(&error)) {
        Crew *crew = crew_new((size_t)threads - 1, NULL);
        double speed = time_on_noise(crew, seconds, &error);
        crew_free(crew);
        if (!error)
            printf("%.0f\n", speed);
    }
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
