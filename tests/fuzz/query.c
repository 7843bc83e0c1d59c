/* The part of the target `times` that reads a query string. */
#include "api/server/exchange.h"
#include "tests/fuzz/fuzz.h"

void fuzz_query(const Timeline *timeline, const char *query)
{
    const Endpoint endpoint = {.params = NAMES("from", "step", "limit", "level", "all", "params.NAME"),
                               .repeatable = NAMES("at")};
    g_autofree char *target = g_strconcat("/?", query, NULL);
    Request *request = request_new(&(Api){0}, NULL, target);
    request->route = &(Route){.endpoint = &endpoint};
    const int64_t *times = NULL;
    size_t count = 0;
    GError *error = NULL;
    fuzz_outcome(request_read_query(request, &error) &&
                     request_time(request, "from", timeline, &(int64_t){0}, &error) &&
                     request_period(request, "step", &(Period){0}, &error) &&
                     request_size(request, "limit", 1, 1000, &(size_t){0}, &error) &&
                     request_number(request, "level", &(double){0}, &error) &&
                     request_flag(request, "all", &(bool){false}, &error) &&
                     request_times(request, "at", timeline, &times, &count, &error),
                 &error);
    for (size_t t = 1; t < count; t++)
        g_assert(times[t - 1] < times[t]);
    request_free(request);
}
