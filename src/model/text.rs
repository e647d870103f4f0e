//! Lays out text, and keeps users' text inert on a terminal and in a shell.

/// Text from a case or a kernel must not steer the terminal.
pub fn printable(text: &str) -> String {
    let is_plain = |c: char| !c.is_control() || c == '\n' || c == '\t';
    text.chars().map(|c| if is_plain(c) { c.to_string() } else { c.escape_default().to_string() }).collect()
}

/// One word of a POSIX command line.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./=:,+@".contains(c));
    if is_plain { word.into() } else { shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned() }
}

/// `1 round`, `2,000 trials`.
pub fn counted(count: usize, thing: &str) -> String {
    format!("{} {thing}{}", thousands(count as u64), if count == 1 { "" } else { "s" })
}

pub fn thousands(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", thousands(count / 1000), count % 1000) }
}

/// Wraps text under a hanging indent as wide as `heading`. Words stay whole.
pub fn wrapped(heading: &str, text: &str, width: usize) -> String {
    let indent = " ".repeat(heading.len());
    let options = textwrap::Options::new(width).initial_indent(heading).subsequent_indent(&indent).break_words(false);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}
