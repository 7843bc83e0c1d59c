/* The rows of `datasets` and `series`, to and from the mirror. Private to storage/. */
#pragma once

#include "storage/mirror.h"

/* Stages them all in an empty mirror. Returns the greatest `folded` of any series. */
int64_t rows_load(Sql *sql, Mirror *mirror);

/* While loading: the dataset that a row's first column names. NULL if the file is damaged, which sticks. */
Dataset *rows_dataset(const Query *query, const Mirror *mirror);
/* Saves every staged dataset with a new stamp, just before a commit. */
void rows_save_datasets(Sql *sql, Mirror *mirror);
void rows_save_series(Sql *sql, const StoredSeries *series);
/* The same for each StoredSeries, in less time. */
void rows_save_many_series(Sql *sql, const GPtrArray *series);
