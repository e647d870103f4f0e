use super::*;

const FILL: &str = "buffers: { x: { type: u8, fill: { file: 'PATH' } } }";

/// A project with a `cases` folder, and a file beside it that is none of its business.
fn project() -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for path in ["outside/secret.bin", "mes données/Cargo.toml", "mes données/data/d é.bin", "mes données/kernels/k.cu"]
    {
        write(root.path(), path, "1234");
    }
    root
}

fn opened(root: &Path, text: &str) -> Source {
    Source::open(&write(root, "mes données/cases/un été.yaml", completed(text))).unwrap()
}

#[test]
fn paths_may_hold_spaces_and_accents() {
    let root = project();
    std::fs::create_dir(root.path().join("mes données/data/empty")).unwrap();
    for text in
        [&FILL.replace("PATH", "../data/d é.bin"), &FILL.replace("PATH", r"..\data\d é.bin"), "files: [../data]"]
    {
        let case = accepted(&opened(root.path(), text), &[], &machine());
        assert_eq!(case.name(), "un été");
        assert_eq!(case.files.paths().collect::<Vec<_>>(), ["../data/d é.bin", "../kernels/k.cu"]);
    }
}

#[test]
fn files_stay_inside_the_project() {
    let root = project();
    let absolute = root.path().join("outside/secret.bin").display().to_string();
    for text in [FILL, "files: ['PATH']", "kernel: 'PATH'"] {
        has_one_mistake(
            &opened(root.path(), &text.replace("PATH", "../../outside/secret.bin")),
            "outside the case's project",
        );
        has_one_mistake(&opened(root.path(), &text.replace("PATH", &absolute)), "must be relative");
    }
    has_one_mistake(&opened(root.path(), "files: [../../outside]"), "`../../outside`: it lies outside");
    write(root.path(), "mes données/kernels/k.cu", "#include \"../../outside/secret.bin\"");
    has_one_mistake(&opened(root.path(), ""), "outside the case's project");
}

#[cfg(unix)]
#[test]
fn links_do_not_lead_out_of_the_project() {
    let root = project();
    let link = |target, name| {
        std::os::unix::fs::symlink(root.path().join(target), root.path().join("mes données").join(name)).unwrap()
    };
    link("outside/secret.bin", "data/file");
    link("outside", "folder");
    link("mes données/data/d é.bin", "inside");
    for text in [
        &FILL.replace("PATH", "../data/file"),
        &FILL.replace("PATH", "../folder/secret.bin"),
        "files: ../data",
        "files: ../folder",
    ] {
        has_one_mistake(&opened(root.path(), text), "outside the case's project");
    }
    accepted(&opened(root.path(), "files: ../inside"), &[], &machine());
    link("mes données/kernels", "kernels/again");
    has_one_mistake(&opened(root.path(), "files: ../kernels"), "cannot use");
}

#[test]
fn a_kernel_beside_the_case_comes_first_and_brings_its_headers() {
    let root = project();
    write(root.path(), "mes données/cases/k.cu", "#include \"lib/a.h\"\n#include <c.h>\n#include <cuda_fp16.h>");
    write(root.path(), "mes données/cases/lib/a.h", "#include \"b.h\"");
    write(root.path(), "mes données/cases/lib/b.h", "#include \"b.h\"");
    write(root.path(), "mes données/include/c.h", "");
    let case = accepted(&opened(root.path(), "flags: -I ../include"), &[], &machine());
    let kernel = case.variants[0].kernel.as_ref().unwrap();
    assert_eq!(kernel.path, "k.cu");
    assert_eq!(kernel.headers.values().collect::<Vec<_>>(), ["lib/b.h", "../include/c.h", "lib/a.h"]);

    let stored = Source { folder: Folder::Stored(case.files.clone()), ..case.source.clone() };
    assert_eq!(accepted(&stored, &[], &machine()).files, case.files);
    has_one_mistake(&opened(root.path(), "kernel: kk.cu"), "did you mean `k.cu`");
}

#[test]
fn kernels_are_decoded_and_data_is_not() {
    let root = project();
    let saved = b"\xef\xbb\xbf// caf\xe9\r\nint x;\r\n";
    write(root.path(), "mes données/cases/k.cu", saved);
    write(root.path(), "mes données/cases/data.bin", saved);
    for text in ["files: [data.bin]", "files: [data.bin, k.cu]"] {
        let files = accepted(&opened(root.path(), text), &[], &machine()).files;
        assert_eq!(files.text("k.cu"), Some("// café\nint x;\n"));
        assert_eq!(files.bytes("data.bin").unwrap(), saved);
    }
}

#[test]
fn cases_are_found_by_name_file_or_folder() {
    let root = tempfile::tempdir().unwrap();
    for path in ["cases/second.yml", "cases/first.yaml", "cases/.#first.yaml", "cases/notes.txt", "other/first.yml"] {
        write(root.path(), path, "");
    }
    let path = |path| root.path().join(path).display().to_string();
    let found = |wanted: &[String]| match Library::new(&root.path().join("cases")).select(wanted) {
        Ok(cases) => format!("{:?}", cases.iter().map(|case| (&case.source.name, case.named)).collect::<Vec<_>>()),
        Err(problems) => rendered(&problems),
    };
    assert_eq!(found(&[]), r#"[("first", false), ("second", false)]"#);
    assert_eq!(found(&[path(""), "second".into()]), r#"[("first", false), ("second", true)]"#);
    assert_eq!(found(&[path("other/first.yml")]), r#"[("first", true)]"#);
    assert!(found(&[path("cases"), path("other")]).contains("two cases are named `first`"));
    assert!(found(&["secnod".into()]).contains("did you mean `second`"));
}
