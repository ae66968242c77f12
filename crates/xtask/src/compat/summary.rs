//! Collects the result of each check, to print them together after the compilers' long output.

use crate::Outcome;

#[derive(Default)]
pub(super) struct Summary {
    /// One line for each check, in the order they ran.
    lines: Vec<String>,
    failure_count: usize,
}

impl Summary {
    /// Announces a check, runs it and records how it ended.
    pub(super) fn run(&mut self, title: &str, check: impl FnOnce() -> Outcome) {
        println!("\n==> {title}");
        match check() {
            Ok(()) => self.lines.push(format!("ok       {title}")),
            Err(error) => self.fail(title, &error.to_string()),
        }
    }

    /// Records a check that failed, or that should have run and could not.
    pub(super) fn fail(&mut self, title: &str, reason: &str) {
        eprintln!("error: {reason}");
        self.lines.push(format!("FAILED   {title}: {reason}"));
        self.failure_count += 1;
    }

    /// Records a check that does not apply.
    pub(super) fn skip(&mut self, title: &str, reason: &str) {
        self.lines.push(format!("skipped  {title}: {reason}"));
    }

    /// Prints the summary, and returns an error if any check failed.
    pub(super) fn finish(self) -> Outcome {
        println!("\nSummary:");
        for line in &self.lines {
            println!("  {line}");
        }
        if self.failure_count > 0 {
            let check_count = self.lines.len();
            return Err(format!("{} of {check_count} checks failed", self.failure_count).into());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_not_forgotten_when_a_later_check_passes() {
        let mut summary = Summary::default();
        summary.run("first", || Err("it broke".into()));
        summary.run("second", || Ok(()));
        let message = summary.finish().unwrap_err().to_string();
        assert_eq!(message, "1 of 2 checks failed");
    }

    #[test]
    fn a_skipped_check_is_no_failure() {
        let mut summary = Summary::default();
        summary.skip("new crate", "it was not released");
        assert!(summary.finish().is_ok());
    }
}
