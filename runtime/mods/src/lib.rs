//! Internal to modstep: manifests, packages, packs and the mod-set hash.
