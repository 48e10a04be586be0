//! Windows ends ordinary paths at 259 characters.

use super::Site;
use crate::process::Process;

#[test]
fn an_installation_a_state_folder_and_a_save_may_have_long_paths() {
    let mut site = Site::new("");
    let deep = vec!["x".repeat(60); 5].join("/");
    site.run(&format!("pack install old.modpack --into {deep}/mods")).succeeds();
    let serve = format!("serve {deep}/mods --state {deep}/state --listen 0 --save {deep}/end.save --json");
    for _ in 0..2 {
        site.start_as(Process::start(&site.scratch, &serve));
        site.run(&format!("admin stop --state {deep}/state")).succeeds();
        let end = site.server.take().unwrap().finish(crate::process::PATIENCE).succeeds().json();
        let save = modstep::Snapshot::read(site.scratch.path(&format!("{deep}/end.save"))).unwrap();
        assert_eq!(save.fingerprint().to_string(), end["fingerprint"]);
    }
}
