/* A new version as it is stored, and as it loads from that. What serves is what was loaded from the bytes, so
 * a restart cannot change a forecast, and a version that would not load never replaces one that does. */
#pragma once

#include "core/compose/spec.h"
#include "core/compose/version_embedder.h"

/* Owns its members. */
typedef struct {
    GBytes *bytes;
    Version *version;
    char *spec, *report;
} Packed;

/* Notes `seen` in `version`, which no other thread may have yet. The caller clears `packed`, even on failure.
 */
bool pack_version(const Spec *spec, Version *version, EmbeddingsSeen seen, Packed *packed, GError **error);
void packed_clear(Packed *packed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packed, packed_clear)
