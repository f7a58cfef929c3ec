//! The read-only view of the IR that the dynpass host and its plugins share.
