//! IR storage, edits and the verifier.
