//! Players with a long round trip.

use serde_json::json;

use super::watching::{get, metrics_url, sample};
use super::{Site, eventually};
use crate::lockstep::slow_link::SlowLink;
use crate::process::Process;

/// Starts the server, and lets Ada join with a round trip of 110 to 190 ms.
fn start_with_far_player(site: &mut Site) -> (Process, SlowLink) {
    site.start();
    let link = SlowLink::new(site.address.parse().unwrap(), 55..=95);
    let line = site.join_line("Ada").replace(&site.address, &link.address.to_string());
    let mut ada = Process::start(&site.scratch, &line);
    ada.says("in the game as");
    (ada, link)
}

#[test]
fn the_delay_adapts_unless_one_is_given() {
    let mut site = Site::new("[rules]\nspeed = 60\n");
    let (mut ada, _link) = start_with_far_player(&mut site);
    ada.says("the delay is now");
    site.server().says("the delay is now");
    let status = site.until(|status| status["delay_steps"].as_u64() >= Some(7));
    assert_eq!(status["adapts_delay"], true);
    assert!(site.ask("players")["players"][0]["round_trip_ms"].as_u64() >= Some(100));
    site.ask("speed 61");
    assert!(site.ask("status")["delay_steps"].as_u64() >= Some(7));
}

#[test]
fn the_status_and_the_metrics_give_the_real_speed_and_whom_the_game_waits_for() {
    let mut site = Site::new("metrics = 0\n[rules]\nspeed = 60\ndelay = 2\nplayers = 1\n");
    let _far_player = start_with_far_player(&mut site);
    let url = metrics_url(&site.server().stderr);
    site.run_on(20);
    let status = site.until(|status| status["waiting_for"][0]["name"] == "Ada");
    assert_eq!(
        json!([status["speed"], status["delay_steps"], status["adapts_delay"]]),
        json!([60, 2, false])
    );
    // Two steps in each round trip are at most 19 a second.
    assert!((0.1..25.0).contains(&status["steps_per_second"].as_f64().unwrap()), "{status}");
    let text = site.admin("status").succeeds().stdout;
    assert!(
        text.contains("Delay: 2 steps, fixed.") && text.contains("The game waits for Ada (seat 0)."),
        "{text}"
    );
    let is_waiting = |page: &String| sample(page, r#"modstep_waiting_for{seat="0"}"#) == Some(1.0);
    let page = eventually(|| Some(get(&url)).filter(is_waiting));
    assert!(sample(&page, "modstep_steps_per_second") < Some(25.0) && !page.contains("Ada"), "{page}");
}
