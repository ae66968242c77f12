//! Checks the kernel against the CPU evaluator, against expected poses, and against a plain `f64`
//! evaluator. Tests that need a GPU fail where there is no adapter; a software one will do.

mod corpus;
mod format;
mod limits;
mod outputs;
mod random;
mod resident;
mod springs;
mod steering;
mod support;
mod written;
