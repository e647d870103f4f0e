//! `--device all`, under each way of writing `CUDA_VISIBLE_DEVICES`.

use crate::support::{SYNC_CASE, Sandbox};

fn three_cards(visible: &str) -> Sandbox {
    let sandbox = Sandbox::with_card().env("LIBCUDA_FIXTURE_CARDS", "3").env("CUDA_VISIBLE_DEVICES", visible);
    sandbox.write("cases/sync.yaml", SYNC_CASE);
    sandbox
}

#[test]
#[needs(Cc, Nvrtc)]
fn each_visible_card_gets_one_run_which_names_the_card_that_it_used() {
    for (visible, cards) in [
        ("0,1,2", &[0u8, 1, 2][..]),
        ("2,0,1", &[2, 0, 1]),
        ("1", &[1]),
        ("GPU-f2f2f2f2,GPU-f1f1f1f1", &[2, 1]),
        ("1,-1,0", &[1]),
    ] {
        let sandbox = three_cards(visible);
        sandbox.run("run --device all --require-gpu --label rack-7 --snapshots snapshots --out run").exits(0);
        let processes = sandbox.take_calls();
        assert_eq!(std::fs::read_dir(sandbox.path("run")).unwrap().count(), cards.len(), "{visible}");
        for (index, card) in cards.iter().enumerate() {
            assert!(processes[1 + index].contains(&format!("cuDevicePrimaryCtxRetain(card{card})")), "{visible}");
            let run =
                sandbox.run(&format!("show run/device-{index} --format json")).exits(0).never_says("GPU-f").json();
            let profile = format!("test-fixture-{}", char::from(b'a' + card));
            assert_eq!((&run["device"], &run["label"]), (&index.into(), &"rack-7".into()));
            assert_eq!(run["profile"], profile);
            assert!(sandbox.path(&format!("snapshots/{profile}/sync.snap")).exists());
        }
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn with_no_card_visible_there_is_one_run_that_says_so() {
    for visible in ["", "-1", "GPU-00000000"] {
        let sandbox = three_cards(visible);
        sandbox.run("run --device all --require-gpu --out run").exits(3).says("the driver sees no card");
        sandbox.run("show run --format github").exits(0).says("::error title=no GPU::").says("sees no card");
    }
}

#[test]
#[needs(Cc, Nvrtc)]
fn a_failure_on_one_card_fails_the_command_and_spares_the_others() {
    let sandbox = three_cards("0,1,2");
    let sandbox = sandbox.faults("cuDevicePrimaryCtxRetain 2 abort");
    sandbox.run("run --device all --out run").exits(3).says("rerun: gpu-repro run sync --device 1");
    let shown = sandbox.run("show run").exits(0).says("== run/device-2").stdout;
    assert_eq!(shown.matches("observed reproduced").count(), 2, "{shown}");
    sandbox.run("show run --format json").exits(2).says("name one");
}
