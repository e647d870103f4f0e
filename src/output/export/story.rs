//! What both files say in words: the report, and the conditions as the case states them.

use super::Subject;
use super::text::one_line;
use crate::model::protocol::cuda_error;
use indexmap::IndexSet;

const WIDTH: usize = 116;

/// Every line that holds the author's text is indented or has a heading, so none can end a here-document.
fn wrapped(heading: &str, text: &str) -> String {
    let indent = " ".repeat(heading.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(heading).subsequent_indent(&indent).break_words(false);
    textwrap::fill(&one_line(&text.replace('\n', " ")), options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}

pub fn told(subject: &Subject) -> String {
    let story = subject.story;
    let sizes = match subject.card {
        _ if !subject.assumed.is_empty() => {
            Some(format!("no card told these, so they assume {}", subject.assumed.join(", ")))
        }
        Some(card) => Some(format!("any that depend on the card are those for {card}")),
        None => None,
    };
    let parts = [
        ("Case:     ", Some(format!("{}: {}", subject.name, story.title))),
        ("Source:   ", story.source.clone()),
        ("Reported: ", story.reported.clone()),
        ("Cause:    ", story.cause.clone()),
        ("Fix:      ", story.fix.clone()),
        ("Sizes:    ", sizes),
    ];
    parts.into_iter().filter_map(|(heading, text)| Some(wrapped(heading, &text?))).collect::<Vec<_>>().join("\n")
}

pub fn conditions(subject: &Subject) -> String {
    let owned = |texts: &[&str]| texts.iter().map(|text| text.to_string()).collect::<Vec<_>>();
    let figures: Vec<String> = subject.figures.iter().map(|(name, text)| format!("{name} = {text}")).collect();
    let all = [owned(&subject.requires), owned(&subject.valid), owned(&subject.symptom), figures.clone()].concat();
    let words: IndexSet<&str> =
        all.iter().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.')).collect();
    let definitions = words.iter().filter_map(|word| param(subject, word).or_else(|| runtime_spelling(word)));
    let sections = [
        ("The case needs a machine where:", owned(&subject.requires)),
        ("The experiment is valid if all of these hold:", owned(&subject.valid)),
        ("The reported problem shows if all of these hold:", owned(&subject.symptom)),
        ("Where:", figures.iter().cloned().chain(definitions).collect()),
    ];
    let section = |(heading, items): (&str, Vec<String>)| {
        let items: Vec<String> = items.iter().map(|item| wrapped("  - ", item)).collect();
        (!items.is_empty()).then(|| format!("{heading}\n{}", items.join("\n")))
    };
    sections.into_iter().filter_map(section).collect::<Vec<_>>().join("\n")
}

fn param(subject: &Subject, name: &str) -> Option<String> {
    let values = subject.variants.iter().filter_map(|variant| Some((&variant.job.variant, variant.params.get(name)?)));
    let values: Vec<_> = values.collect();
    let (_, first) = values.first()?;
    let each = values.iter().map(|(variant, value)| format!("{value} in {variant}")).collect::<Vec<_>>().join(", ");
    Some(format!("{name} = {}", if values.iter().all(|(_, value)| value == first) { first } else { &each }))
}

/// The program prints errors as the runtime names them.
fn runtime_spelling(word: &str) -> Option<String> {
    let driver = Some(word).filter(|word| word.starts_with("CUDA_ERROR_"))?;
    let (runtime, _) =
        cuda_error::spellings().find(|(spelling, name)| name == driver && spelling.starts_with("cuda"))?;
    Some(format!("{driver} is printed as {runtime}"))
}
