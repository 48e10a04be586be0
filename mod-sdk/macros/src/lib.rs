//! Internal to modstep: the macros of modstep-sdk.
