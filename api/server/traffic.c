#include "api/server/traffic.h"

const double traffic_bounds[TRAFFIC_BUCKETS] = {0.0001, 0.001, 0.01, 0.1, 1, 10, 100};

Traffic *traffic_new(void)
{
    return g_malloc0(sizeof(Traffic) + (route_count + 1) * sizeof(RouteTraffic));
}

void traffic_count(Traffic *traffic, const Route *route, unsigned status, double seconds)
{
    RouteTraffic *counts = &traffic->routes[route ? (size_t)(route - routes) : route_count];
    counts->count++;
    counts->seconds += seconds;
    counts->by_status[MIN(status, TRAFFIC_STATUS_END - 1)]++;
    for (size_t i = 0; i < TRAFFIC_BUCKETS; i++) {
        if (seconds <= traffic_bounds[i]) {
            counts->by_duration[i]++;
            break;
        }
    }
}
