#include "core/series/readings.h"

#include <math.h>

Readings readings_of(const Panel *panel, const Track *track, int64_t until)
{
    if (!track)
        return (Readings){0};
    const Series *series = track->series;
    Readings readings = panel->layout->irregular
                            ? (Readings){series->times, 0, series->values, series->count}
                            : (Readings){NULL, track->first, track->values, track->length};
    readings.count = readings_count_until(&readings, until);
    return readings;
}

size_t readings_count_until(const Readings *readings, int64_t place)
{
    if (readings->places)
        return times_count_until(readings->places, readings->count, place);
    if (place < readings->first)
        return 0;
    return place >= readings->first + (int64_t)readings->count ? readings->count
                                                               : (size_t)(place - readings->first) + 1;
}

double readings_at(const Readings *readings, int64_t place)
{
    size_t count = readings_count_until(readings, place);
    bool found = count > 0 && (readings->places || readings_place(readings, count - 1) == place);
    return found ? readings->values[count - 1] : NAN;
}

double layout_places_per_step(const Layout *layout)
{
    return layout->irregular ? period_length(layout->grid.period) : 1;
}

int64_t track_step_start(const Panel *panel, const Track *track, int64_t index)
{
    return panel->layout->irregular ? grid_cell_start(&track->grid, index) : index;
}
