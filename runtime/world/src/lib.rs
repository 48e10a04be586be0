//! Internal to modstep: tables, sleep, indexes and fingerprints.
