/* Counts of requests by route, for /metrics. On the event loop. */
#pragma once

#include "api/routes.h"

#define TRAFFIC_BUCKETS 7
#define TRAFFIC_STATUS_END 600

/* The upper bounds of the buckets, in seconds. */
extern const double traffic_bounds[TRAFFIC_BUCKETS];

typedef struct {
    uint64_t count;
    double seconds;
    uint64_t by_duration[TRAFFIC_BUCKETS]; /* not cumulative; slower requests are only in `count` */
    uint64_t by_status[TRAFFIC_STATUS_END];
} RouteTraffic;

typedef struct Traffic {
    size_t connections;
    uint64_t large_uploads;
    RouteTraffic routes[]; /* [route_count + 1]; the last is for requests that matched none */
} Traffic;

/* Freed with g_free. */
Traffic *traffic_new(void);
/* `route` may be NULL. */
void traffic_count(Traffic *traffic, const Route *route, unsigned status, double seconds);
