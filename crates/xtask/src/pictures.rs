//! `cargo xtask pictures`: runs examples to set moments, and saves what they show in docs/.

use std::path::Path;

use crate::Outcome;
use crate::process::{cargo, run};

/// Each example, and the seconds at which it is shown. Several make a sheet.
const PICTURES: [(&str, &str); 5] = [
    ("hit_tests", "0.5"),
    ("picking", "0.3"),
    ("ragdolls", "0.5,0.75,0.95,1.15,1.4,2.2"),
    ("spring_bones", "1.3"),
    ("whole_pose", "0.25,1.2,2.35"),
];

/// With no `names`, it takes them all.
pub(crate) fn take(names: &[String], docs_folder: &Path) -> Outcome {
    let has_picture = |name: &&String| PICTURES.iter().any(|(example, _)| example == name);
    if let Some(unknown) = names.iter().find(|name| !has_picture(name)) {
        return Err(format!("{unknown} is not an example that has a picture").into());
    }

    for (example, times) in PICTURES {
        if !names.is_empty() && !names.iter().any(|name| name == example) {
            continue;
        }
        let file = docs_folder
            .join(example.replace('_', "-"))
            .with_extension("jpg");
        run(cargo()
            .args(["run", "--release", "--example", example])
            .env("THRONG_PICTURE", file)
            .env("THRONG_PICTURE_AT", times))?;
    }
    Ok(())
}
