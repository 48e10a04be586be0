//! Internal to modstep: the lobby and the lockstep protocol, and a TCP driver.
