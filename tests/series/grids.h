/* What must hold of every grid. */
#pragma once

#include "core/series/grid.h"
#include "tests/series/times.h"

static inline void assert_round_trips(const Grid *grid, int64_t index)
{
    int64_t label = grid_time(grid, index), start = grid_cell_start(grid, index);
    assert_true(grid_index(grid, label) == index && grid_index_until(grid, label) == index);
    assert_true(grid_index_until(grid, label - 1) == index - 1);
    assert_true(grid_index(grid, start) == index && grid_index(grid, start - 1) == index - 1);
    assert_true(grid->folds ? start == label : start <= label);
}

static inline Grid saved_and_loaded(Grid grid)
{
    Grid loaded = {0};
    Archive saving = archive_for_saving();
    grid_transfer(&saving, &grid);
    g_autoptr(GBytes) bytes = archive_finish(&saving);
    Archive loading = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    grid_transfer(&loading, &loaded);
    assert_true(archive_ok(&loading));
    return loaded;
}
