//! What only Windows does to a server.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr::{null, null_mut, without_provenance};
use std::time::Duration;

use windows_sys::Win32::Foundation::{FALSE, WAIT_OBJECT_0};
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Threading::{
    CreateRemoteThread, LPTHREAD_START_ROUTINE, OpenProcess, PROCESS_ALL_ACCESS, TerminateProcess,
    WaitForSingleObject,
};
use windows_sys::{s, w};

use super::{Site, step};
use crate::process::{PATIENCE, Process};

const QUICK: &str = "[rules]\nspeed = 200\n";

/// Does what a console does, since no call closes one: it runs `CtrlRoutine` on a new thread of the process. After
/// a close or a shutdown, it ends the process as soon as that has returned.
#[expect(unsafe_code, reason = "no library sends these events")]
fn send_console_event(server: &Process, event: u32) {
    // SAFETY: Each handle is checked and then owned. `CtrlRoutine` is a thread's routine that takes the event, and
    // has the same address in every process.
    unsafe {
        let own = |handle| OwnedHandle::try_from(HandleOrNull::from_raw_handle(handle)).unwrap();
        let routine = GetProcAddress(GetModuleHandleW(w!("kernelbase.dll")), s!("CtrlRoutine")).unwrap();
        let routine: LPTHREAD_START_ROUTINE = std::mem::transmute(routine);
        let process = own(OpenProcess(PROCESS_ALL_ACCESS, FALSE, server.id()));
        let argument = without_provenance(event as usize);
        let thread =
            own(CreateRemoteThread(process.as_raw_handle(), null(), 0, routine, argument, 0, null_mut()));
        assert_eq!(WaitForSingleObject(thread.as_raw_handle(), PATIENCE.as_millis() as u32), WAIT_OBJECT_0);
        if [CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT].contains(&event) {
            TerminateProcess(process.as_raw_handle(), 1);
        }
    }
}

#[test]
fn each_console_event_saves_the_game() {
    let mut site = Site::new(QUICK);
    for event in [CTRL_C_EVENT, CTRL_BREAK_EVENT, CTRL_CLOSE_EVENT, CTRL_SHUTDOWN_EVENT] {
        site.start_as(Process::start(&site.scratch, &(site.serve_line() + " --json")));
        site.run_on(10);
        send_console_event(site.server(), event);
        let ran = site.server.take().unwrap().finish(PATIENCE);
        assert!(ran.stderr.contains("Stopping, on a signal"), "event {event}: {}", ran.stderr);
        let end = ran.json();
        let save = modstep::Snapshot::read(site.files("state/eras/1", ".save").pop().unwrap()).unwrap();
        assert_eq!(save.step(), step(&end), "event {event}");
        assert_eq!(save.fingerprint().to_string(), end["fingerprint"], "event {event}");
    }
}

#[test]
fn an_upgrade_waits_for_a_scanner() {
    let mut site = Site::new(QUICK);
    site.scratch.export(&crate::support::example_pack("herds-2"), "new.modpack");
    site.start();
    let scan = |path| File::options().read(true).share_mode(FILE_SHARE_READ).open(site.scratch.path(path));
    let scanned = ["state/state.json", "mods/installation.json"].map(|path| scan(path).unwrap());
    let upgrade = Process::start(&site.scratch, "admin upgrade new.modpack --accept-losses");
    // Each is let go only once the server has written the file that is to replace it.
    for (folder, file) in ["state", "mods"].into_iter().zip(scanned) {
        let is_unfinished = |path: &std::path::PathBuf| path.to_string_lossy().contains(".unfinished-");
        super::eventually(|| site.files(folder, "").into_iter().find(is_unfinished));
        std::thread::sleep(Duration::from_millis(300));
        drop(file);
    }
    upgrade.finish(PATIENCE).succeeds();
    let installed = site.run("hash mods --json").succeeds().json();
    assert_eq!(installed["hash"], site.run("hash new.modpack --json").json()["hash"]);
    assert_eq!(site.ask("status")["mod_set"], installed["hash"]);
    site.stop();
}
