/* Lists all that a snapshot holds of one kind, as a JSON array of objects or as CSV with a header. Numbers
 * come out exactly as stored, and a listing can be posted again. Pure, and safe on any thread.
 * Each gives NULL with ERROR_TOO_LARGE if memory runs out. */
#pragma once

#include "api/formats/format.h"
#include "core/series/snapshot.h"

/* item, field, time, value */
GBytes *listing_points(const Snapshot *snapshot, Format format, GError **error);
/* id, item, time, about, text, embedding; what a document lacks is null. CSV has the embedding in base64. */
GBytes *listing_documents(const Snapshot *snapshot, Format format, GError **error);
/* item, name, value */
GBytes *listing_attributes(const Snapshot *snapshot, Format format, GError **error);
