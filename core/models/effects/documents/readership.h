/* The series that the terms are fitted to. Private to this folder.
 *
 * Each has a filter that takes out its season and whatever its own past foretells. It is the same at every
 * step, so it can be applied to the columns of an embedding once, before a response spreads them. */
#pragma once

#include "core/models/effects/documents/scoring.h"

enum { READER_SMOOTHERS = 4, DOCUMENT_FOLDS = 5, DOCUMENT_FITS = DOCUMENT_FOLDS + 1 };

typedef struct {
    Origin last; /* at the newest step before the split */
    int64_t first;
    size_t count;
    size_t season, echo; /* whose means are taken out, and whose last value foretells; 1 for none */
    float weights[READER_SMOOTHERS];
    float size, unit; /* the deviation of the errors before any term, and now */
    float *rest;    /* [count] the target less the terms so far, in units of Track.scale; NaN where missing */
    float *used;    /* [count] 1 or 0 */
    float *errors;  /* [count] `rest` filtered, in units; 0 where unused */
    float *scores;  /* [count][DOCUMENT_FITS] scratch for a trial */
    uint8_t *folds; /* [count] in blocks of time, alike in all series */
} Reader;

typedef struct {
    const Panel *panel;
    Reader *readers;
    size_t count;
    size_t steps, longest; /* of all together, and of one */
    size_t season;
    float *values;
    uint8_t *folds;
} Readership;

/* How many steps of a task's series are read. */
size_t readership_steps(const FitShape *shape);
/* Series that are too short or constant are left out. */
bool readership_start(Readership *readership, const FitTask *task, GError **error);
void readership_clear(Readership *readership);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Readership, readership_clear)

/* Brings `errors` up to date with `rest`; with `refits`, the filter and the unit too. */
void reader_update(Reader *reader, bool refits);
/* Filters rows[reader->count][width] in place. */
void reader_filter(const Reader *reader, float *rows, size_t width);
/* The same without the season, for any number of rows. */
void reader_filter_past(const Reader *reader, float *rows, size_t count, size_t width);

static inline DocumentShelf reader_shelf(const Panel *panel, const Reader *reader, DocumentScope scope)
{
    return shelf_between(scope_shelf(panel, reader->last.track, scope), reader->first,
                         reader->last.index + 1);
}
