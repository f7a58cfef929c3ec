//! Plugin discovery and loading, pipelines and scheduling.
