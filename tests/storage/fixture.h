/* A store in a scratch directory, and small tables to put in it. Anything unexpected fails the test. */
#pragma once

#include "storage/datasets.h"
#include "storage/points.h"
#include "storage/select.h"
#include "tests/support/check.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define STEPS ((Timeline){.counts_steps = true})

typedef struct {
    char *directory, *path;
    StoreOptions options; /* for the next opening */
    Store *store;
} Fixture;

int fixture_setup(void **state);
int fixture_teardown(void **state);
#define STORE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)

void fixture_close(Fixture *fixture);
void fixture_reopen(Fixture *fixture);
/* Runs SQL on the file through a connection of its own, and returns the last number that it gave. */
int64_t fixture_sql(const Fixture *fixture, const char *text);

/* Adds a series with room for `count` points. The caller keeps the series in order. */
Series *table_add(Snapshot *table, const char *item, const char *field, size_t count);
/* The field "y" of an item at the steps from `first` on, each with its step and a third as its value. That is
 * not packed, so a point takes 8 bytes. */
Snapshot *table_of_steps(const char *item, int64_t first, size_t count);
/* Writes that table to the dataset "d". */
bool write_steps(Store *store, const char *item, int64_t first, size_t count, GError **error);

Snapshot *all_points(Store *store, const char *dataset);
size_t count_points(Store *store, const char *dataset);

/* Folds the log into chunks and applies retention now, which the writer otherwise does when they are due. */
bool store_tidy(Store *store, GError **error);
