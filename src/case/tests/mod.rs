//! Cases read from text, which the tests of each topic share.

use super::*;

fn machine() -> Machine {
    let mut machine = Machine::default();
    machine.set("gpu.memory", 8_000_000_002u64);
    machine.set("gpu.sm_count", 132);
    machine.set("host.cuda", "12.9");
    machine
}

#[test]
fn every_built_in_case_reads_with_and_without_a_card() {
    for source in Source::built_in() {
        for machine in [machine(), Machine::default()] {
            Case::read(&source, &[], &machine).unwrap_or_else(|mistakes| panic!("{}", rendered(&mistakes)));
        }
    }
}

fn rendered(mistakes: &[Diagnostic]) -> String {
    mistakes.iter().map(|mistake| format!("{mistake}\n")).collect::<Vec<_>>().join("\n")
}
