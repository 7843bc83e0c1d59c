/* The labelled items of a snapshot, ready to learn from. Private to core/compose. */
#pragma once

#include "core/compose/outcome/labels.h"
#include "core/series/cases.h"

/* Starts zeroed, and borrows the snapshot. */
typedef struct {
    Labelling labelling;
    const char **items; /* [cases->count] in strcmp order; NULL-terminated */
    double *labels;     /* [cases->count] as learners take them */
    char **fields;
    Cases *cases;
    Attribute *attributes; /* the snapshot's, but for those that the spec ignores */
    json_t *warnings;      /* an array of sentences */
} Study;

bool study_prepare(Study *study, const Spec *spec, const Snapshot *snapshot, GError **error);
void study_clear(Study *study);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Study, study_clear)

/* Warns of each attribute that alone nearly gives the label away. */
void study_warn_of_leaks(const Study *study);

/* Some of a study's cases. It borrows what they point to. */
typedef struct {
    Cases cases;
    double *labels;
} StudyPart;

/* Takes the cases c for which (marks[c] == mark) is `wanted`. With NULL, no case has the mark. */
bool study_part(StudyPart *part, const Study *study, const uint8_t *marks, size_t mark, bool wanted,
                GError **error);
void study_part_clear(StudyPart *part);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StudyPart, study_part_clear)
