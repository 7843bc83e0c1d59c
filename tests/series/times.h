/* Times as text, for tests. */
#pragma once

#include "core/series/timeline.h"
#include "tests/support/check.h"

static inline Timeline in_zone(const char *name)
{
    Timeline timeline = {0};
    assert_succeeds(timeline_set_zone(&timeline, name, &error));
    return timeline;
}

static inline int64_t at(const Timeline *timeline, const char *text)
{
    int64_t time = 0;
    assert_succeeds(timeline_parse(timeline, text, &time, &error));
    return time;
}

static inline void assert_time(const Timeline *timeline, int64_t time, const char *expected)
{
    char text[TIME_TEXT_SIZE];
    timeline_format(timeline, time, text);
    assert_string_equal(text, expected);
}
