/* A snapshot's documents as they stood at an earlier time, and as they would stand on the wrong dates. */
#pragma once

#include "core/series/panel.h"

/* Borrows all. It keeps the documents that were published by `time`, and has no embedding width if none. */
Snapshot documents_until(const Snapshot *snapshot, int64_t time);

/* [snapshot->document_count] by time, for g_free; they borrow their contents. Each document about a step of
 * its item's targets in `panel` is moved by whole steps to any of those, and keeps its notice. Swapping dates
 * among documents would not do: that there is one on a day often tells as much as its words. */
Document *documents_shuffled(const Snapshot *snapshot, const Panel *panel, uint64_t seed, GError **error);
