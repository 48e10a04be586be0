//! Checking all data and locale files, including those that a load would not read.

use crate::{ModSet, Package, Problems, data, locale};

impl Package {
    /// Checks its data and locale files as far as that can be done without other mods.
    pub fn check_files(&self) -> Result<(), Problems> {
        let mut problems = Problems::new();
        data::read(self, &Default::default(), &mut problems);
        locale::check(self, &mut problems);
        problems.or_ok(())
    }
}

impl ModSet {
    /// Checks every locale file in every language. Loading a pack checks its data.
    pub fn check_files(&self) -> Result<(), Problems> {
        let mut problems = Problems::new();
        for one in self.all() {
            locale::check(&one.package, &mut problems);
        }
        problems.or_ok(())
    }
}
