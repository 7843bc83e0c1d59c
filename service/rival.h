/* The version that a new one has to match to be promoted. Blocks, and needs no lock. */
#pragma once

#include "core/compose/version_embedder.h"
#include "service/state.h"

/* A reference to the version `active`, if it can be compared with one of this spec and these embeddings.
 * Otherwise NULL, and *why_none becomes a constant that says why, unless `active` is 0. */
Loaded *rival_find(Service *service, const char *model, int64_t active, const Spec *spec, EmbeddingsSeen seen,
                   const char **why_none);
