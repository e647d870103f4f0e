//! The `#[test]` of `tests/product`.
//!
//! In a target with `harness = false`, the built-in attribute drops its function without a warning. This one shadows
//! it in every module, so no test can be left unregistered.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// Hands the function to `register!`, in `tests/product/runner/mod.rs`.
#[proc_macro_attribute]
pub fn test(arguments: TokenStream, function: TokenStream) -> TokenStream {
    assert!(arguments.is_empty(), "`#[test]` takes no arguments; put `#[needs(…)]` below it");
    let mut call: TokenStream = "crate::runner::register!".parse().expect("the path is fixed");
    call.extend([TokenTree::from(Group::new(Delimiter::Brace, function))]);
    call
}
