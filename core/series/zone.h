/* Between instants and local clocks (see calendar.h). A NULL zone is UTC. Offsets are rounded to whole
 * minutes, as RFC 3339 needs; that changes only the local mean times of long ago. Safe on any thread. */
#pragma once

#include "core/base/error.h"
#include "core/series/calendar.h"

/* Takes an IANA name or an offset such as +05:30. A zone is opened once and never freed. */
bool zone_open(const char *name, GTimeZone **zone, GError **error);

/* Where the system keeps its zone files. */
const char *zone_directory(void);

/* What to add to `time` to get the local clock. */
int64_t zone_offset(GTimeZone *zone, int64_t time);

static inline int64_t zone_clock(GTimeZone *zone, int64_t time)
{
    return zone ? time + zone_offset(zone, time) : time;
}

/* The first instant after `low` that has the offset of `high`. */
int64_t zone_find_change(GTimeZone *zone, int64_t low, int64_t high);

/* How often the clock shows this: 1, 2 if it is repeated, 0 if it is skipped. `times` gets the first and the
 * last instant; for a skipped one, both are the instant at which the clock jumped. */
int zone_instants(GTimeZone *zone, int64_t clock, int64_t times[2]);
/* The instant at which the clock shows this while the zone goes by that abbreviation, if there is one. */
bool zone_named_instant(GTimeZone *zone, int64_t clock, const char *abbreviation, int64_t *time);
/* The first instant at which the clock shows this or later. */
int64_t zone_first_instant(GTimeZone *zone, int64_t clock);
