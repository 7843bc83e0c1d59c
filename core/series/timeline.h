/* What a dataset's int64 times mean: microseconds since 1970 UTC, shown in a zone, or plain integer steps.
 * A Timeline is a value; a zeroed one is UTC. All functions are safe on any thread. */
#pragma once

#include <stdint.h>

#include "core/base/archive.h"
#include "core/base/error.h"

/* The ends of an open range. Real times lie far enough inside to add and subtract without overflow. */
#define TIME_EARLIEST INT64_MIN
#define TIME_LATEST INT64_MAX
#define TIME_TEXT_SIZE 40
/* No step lies further from 0, so every JSON reader holds each exactly. */
#define STEP_LIMIT (INT64_C(1) << 53)

typedef struct {
    bool counts_steps;
    GTimeZone *zone; /* NULL for UTC; zones are opened once and never freed */
} Timeline;

/* Takes an IANA name or an offset such as +05:30. */
bool timeline_set_zone(Timeline *timeline, const char *name, GError **error);
const char *timeline_zone_name(const Timeline *timeline);
void timeline_transfer(Archive *archive, Timeline *timeline);

/* One time in a query or a spec: an integer step, or else an epoch or any spelling with one meaning. A
 * local time that is repeated is taken the first time round. */
bool timeline_parse(const Timeline *timeline, const char *text, int64_t *time, GError **error);
/* RFC 3339 in the zone, or the integer step, without quotes. Returns the length. */
size_t timeline_format(const Timeline *timeline, int64_t time, char text[TIME_TEXT_SIZE]);
