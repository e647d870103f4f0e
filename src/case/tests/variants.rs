use super::*;
use crate::model::protocol::{Affinity, Fill, Memory, TMP};

fn flags(variant: &Variant) -> Vec<&str> {
    variant.kernel.iter().flat_map(|kernel| &kernel.flags).map(|(flag, _)| flag.as_str()).collect()
}

#[test]
fn maps_merge_deeply_null_deletes_and_lists_replace() {
    let case = case(
        "flags: [-O3]\nenv: { KEPT: 1, GONE: 2 }\naffinity: near\nsetup: [sync: device]
variants:
  changed:
    flags: [-G]
    env: { GONE: null, NEW: x }
    buffers: { a: { memory: pinned, fill: ramp }, b: null, c: { type: u8, len: 1 } }
    affinity: far
    setup: null
    steps: [sync: device, sync: device]
  same:",
    );
    let [changed, same] = &case.variants[..] else { panic!("expected two variants") };
    assert_eq!((flags(changed), flags(same)), (vec!["-G"], vec!["-O3"]));
    assert_eq!(changed.job.env, [("KEPT", "1"), ("NEW", "x")].map(|(name, value)| (name.into(), value.into())).into());
    let [a, c] = &changed.job.buffers[..] else { panic!("expected two buffers") };
    assert_eq!((a.len, a.memory, &a.fill, &*c.name), (64, Memory::Pinned, &Fill::Ramp, "c"));
    assert_eq!((changed.job.affinity, changed.job.setup.len(), changed.job.pass.len()), (Some(Affinity::Far), 0, 2));
    assert_eq!((same.job.affinity, same.job.setup.len(), same.job.env.len()), (Some(Affinity::Near), 1, 2));
    assert_eq!(same.job.buffers[0].memory, Memory::Device);
}

#[test]
fn variants_may_each_bring_their_own_kernel_and_steps() {
    let case = case(
        "kernel:\nsteps:\nvariants:
  built: { kernel: k.cu, arch: compute_80, nvrtc: 12.10, steps: [launch: k] }
  given: { kernel: k.ptx, steps: [launch: k] }",
    );
    let [built, given] = [0, 1].map(|at| case.variants[at].kernel.as_ref().unwrap());
    assert_eq!((built.arch.as_deref(), built.nvrtc.as_deref()), (Some("compute_80"), Some("12.10")));
    assert!(given.is_ptx() && !built.is_ptx());
}

#[test]
fn a_variants_param_reaches_everything_worked_out_from_it() {
    let case = case(
        "params: { area: side * side, side: 4 }\nbuffers: { x: { type: u8, len: area } }
variants: { small: {}, large: { params: { side: 10 } } }\nfigures: { x: large.area - area }",
    );
    assert_eq!([0, 1].map(|at| case.variants[at].job.buffers[0].len), [16, 100]);
    assert_eq!(evaluate(&case.figures["x"], &machine()).unwrap().to_string(), "84");
}

#[test]
fn a_param_goes_into_any_string() {
    let read = variant(
        "params: { file: $stem.cu, stem: k, n: 1 << 4, size: 2 KiB, scale: -1.0, cuda: 12.10, type: f64, opt: -G, from: x }
kernel: $file\nnvrtc: $cuda\nflags: [$opt, -DN=$n, '-DS=${scale}f']\nenv: { CACHE: $tmp/$size, SHELLS: $other }
buffers: { x: { type: $type, len: $size }, y: { type: u8, len: $n KiB } }\nsteps: [{ copy: $from, to: y }]",
    );
    assert_eq!(flags(&read), ["-G", "-DN=16", "-DS=-1.0f"]);
    assert_eq!(read.kernel.as_ref().unwrap().nvrtc.as_deref(), Some("12.10"));
    assert_eq!((&read.job.env["CACHE"], &*read.job.env["SHELLS"]), (&format!("{TMP}/2048"), "$other"));
    assert_eq!((read.job.buffers[0].len, read.job.buffers[1].len), (256, 16384));
    assert_eq!(case("params: { n: 3 }\ntitle: $n streams").description.title, "3 streams");
}

#[test]
fn a_param_keeps_its_meaning_in_an_expression() {
    assert_eq!(figure("params: { n: -3 }\nfigures: { x: $n ^ 2 }"), "9");
    assert_eq!(figure("params: { size: 1 KiB }\nfigures:\n  x: matches('got 1024', 'got $size')"), "1");
    assert_eq!(figure("params: { cuda: 12.10 }\nfigures: { x: host.cuda < cuda and host.cuda < $cuda }"), "true");
    assert_eq!(figure("params: { bad: .nan }\nfigures: { x: is_nan(bad) }"), "true");
}

#[test]
fn pasted_flags_are_split_as_a_shell_would() {
    assert_eq!(flags(&variant("flags: -O3 -DA='x y' -G")), ["-O3", "-DA=x y", "-G"]);
    assert_eq!(flags(&variant("flags: [-DT=unsigned int]")), ["-DT=unsigned int"]);
}

#[test]
fn passes_repeat_only_where_they_are_timed_and_can_be() {
    let passes = |text: &str| {
        let read = variant(text);
        (read.job.warmup, read.job.samples)
    };
    let timed = "symptom: main.k.wall > 1 ms";
    assert_eq!(passes(""), (0, 1));
    assert_eq!(passes(timed), (2, 10));
    assert_eq!(passes(&format!("{timed}\nwarmup: 0\nsamples: 1_000")), (0, 1000));
    assert_eq!(passes(&format!("{timed}\nsteps: [{{ alloc: a, as: k }}]")), (0, 1));
    assert_eq!(passes(&format!("{timed}\nsteps: [{{ alloc: a, as: k }}, free: a]")), (2, 10));
    assert_eq!(passes(&format!("{timed}\nsteps: [{{ run: [ls], as: k }}]")), (0, 1));
    assert_eq!(
        ["", "steps: [run: [ls]]", "timeout: 2 min"].map(|text| variant(text).job.timeout),
        [60.0, 300.0, 120.0]
    );
}

#[test]
fn a_variant_that_would_change_nothing_by_mistake_is_refused() {
    refused(&[
        ("params: { side: 1 }\nvariants: { v: { params: { sied: 2 } } }", "did you mean `side`"),
        ("params: { side: 1 }\nvariants: { v: { params: { side: 2 } } }", "nothing uses it"),
        ("variants: { v: { flag: [-G] } }", "did you mean `flags`"),
        ("variants: { v: { rounds: 2 } }", "unknown key `rounds`"),
        ("variants: { v: { kernel: k.ptx, flags: [-G] } }", "no effect on PTX"),
        ("kernel:\nsteps: [sync: device]\narch: sm_80", "without a `kernel`"),
    ]);
}

#[test]
fn a_wrong_setting_gets_one_message() {
    refused(&[
        ("variants: { no-fma: {} }\nsymptom: no-fma.k.time > 0", "`no_fma`"),
        ("variants: { gpu: {} }\nsymptom: gpu.k.time > 0", "`on_gpu`"),
        ("variants: [a, b]\nsymptom: a.k.time > 0", "expected a map"),
        ("steps:\nvariants: { v: {} }", "missing key `steps`"),
        ("params: { p: q + 1, q: p + 1 }\nsamples: q / 2", "depends on itself"),
        ("params: { n: 4, m: nn * 2 }\nsamples: m", "did you mean `n`"),
        ("params: { tmp: 1 }", "reserved"),
        ("timeout: 30", "`30 s`"),
        ("arch: 80", "sm_80"),
        ("nvrtc: new", "12.9"),
        ("affinity: close", "`near`"),
        ("samples: 0", "found 0"),
        ("env: { A B: 1 }", "variable's name"),
    ]);
}

#[test]
fn a_gencode_flag_survives_its_comma_in_a_list() {
    let flags = variant("flags: [-gencode, arch=compute_80,code=sm_80, -G]").kernel.unwrap().flags;
    assert_eq!(
        flags.iter().map(|(flag, _)| flag).collect::<Vec<_>>(),
        ["-gencode", "arch=compute_80,code=sm_80", "-G"]
    );
}
