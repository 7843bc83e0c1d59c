/* The spec and the snapshot of a part, on their way to another machine. Private to core/compose. */
#pragma once

#include "core/compose/spec.h"

/* The first two are borrowed, unless they were loaded. It must not move after loading. */
typedef struct {
    const Spec *spec;
    const Snapshot *snapshot;
    Spec *own_spec;
    Snapshot *own_snapshot;
    Grid fold_grid;
} Materials;

/* Loading fills a zeroed one. */
void materials_transfer(Archive *archive, Materials *materials);
void materials_clear(Materials *materials);
