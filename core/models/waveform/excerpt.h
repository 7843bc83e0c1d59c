/* The part of a trained cohort that some of its forecasts depend on. A seeded graph is often so sparse that
 * this is a few series of hundreds. */
#pragma once

#include "core/models/waveform/cohort.h"

/* Adds to marked[cohort->count] every node that a chain of links, in either direction, joins to a marked one.
 */
void cohort_mark_linked(const Cohort *cohort, bool *marked);
/* Fills a zeroed cohort with the nodes that cohort_mark_linked has left marked, and perhaps a few more. To
 * the marked ones alone it gives the forecasts that the whole gives. It cannot be trained or saved, and needs
 * cohort_clear even after a failure. */
bool cohort_excerpt(Cohort *excerpt, const Cohort *whole, const bool *marked, GError **error);
