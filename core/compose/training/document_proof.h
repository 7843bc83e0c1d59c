/* Documents are used only where they win. Otherwise the model is the one that the spec gives without them.
 * Private to core/compose. */
#pragma once

#include "core/compose/train.h"
#include "core/compose/training/document_arms.h"

typedef struct {
    const Spec *spec;
    Snapshot seen; /* borrows all; document_proof_run drops the documents that training may not see */
    /* On the usual held-out steps and, if those leave it open, on the later half of each series. */
    DocumentArms usual, longer;
    Draft *chosen;
    bool is_compared; /* the arms could be fitted */
    json_t *report;   /* NULL if there is no document that the kind could read */
} DocumentProof;

/* For a proof whose first two members are set, and which does not move afterwards. Returns the draft to
 * serve, borrowed and not yet refitted. */
Draft *document_proof_run(DocumentProof *proof, const Work *work, GError **error);
/* Once they are compared: the draft that would be served for an arm. */
Draft *document_proof_arm(DocumentProof *proof, DocumentArm arm);
void document_proof_clear(DocumentProof *proof);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DocumentProof, document_proof_clear)

/* The kind's cost, and that of the other arms if the shape has documents. */
FitCost document_proof_cost(const ModelKind *kind, const FitShape *shape);

/* `train` for a forecast, which leaves the arms in `proof`. */
bool train_with_proof(DocumentProof *proof, const Version *active, const Work *work, Trained *trained,
                      GError **error);
