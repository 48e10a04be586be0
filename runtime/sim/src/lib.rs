//! Internal to modstep: the scheduler, faults, saves and replays.
