#include "core/features/covariate_features.h"

#include "core/features/feature.h"

static double value_at(const float *window, size_t lookback, size_t back)
{
    return window && back < lookback ? window[lookback - 1 - back] : NAN;
}

float *covariate_features(const float *window, size_t lookback, size_t season, size_t horizon, size_t step,
                          float *out)
{
    double last = value_at(window, lookback, 0);
    *out++ = feature_of(last);
    *out++ = feature_of(value_at(window, lookback, 1));
    *out++ = feature_of(value_at(window, lookback, 2));
    *out++ = feature_of(last - value_at(window, lookback, 1));
    *out++ = feature_of(last - value_at(window, lookback, season > 1 ? season : horizon + 1));
    *out++ = feature_of(value_at(window, lookback, horizon - 1 - step));
    *out++ = feature_of(value_at(window, lookback, season - 1 - step % season));
    return out;
}
