/* The tables, and the steps from each released format to the next. Private to storage/. */
#pragma once

#include "storage/sql.h"

/* Readies the one connection that writes: makes an empty file ours, and brings an older one up to date. It
 * fails before any write if the file is another program's or a newer release's. It leaves its transaction
 * open, so that a file that then proves damaged can be left as it was. */
bool schema_prepare(Sql *sql);
/* Writes the format's number into the file: the smallest write that there is. */
void schema_stamp(Sql *sql);
