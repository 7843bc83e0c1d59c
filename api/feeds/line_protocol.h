/* InfluxDB's line protocol: `measurement,tag=text key=1.5,other=3i 1700000000000000000`. */
#pragma once

#include "api/feeds/batch.h"

/* The nanoseconds in the unit that a `precision` names; NULL and "" name nanoseconds. */
bool line_protocol_unit(const char *precision, int64_t *nanoseconds, GError **error);

/* A line that is wrong is refused, and the others are kept. One without a time gets `now`. */
void line_protocol_read(const char *text, size_t size, int64_t unit_nanoseconds, int64_t now,
                        FeedBatch *batch);
