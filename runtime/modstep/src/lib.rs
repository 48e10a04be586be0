//! modstep
