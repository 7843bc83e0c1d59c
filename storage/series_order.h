/* Keeps an array of StoredSeries in the order of their names. Private to storage/. Both of these sort their
 * second argument, and look at few of the other series. */
#pragma once

#include "storage/mirror.h"

void series_order_insert(GPtrArray *sorted, GPtrArray *added);
/* All of `removed` are in `sorted`. */
void series_order_remove(GPtrArray *sorted, GPtrArray *removed);
