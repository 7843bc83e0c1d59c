#include "core/compose/training/materials.h"

/* What a job or a backtest changes in its copy of a spec, some of it to values that no user could state. */
static void transfer_adaptations(Archive *archive, Spec *spec, Grid *fold_grid)
{
    ARCHIVE_VALUE(archive, spec->budget_seconds);
    ARCHIVE_VALUE(archive, spec->halvings);
    archive_bool(archive, &spec->hurries);
    ARCHIVE_ENUM(archive, spec->frequency.unit, PERIOD_MONTHS);
    ARCHIVE_VALUE(archive, spec->frequency.count);
    archive_bool(archive, &spec->has_skip_closed);
    archive_bool(archive, &spec->skip_closed);
    if (archive->loading)
        g_clear_pointer(&spec->known, g_strfreev);
    archive_strings_or_none(archive, &spec->known);
    bool has_grid = spec->fold_grid != NULL;
    archive_bool(archive, &has_grid);
    if (!has_grid)
        return;
    *fold_grid = spec->fold_grid ? *spec->fold_grid : (Grid){0};
    grid_transfer(archive, fold_grid);
    spec->fold_grid = fold_grid;
}

static void save(Archive *archive, const Materials *materials)
{
    Spec spec = *materials->spec;
    Grid fold_grid;
    json_auto_t *stated = spec_to_json(spec.whole ? spec.whole : &spec);
    archive_json(archive, &stated);
    transfer_adaptations(archive, &spec, &fold_grid);
    snapshot_transfer(archive, (Snapshot *)materials->snapshot);
}

static void load(Archive *archive, Materials *materials)
{
    json_auto_t *stated = NULL;
    archive_json(archive, &stated);
    materials->spec = materials->own_spec = stated ? spec_parse(stated, NULL) : NULL;
    materials->snapshot = materials->own_snapshot = snapshot_new((Timeline){0});
    if (!materials->own_spec) {
        archive_require(archive, false);
        return;
    }
    transfer_adaptations(archive, materials->own_spec, &materials->fold_grid);
    snapshot_transfer(archive, materials->own_snapshot);
}

void materials_transfer(Archive *archive, Materials *materials)
{
    if (archive->loading)
        load(archive, materials);
    else
        save(archive, materials);
}

void materials_clear(Materials *materials)
{
    spec_free(materials->own_spec);
    snapshot_free(materials->own_snapshot);
}
