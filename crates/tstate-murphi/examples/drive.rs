//! Temporary.
fn main() {
    let args: Vec<String> = std::env::args().collect();
    let has = |s: &str| args.iter().any(|a| a == s);
    let run = || -> Result<(), tstate::Error> {
        let m = tstate_murphi::Options::new()
            .compile_after(if has("now") {
                0
            } else if has("never") {
                u64::MAX
            } else {
                1000
            })
            .read(&args[1])?;
        let model = m.model();
        let mut e = tstate::Explorer::new(&model)
            .threads(if has("2") { 2 } else { 1 })
            .timeout(std::time::Duration::from_secs(if has("long") { 100 } else { 8 }));
        if has("sym") {
            e = e.symmetry();
        }
        let r = if has("count") { e.count()? } else { e.run()? };
        let bad: Vec<_> = r
            .properties()
            .iter()
            .filter(|p| p.verdict() == tstate::Verdict::Violated)
            .map(|p| (p.name(), p.note()))
            .collect();
        println!(
            "{} {} {} {:?} {:?} mem {}",
            if r.all_hold() {
                "holds"
            } else if bad.is_empty() {
                "unknown"
            } else {
                "violated"
            },
            r.states(),
            r.edges(),
            bad,
            r.elapsed(),
            r.peak_memory_bytes()
        );
        Ok(())
    };
    if let Err(e) = run() {
        println!("{:?} {}", e.kind(), e.message().chars().take(400).collect::<String>());
    }
}
