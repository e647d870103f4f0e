//! Runs made as the nightly makes them: unchanged ones, which must raise no alarm, and then one with a slower kernel.

use crate::rig::Rig;
use crate::steadiness::tally;
use anyhow::Result;
use std::process::Command;

/// 5% more work in the kernel of one case: it has 8,000 turns.
const SLOWER: &str = "double-literals.steps.0.args.2=8400";

pub fn nights(rig: &Rig, unchanged: usize) -> Result<()> {
    let all = rig.out.join("nights");
    let folder = |night: usize| all.join(format!("{night:02}"));
    for night in 1..=unchanged + 1 {
        let mut command = rig.product();
        command
            .args(["run", "--min-rounds", "5"])
            .args((night > unchanged).then_some(["--set", SLOWER]).iter().flatten());
        let what = format!("night {night}, {}", if night > unchanged { "slower" } else { "unchanged" });
        tally(&what, &[rig.record_in(folder(night), &mut command)?]);
        check("history", rig.product().arg("history").arg(&all))?;
        if night > 1 {
            check("compare", rig.product().arg("compare").args([folder(night - 1), folder(night)]))?;
        }
    }
    Ok(())
}

fn check(name: &str, command: &mut Command) -> Result<()> {
    let output = command.arg("--check").output()?;
    let first_line = String::from_utf8_lossy(&output.stdout).lines().next().map(String::from);
    println!("    {name} --check, {}: {}", output.status, first_line.unwrap_or_default());
    Ok(())
}
