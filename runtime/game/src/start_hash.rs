//! One value that covers everything that decides a game's next worlds, apart from the commands.

use modstep_mods::Digest;

use crate::Game;

impl Game {
    /// A hash, in hex, of everything that the coming steps depend on, except their commands. Peers that have the
    /// same one and apply the same commands compute the same worlds.
    ///
    /// A game with its own netcode compares it before the first step, and whenever a peer has loaded a save.
    /// After that the cheaper [fingerprint](Game::fingerprint) is enough. It covers:
    ///
    /// - the [mod-set hash](crate::Pack::mod_set_hash) and the release of modstep;
    /// - the world as it is now, with the seed, the step, and the runtime and seat settings;
    /// - the loader's stages, its services' names and types, and whether entities may sleep;
    /// - the tables and systems that built-in mods declare, with their views, so a headless build needs those too.
    ///
    /// It cannot cover what the code of built-in mods and services computes, so their versions must. Its value
    /// changes between releases: compare it, and do not store it.
    pub fn start_hash(&mut self) -> String {
        let fingerprint = self.fingerprint();
        let loaded = &*self.pack.0;
        let mut services: Vec<_> = loaded.plan.services.iter().collect();
        services.sort_by_key(|service| &service.name);
        let services: Vec<_> = services.iter().map(|one| (&one.name, &one.takes, &one.gives)).collect();
        let is_loaded = |name: &str| loaded.mod_set.mods.iter().any(|one| one.name() == name);
        let natives = loaded.loader.natives.iter().filter(|native| is_loaded(native.name()));
        let descriptions: Vec<_> = natives.map(|native| native.code.describe()).collect();
        // A seat setting is the default of a column, which the fingerprint shows only once there is a seat.
        let columns = self.simulation.world().tables().iter().flat_map(|table| &table.schema().columns);
        let defaults: Vec<_> = columns.map(|column| &column.default).collect();
        // `json!` would not do, because a feature of serde_json decides the order of its keys.
        let parts = (
            env!("CARGO_PKG_VERSION"),
            self.pack.mod_set_hash(),
            fingerprint,
            defaults,
            &loaded.plan.stages,
            loaded.plan.meters_native_mods,
            services,
            loaded.loader.may_sleep,
            descriptions,
        );
        Digest::of(&serde_json::to_vec(&parts).expect("no map in these has a key that is not text"))
            .to_string()
    }
}
