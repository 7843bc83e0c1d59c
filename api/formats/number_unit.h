/* What people write around the digits of an amount: its sign, and a percent or currency sign. */
#pragma once

#include "api/formats/sheet.h"

typedef struct {
    Cell digits; /* what is left; empty for the dash that accountants write for nothing, as in "$ -" */
    Cell unit;   /* as written; may be empty */
    bool is_negative;
} Amount;

/* Takes apart -$5, $-5, ($5.00), 5.00-, 12 % or EUR 5. False if anything else stands around the digits, as in
 * 5 kg or $5M, or if there are two signs or two units. */
bool amount_split(Cell cell, Amount *amount);
bool amount_unit_is_percent(Cell unit);
