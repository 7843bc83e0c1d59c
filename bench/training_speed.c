/* Times the product's own training of a network. Prints samples a second, flops a sample and the number of
 * weights. For the network "peak", prints the flops a second of bare multiply-adds on one core instead.
 *
 * usage: training_speed TASK THREADS SECONDS */
#include <stdio.h>
#include <stdlib.h>

#include "bench/training.h"
#include "core/tensor/blas.h"
#include "core/tensor/gemm.h"

double seconds_since(gint64 start)
{
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

/* A run is timed from its first report on, when its memory has been touched. */
typedef struct {
    gint64 start;
    double done;
} Stopwatch;

static void start_stopwatch(void *context, double done, double loss G_GNUC_UNUSED)
{
    Stopwatch *stopwatch = context;
    if (stopwatch->done == 0)
        *stopwatch = (Stopwatch){g_get_monotonic_time(), done};
}

static void measure(Timing *timing, const Training *training)
{
    for (size_t p = 0; p < training->weights->count; p++)
        timing->weights += shape_size(training->weights->parameters[p].shape);
    g_auto(Tape) tape;
    tape_init(&tape, training->weights);
    tape_start_learning(&tape, NULL, NULL, (Random){0});
    training->loss(training->context, &tape, (Shard){0});
    /* The tape's unit is three multiply-adds: one forward and two backward. */
    timing->flops = 6 * tape.multiplications / SHARD_SAMPLES;
}

bool time_training(Timing *timing, Training training, GError **error)
{
    measure(timing, &training);
    training.rate = 1e-3;
    double seconds = 0;
    for (double steps = 2; seconds < 0.7 * timing->seconds; steps *= timing->seconds / seconds) {
        training.steps = (size_t)ceil(steps);
        TrainingResult result;
        Stopwatch stopwatch = {0};
        training.work = (Work){timing->crew, .on_progress = start_stopwatch, .context = &stopwatch};
        if (!training_run(&training, &result, error))
            return false;
        seconds = seconds_since(stopwatch.start) / (1 - stopwatch.done);
        g_assert(result.steps == training.steps);
        timing->speed = (double)(BATCH * result.steps) / seconds;
    }
    return true;
}

enum { CHAINS = 12, ROUNDS = 1 << 20 };

/* Enough independent sums to fill the pipelines, and few enough to stay in registers. Gives their flops. */
#define MULTIPLY_ADDS(name, lanes) \
    static double name(void) \
    { \
        typedef float Vector __attribute__((vector_size((lanes) * sizeof(float)))); \
        volatile Vector unknown = {0}; \
        Vector factor = unknown, sums[CHAINS]; \
        for (size_t i = 0; i < CHAINS; i++) \
            sums[i] = unknown; \
        for (size_t round = 0; round < ROUNDS; round++) \
            _Pragma("GCC unroll 12") for (size_t i = 0; i < CHAINS; i++) sums[i] += sums[i] * factor; \
        for (size_t i = 0; i < CHAINS; i++) \
            unknown = sums[i]; \
        return 2.0 * (lanes)*CHAINS * ROUNDS; \
    }

MULTIPLY_ADDS(multiply_adds_portable, 4)
#ifdef __x86_64__
__attribute__((target("avx2,fma"))) MULTIPLY_ADDS(multiply_adds_avx2, 8) __attribute__((target("avx512f")))
MULTIPLY_ADDS(multiply_adds_avx512, 16)
#endif

    static double multiply_adds(void)
{
#ifdef __x86_64__
    if (gemm_best_kernels() != GEMM_BLAS)
        return gemm_best_kernels() == GEMM_AVX512 ? multiply_adds_avx512() : multiply_adds_avx2();
#endif
    return multiply_adds_portable();
}

/* The best of many short bursts. */
static bool time_peak(Timing *timing, GError **error G_GNUC_UNUSED)
{
    for (gint64 start = g_get_monotonic_time(); seconds_since(start) < timing->seconds;) {
        gint64 burst = g_get_monotonic_time();
        double flops = multiply_adds();
        timing->speed = fmax(timing->speed, flops / seconds_since(burst));
    }
    return true;
}

static bool time_task(Timing *timing, GError **error)
{
    static const struct {
        const char *name;
        bool (*time)(Timing *timing, GError **error);
    } networks[] = {{"mixer", time_mixer},
                    {"recurrent", time_recurrent},
                    {"tactis", time_tactis},
                    {"waveform", time_waveform},
                    {"peak", time_peak}};
    for (size_t n = 0; n < G_N_ELEMENTS(networks); n++)
        if (task_is(timing, "network", networks[n].name))
            return networks[n].time(timing, error);
    return FAIL(error, ERROR_UNPROCESSABLE, "the task is no JSON object that names a known network");
}

int main(int count, char **arguments)
{
    long threads = count == 4 ? strtol(arguments[2], NULL, 10) : 0;
    double seconds = count == 4 ? strtod(arguments[3], NULL) : 0;
    if (threads < 1 || !(seconds > 0)) {
        fprintf(stderr, "usage: %s TASK THREADS SECONDS\n", arguments[0]);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    if (blas_start(&error)) {
        json_auto_t *task = json_loads(arguments[1], 0, NULL);
        Timing timing = {task, crew_new((size_t)threads - 1, NULL), .seconds = seconds};
        if (time_task(&timing, &error))
            printf("%.6g %.6g %zu\n", timing.speed, timing.flops, timing.weights);
        crew_free(timing.crew);
    }
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
