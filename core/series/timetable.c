#include "core/series/timetable.h"

#include <glib.h>
#include <string.h>

bool timetable_fill(Timetable *timetable, const bool *is_open)
{
    Timetable filled = {timetable->length, timetable->start, .slots = timetable->slots};
    for (uint16_t slot = 0; slot < filled.slots; slot++) {
        if (!is_open[slot])
            continue;
        if (slot == 0 || !is_open[slot - 1]) {
            if (filled.run_count == TIMETABLE_MAX_RUNS)
                return false;
            filled.runs[filled.run_count++].first = slot;
        }
        filled.runs[filled.run_count - 1].count++;
        filled.open++;
    }
    if (filled.open == 0 || filled.open == filled.slots)
        return false;
    *timetable = filled;
    return true;
}

int64_t timetable_rank(const Timetable *timetable, int64_t slot)
{
    int64_t week = floor_divide(slot, timetable->slots), place = slot - week * timetable->slots;
    int64_t rank = week * timetable->open - 1;
    for (size_t r = 0; r < timetable->run_count && timetable->runs[r].first <= place; r++)
        rank += MIN(place + 1 - timetable->runs[r].first, timetable->runs[r].count);
    return rank;
}

int64_t timetable_slot(const Timetable *timetable, int64_t rank)
{
    int64_t week = floor_divide(rank, timetable->open), place = rank - week * timetable->open;
    size_t r = 0;
    for (; place >= timetable->runs[r].count; r++)
        place -= timetable->runs[r].count;
    return week * timetable->slots + timetable->runs[r].first + place;
}

int64_t timetable_most_open(const Timetable *timetable, int64_t slots)
{
    int64_t most = 0;
    for (size_t r = 0; r < timetable->run_count; r++) {
        int64_t before = timetable->runs[r].first - 1;
        most = MAX(most, timetable_rank(timetable, before + slots) - timetable_rank(timetable, before));
    }
    return most;
}

bool timetable_equals(const Timetable *a, const Timetable *b)
{
    return a->run_count == b->run_count && memcmp(a->runs, b->runs, a->run_count * sizeof *a->runs) == 0;
}

void timetable_transfer(Archive *archive, Timetable *timetable)
{
    ARCHIVE_VALUE(archive, timetable->run_count);
    if (!timetable_closes(timetable) || !archive_require(archive, timetable->run_count <= TIMETABLE_MAX_RUNS))
        return;
    ARCHIVE_VALUE(archive, timetable->length);
    ARCHIVE_VALUE(archive, timetable->start);
    ARCHIVE_VALUE(archive, timetable->slots);
    ARCHIVE_VALUE(archive, timetable->open);
    int end = 0, open = 0;
    for (size_t r = 0; r < timetable->run_count; r++) {
        ARCHIVE_VALUE(archive, timetable->runs[r].first);
        ARCHIVE_VALUE(archive, timetable->runs[r].count);
        archive_require(archive, timetable->runs[r].first >= end && timetable->runs[r].count > 0);
        end = timetable->runs[r].first + timetable->runs[r].count;
        open += timetable->runs[r].count;
    }
    archive_require(archive, open == timetable->open && end <= timetable->slots && timetable->slots >= 7 &&
                                 timetable->length == WEEK / timetable->slots && timetable->start > -WEEK &&
                                 timetable->start < WEEK);
}
