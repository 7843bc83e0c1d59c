/* The tables, and the steps from each released format to the next. Private to storage/. */
#pragma once

#include "storage/sql.h"

/* Readies the one connection that writes: makes an empty file ours, and brings an older one up to date. It
 * fails before any write if the file is another program's or a newer release's. */
bool schema_prepare(Sql *sql);
