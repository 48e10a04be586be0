//! One result of the benchmark, as `--json` prints it.

#[derive(serde::Serialize)]
pub struct Timing {
    pub workload: &'static str,
    pub engine: &'static str,
    pub threads: usize,
    pub ms: f64,
}
