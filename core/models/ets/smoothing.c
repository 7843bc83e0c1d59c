#include "core/models/ets/smoothing.h"

#include "core/models/ets/mixture.h"

G_STATIC_ASSERT(MIXTURE_DOUBLES <= SMOOTHING_RECORD);

bool smoothing_fit(Stretch series, double record[SMOOTHING_RECORD])
{
    Menu menu = {1U << ERROR_ADDED, ANY_FORM, 1U << SEASON_NONE, NULL, 0, MIXTURE_MEMBERS};
    return mixture_fit(&menu, series, (Mixture *)record);
}

void smoothing_forecast(const double record[SMOOTHING_RECORD], Stretch recent, size_t steps, double *mean)
{
    mixture_forecast((const Mixture *)record, recent, steps, mean);
}
