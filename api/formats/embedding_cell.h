/* An embedding in one cell: a JSON list, the text of one, or little-endian float32 in base64. */
#pragma once

#include "api/formats/sheet.h"

#define EMBEDDING_MAX_WIDTH 65536

/* Replaces the content of `floats` with the cell's. Gives NULL, or what is wrong with the cell and the
 * remedy. */
const char *embedding_cell_parse(Cell cell, Output *floats);
