//! The messages for the cases in `tests/broken`, each under a snapshot beside its case.

use super::*;

#[test]
fn broken_cases_get_their_messages() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/broken");
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(&folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    for Selected { mut source, .. } in Library::new(&folder).select(&[]).unwrap() {
        source.path = format!("{}.yaml", source.name);
        let Err(mistakes) = Case::read(&source, &[], &machine()) else { panic!("{} was accepted", source.path) };
        insta::assert_snapshot!(source.name, rendered(&mistakes));
    }
}
