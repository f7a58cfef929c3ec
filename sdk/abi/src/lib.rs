//! The binary boundary between the dynpass host and its plugins.
