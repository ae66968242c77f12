//! Follows every link and picture in the manual that stays inside the repository.

#[path = "../pages.rs"]
mod pages;

use std::fs::read_to_string;

/// The anchor that GitHub gives each heading.
fn anchors(markdown: &str) -> Vec<String> {
    let headings = markdown.lines().filter(|line| line.starts_with('#'));
    let to_anchor = |heading: &str| {
        let mut words = heading.trim_start_matches('#').trim().to_lowercase();
        words.retain(|letter| letter.is_alphanumeric() || " -_".contains(letter));
        words.replace(' ', "-")
    };
    headings.map(to_anchor).collect()
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages::all().unwrap() {
        for after_text in read_to_string(&page).unwrap().split("](").skip(1) {
            let (link, _) = after_text.split_once(')').unwrap();
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let has_anchor = || {
                anchors(&read_to_string(&target).unwrap())
                    .iter()
                    .any(|known| known == anchor)
            };
            let is_found = target.exists() && (anchor.is_empty() || has_anchor());
            if !is_found && !link.starts_with("https://") {
                broken.push(format!("{}: {link}", page.file_name().unwrap().display()));
            }
        }
    }
    assert_eq!(broken, Vec::<String>::new());
}
