/* What the programs that time a network share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "core/tensor/blas.h"
#include "core/tensor/training.h"

static inline double seconds_since(gint64 start)
{
    return (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
}

/* Seconds for a whole run, with its allocations; NaN on failure. */
static inline double time_steps(Training training, size_t steps, GError **error)
{
    training.steps = steps;
    TrainingResult result;
    gint64 start = g_get_monotonic_time();
    if (!training_run(&training, &result, error))
        return NAN;
    g_assert(result.steps == steps);
    return seconds_since(start);
}

/* Over a run of about this many seconds; NaN on failure. */
static inline double steps_a_second(Training training, double seconds, GError **error)
{
    enum { FIRST_STEPS = 20 };
    double steps = ceil(seconds * FIRST_STEPS / time_steps(training, FIRST_STEPS, error));
    return steps > 0 ? steps / time_steps(training, (size_t)steps, error) : NAN;
}

typedef double TaskTimer(const char *task, Crew *crew, double seconds, GError **error);

/* Reads the arguments TASK THREADS SECONDS, and prints the speed. `tasks` ends in NULL. */
static inline int timing_main(int count, char **arguments, const char *const *tasks, TaskTimer *time_task)
{
    long threads = count == 4 ? strtol(arguments[2], NULL, 10) : 0;
    double seconds = count == 4 ? strtod(arguments[3], NULL) : 0;
    if (threads < 1 || !(seconds > 0) || !g_strv_contains(tasks, arguments[1])) {
        g_autofree char *choices = g_strjoinv("|", (char **)tasks);
        fprintf(stderr, "usage: %s %s THREADS SECONDS\n", arguments[0], choices);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    if (blas_start(&error)) {
        Crew *crew = crew_new((size_t)threads - 1, NULL);
        double speed = time_task(arguments[1], crew, seconds, &error);
        crew_free(crew);
        if (!error)
            printf("%.6g\n", speed);
    }
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error != NULL;
}
