#include "core/models/intermittent/classic.h"

/* A level that is NaN starts at the value. */
static double smoothed(double level, double value, double rate)
{
    return isnan(level) ? value : level + rate * (value - level);
}

static Demand with_sizes(const History *history, double chance, double rate)
{
    double size = NAN;
    for (size_t t = 0; t < history->count; t++)
        size = history->values[t] > 0 ? smoothed(size, history->values[t], rate) : size;
    return (Demand){chance, size, (size - history->floor) * history->variation, history->whole};
}

Demand croston_demand(const History *history, SmoothingRates rates)
{
    double interval = NAN, waited = 0;
    for (size_t t = 0; t < history->count; t++) {
        waited += !isnan(history->values[t]);
        if (history->values[t] > 0) {
            interval = smoothed(interval, waited, rates.occurrence);
            waited = 0;
        }
    }
    /* The correction undoes the bias of inverting an interval that varies. Without zeros it does not vary. */
    double correction = history->sales < history->present ? 1 - rates.occurrence / 2 : 1;
    return with_sizes(history, correction / interval, rates.size);
}

Demand tsb_demand(const History *history, SmoothingRates rates)
{
    double chance = history->sales / history->present;
    for (size_t t = 0; t < history->count; t++)
        chance =
            isnan(history->values[t]) ? chance : smoothed(chance, history->values[t] > 0, rates.occurrence);
    return with_sizes(history, chance, rates.size);
}
