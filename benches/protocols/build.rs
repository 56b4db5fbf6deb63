//! Finds Stateright's examples in its package, and leaves the model of each where `main.rs` can include it.

use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut command = Command::new(env::var("CARGO")?);
    let output =
        command.args(["metadata", "--format-version", "1", "--filter-platform", &env::var("TARGET")?]).output()?;
    if !output.status.success() {
        return Err(format!("`cargo metadata` failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages.find(|package| package["name"] == "stateright").and_then(|it| it["manifest_path"].as_str());
    let examples = Path::new(manifest.ok_or("Stateright is not among the packages")?).with_file_name("examples");

    for name in ["2pc.rs", "linearizable-register.rs", "paxos.rs", "single-copy-register.rs"] {
        let source = fs::read_to_string(examples.join(name))?;
        // An included file cannot have inner comments, and `main` needs crates that the model does not.
        let model = source.lines().take_while(|line| !line.starts_with("fn main") && *line != "#[cfg(test)]");
        let model: Vec<_> = model.filter(|line| !line.starts_with("//!")).collect();
        fs::write(Path::new(&env::var("OUT_DIR")?).join(name), model.join("\n"))?;
    }
    Ok(())
}
